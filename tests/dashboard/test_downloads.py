"""What New run fetches, from a hub and a site of our own on loopback."""

import re

import pytest

import layerscope as ls
from layerscope.jobs.queue import Queue
from layerscope.jobs.requests import Profile
from tests.support import processes, servers
from tests.support.pages import checked, messages, press, text, visit
from tests.support.shipped import IDS

ESM2_35M = IDS["ESM-2 35M on SCOPe"]


@pytest.fixture(autouse=True)
def hub(tiny, tmp_path, monkeypatch):
    with servers.hub("facebook/esm2_t12_35M_UR50D", main=tiny("esm2")) as server:
        servers.use_as_hub(server, tmp_path / "hf", monkeypatch)
        yield


def test_a_precomputed_run_is_set_up_downloaded_and_computed(files, tmp_path, monkeypatch):
    def jobs():  # the gallery's run asks for its maps too
        return [job for job in Queue.here().jobs() if isinstance(job.request, Profile)]

    monkeypatch.delenv("LAYERSCOPE_GALLERY")  # the fixture would also keep the worker away
    with servers.publishing(tmp_path, monkeypatch) as publish:
        publish("scope40", b"<html>Are you a robot?</html>")
        app = press(visit("layers", run=ESM2_35M, map="tsne"), "Set up this run")
        assert app.header[0].value == "New run" and "FASTA" in messages(app)
        publish("scope40", (files / "toy.fa").read_bytes())
        checked(app.switch_page("pages/new_run.py").run())
        assert re.search(r"60 items[^.]*protein", text(app))
        press(app, "Start")
        processes.wait_for(lambda: not jobs()[0].active, 300)
    (job,) = jobs()
    assert job.state == "done", job.message
    record = ls.load(job.run).record
    assert (record.data.items, record.model.revision) == (60, servers.COMMITS["main"])


def test_a_model_that_the_hub_does_not_have_starts_nothing(files):
    app = visit("new_run", {"origin": "Path", "path": str(files / "toy.csv"), "model": "lab/gone"})
    assert "lab/gone" in messages(app) and "layerscope" not in messages(app)
    assert not app.button and not Queue.here().jobs()
