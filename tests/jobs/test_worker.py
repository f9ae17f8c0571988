"""A real, detached worker."""

import json

import psutil
import pytest

import layerscope as ls
from layerscope.jobs import demo
from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Islands, LayerMap, Profile, States
from layerscope.jobs.worker import _next
from layerscope.store.files import digest, locked
from layerscope.store.workspace import Workspace
from tests.support import processes
from tests.support.processes import wait_for


@pytest.fixture
def queue():
    return Queue(Workspace.locate())


def test_order_failure_cancel_and_a_worker_that_dies(tiny, files, workspace, queue):
    options = {"epochs": 100_000, "states": 12, "limit": 40}  # so that it ends when the test says
    long = Job("long", States(tiny("bert"), str(files / "toy.conllu"), options=options))
    bad = Job("bad", Profile(tiny("bert"), "nothing.csv"))
    for job in (long, bad):
        queue.submit(job)
    wait_for(lambda: queue.get(long.id).stage.startswith("Epoch"))
    assert [job.state for job in queue.jobs()] == ["running", "queued"]
    queue.cancel(long.id)
    wait_for(lambda: not queue.get(bad.id).active)
    assert [job.state for job in queue.jobs()] == ["cancelled", "failed"]
    assert "'nothing.csv'" in queue.get(bad.id).message
    assert not queue.workspace.run_paths()

    queue.submit(long)
    wait_for(lambda: queue.get(long.id).state == "running")
    processes.stop_workers(workspace)
    wait_for(lambda: queue.get(long.id).state == "failed")
    queue.submit(long)
    wait_for(lambda: queue.get(long.id).state == "running")


def test_a_cancel_while_torch_is_imported_spoils_no_later_job(tiny, queue, monkeypatch):
    first = Job("first", States(tiny("bert"), "sotu", options={"limit": 60}))
    small = Job("demo", Profile(tiny("bert"), "sotu", options={"label": "era", "limit": 60}))
    monkeypatch.setattr(demo, "JOBS", [small])
    earlier = psutil.Process().children()
    queue.submit(first)
    (worker,) = set(psutil.Process().children()) - set(earlier)
    wait_for(lambda: any("libtorch" in each.path for each in worker.memory_maps()))
    queue.cancel(first.id)
    assert demo.start_demo(queue) == 1
    wait_for(lambda: not queue.get(small.id).active)
    assert ls.load(queue.get(small.id).run).record.label == "era"
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
    assert demo.start_demo(queue) == 0


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"trust_remote_code": True}, "remote code"),
        ({"epochs": 3}, "'epochs'"),
        ({"k": 0}, "-k is 0"),
    ],
)
def test_a_request_is_checked_when_it_is_made(options, said):
    with pytest.raises(ls.InputError, match=said):
        Profile("minilm", "sotu", options=options)


def test_a_finished_runs_maps_do_not_wait_for_other_runs(queue):
    first, second = (Job("run", Profile("minilm", "sotu", options={"k": k})) for k in (5, 6))
    with locked(queue.worker_lock):
        for job in (first, second, maps := Job("maps", Islands("0" * 12))):
            queue.submit(job)
        assert _next(queue).id == maps.id
        queue.cancel(maps.id)
        assert _next(queue).id == first.id


def test_damaged_and_forged_jobs_are_passed_over(queue):
    def leave(tag, arguments, options):
        job = {"title": tag, "request": [tag, *arguments, options], "state": "failed"}
        path = queue.folder / f"{digest(tag, arguments, options)}.json"
        path.write_text(json.dumps(job | {"queued_at": len(list(queue.folder.iterdir()))}))

    queue.folder.mkdir(parents=True)
    leave("profile", ["minilm", "sotu"], {"k": 5})
    leave("layer_map", ["0" * 12, 3], {})
    leave("profile", ["minilm", "sotu"], {"trust_remote_code": True})
    leave("rmtree", ["runs"], {})
    for number, content in enumerate(["", "[]", "7", '{"request": 1}']):
        (queue.folder / f"{number}.json").write_text(content)
    assert [job.request for job in queue.jobs()] == [
        Profile("minilm", "sotu", options={"k": 5}),
        LayerMap("0" * 12, 3),
    ]
