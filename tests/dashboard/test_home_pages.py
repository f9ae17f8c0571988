"""Home: its cards, and what can be done to them."""

import io
import re

import numpy as np
import pytest
from streamlit import config

import layerscope as ls
from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Profile
from layerscope.results import library
from layerscope.results.share import export
from layerscope.store.bundle import read_bundle
from layerscope.store.workspace import Workspace
from tests.support.pages import checked, messages, press, text, visit


def titles(app):
    bodies = " ".join(each.proto.body for each in app.get("html"))
    return re.findall(r'class="ls-title">(.*?)</div>', bodies)


@pytest.fixture
def series(tiny, files):
    return ls.profile(tiny("bert"), files / "toy.csv", limit=30, each={"k": [3, 5]}, name="Two")


def test_a_series_is_one_card_that_overlays_its_runs(series):
    home = visit("home")
    assert titles(home) == ["Two"] and "2 runs by k" in text(home)
    assert titles(visit("home", filter="tiny-bert")) == ["Two"]
    assert titles(visit("home", kind="states")) == []
    curves = press(home, "Open")
    assert (curves.header[0].value, curves.selectbox("control:series").value) == (
        "Curves",
        series.id,
    )
    assert curves.multiselect("control:runs").value == [run.id for run in series.runs]


def test_a_series_is_renamed_exported_and_deleted_whole(series):
    home = press(visit("home"), "Manage")
    next(each for each in home.text_input if each.label == "Name").set_value("Pair")
    assert titles(press(home, "Rename")) == ["Pair"]
    exported = export.bundle(series)
    home = press(home, "Manage")
    press(checked(home.checkbox[0].check().run()), "Delete")
    assert not Workspace.locate().run_paths()
    read_bundle(io.BytesIO(exported), Workspace.locate())
    assert titles(visit("home")) == ["Pair"] and len(ls.load("Pair").runs) == 2


def test_it_is_said_what_an_export_leaves_out(series):
    series.runs[1].folder.side_path("tsne-1").mkdir(parents=True)
    assert "tsne-1" in messages(press(visit("home"), "Manage"))


def test_deleting_a_series_says_which_run_stays(series):
    series.workspace.user.rename(series.runs[0].id, "Mine")
    home = visit("home")
    assert sorted(titles(home)) == ["Mine", "Two"]
    checked(home.button(f"manage:{series.id}").click().run())
    home = press(checked(home.checkbox[0].check().run()), "Delete")
    assert titles(home) == ["Mine"] and series.runs[0].id in messages(home)


def test_a_series_that_lost_its_runs_can_still_be_deleted(series):
    for run in series.runs:
        series.workspace.remove(run.id)
    home = press(visit("home"), "Manage")
    assert "0 of 2" in messages(home)
    form = press(home, "Set up the rest")
    assert sorted(form.code[0].value.split()) == sorted(str(series.record.command).split())
    home = press(visit("home"), "Manage")
    press(checked(home.checkbox[0].check().run()), "Delete")
    assert not Workspace.locate().run_paths()


def test_a_job_that_ends_while_home_is_drawn_brings_its_card(monkeypatch):
    monkeypatch.setattr(Queue, "wake_worker", lambda self: None)
    queue, job, read = Queue.here(), Job("late", Profile("minilm", "sotu")), library.entries
    queue.submit(job)

    def just_too_early():
        found = read()
        with queue.editing(job.id) as stored:
            if stored.active:
                x = np.random.default_rng(0).normal(size=(1, 30, 4))
                stored.state, stored.run = "done", ls.import_arrays(x, name="Late").id
        return found

    monkeypatch.setattr(library, "entries", just_too_early)
    assert titles(visit("home")) == ["Late"]


def test_runs_are_read_once_until_a_file_changes(series):
    run = series.runs[0]
    assert library.load(run.id) is library.load(series.id).runs[0]
    (run.folder.path / "cka.parquet").write_bytes(b"")
    assert f"{run.id} is damaged" in messages(visit("home"))


def test_off_loopback_nothing_can_be_changed(series, monkeypatch):
    config.set_option("server.address", "0.0.0.0")  # a setting only: AppTest opens no socket
    form = visit("new_run")
    assert "read-only" in messages(form) and not form.text_input
    home = visit("home")
    checked(home.button(f"manage:{series.id}").click().run())
    assert not {"Delete", "Rename", "Import"} & {button.label for button in home.button}
    assert Queue(Workspace.locate()).jobs() == []
    monkeypatch.setenv("LAYERSCOPE_ALLOW_WRITES", "1")
    assert "read-only" not in messages(visit("new_run", {"origin": "Path"}))
