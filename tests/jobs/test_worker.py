"""A real, detached worker."""

import layerscope as ls
from layerscope.jobs import demo
from layerscope.jobs.queue import Job, Queue
from layerscope.store.workspace import Workspace
from tests.support import processes
from tests.support.processes import wait_for


def test_order_failure_cancel_and_a_worker_that_dies(tiny, files, workspace):
    queue = Queue(Workspace.locate())
    long = Job(
        "long", "states", [tiny("bert"), str(files / "toy.conllu")], {"epochs": 25, "states": 12}
    )
    bad = Job("bad", "profile", [tiny("bert"), "nothing.csv"], {})
    unsafe = Job(
        "unsafe", "profile", [tiny("bert"), str(files / "toy.csv")], {"trust_remote_code": True}
    )
    for job in (long, bad, unsafe):
        queue.submit(job)
    wait_for(lambda: queue.get(long.id).stage.startswith("Epoch 2 "))
    assert [job.state for job in queue.jobs()] == ["running", "queued", "queued"]
    queue.cancel(long.id)
    wait_for(lambda: not queue.get(unsafe.id).active)
    assert [job.state for job in queue.jobs()] == ["cancelled", "failed", "failed"]
    assert "no file or folder 'nothing.csv'" in queue.get(bad.id).message
    assert "never runs remote code" in queue.get(unsafe.id).message
    assert not queue.workspace.run_paths()

    queue.submit(long)
    wait_for(lambda: queue.get(long.id).stage.startswith("Epoch"))
    processes.stop_workers(workspace)
    wait_for(lambda: queue.get(long.id).state == "failed")
    queue.submit(long)
    assert len(ls.load(wait_for(lambda: queue.get(long.id).run)).table("training")) == 2 * 25


def test_a_second_demo_computes_nothing(tiny, monkeypatch):
    small = Job("demo", "profile", [tiny("bert"), "sotu"], demo.JOBS[0].options | {"limit": 60})
    monkeypatch.setattr(demo, "JOBS", [small])
    queue = Queue(Workspace.locate())
    assert demo.start_demo(queue) == 1
    assert ls.load(wait_for(lambda: queue.get(small.id).run)).label == "era"
    assert demo.start_demo(queue) == 0
