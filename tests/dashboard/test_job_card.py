"""What Home shows of a job while it runs."""

import pytest

import layerscope as ls
from layerscope import progress
from layerscope.jobs import worker
from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Profile
from layerscope.store.files import locked
from tests.support.pages import drawn, visit


def test_a_profiles_curves_grow_layer_by_layer(tiny, files, monkeypatch):
    queue, options = Queue.here(), {"limit": 60, "each": {"shuffle": [False, True]}}
    job = Job("Toys", Profile(tiny("bert"), str(files / "toy.csv"), options=options))
    file, moments, tell = queue.folder / f"{job.id}.json", [], progress.point
    monkeypatch.setattr(progress, "point", lambda p: (tell(p), moments.append(file.read_bytes())))

    def home_at(moment):
        file.write_bytes(moments[moment])
        return visit("")

    with locked(queue.worker_lock):  # this process is the worker
        queue.submit(job)
        worker._run(queue, job)
        plain, shuffled = (run.curves for run in ls.load(queue.get(job.id).run).runs)
        early, late = home_at(1), home_at(-1)
    assert len(early.get("vega_lite_chart")) == 1
    points = drawn(early, "Intrinsic dimension", "id")
    assert points["layer"].tolist() == [0, 1] and points["last"].max() == plain["layer"].max()
    assert points["id"].tolist() == pytest.approx(plain["id"][:2].tolist())
    curves = drawn(late, "Label overlap", "overlap").groupby("part", sort=False)["overlap"]
    for (_, shown), stored in zip(curves, (plain, shuffled), strict=True):
        assert shown.tolist() == pytest.approx(stored["overlap_label"].tolist())
