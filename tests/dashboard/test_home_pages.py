"""Home: its cards, and what can be done to them."""

import io
import re

import pytest
from streamlit import config

import layerscope as ls
from layerscope.jobs.queue import Queue
from layerscope.results import library
from layerscope.results.share import export
from layerscope.store.bundle import read_bundle
from layerscope.store.workspace import Workspace
from tests.support.pages import checked, messages, text, visit


def titles(app):
    bodies = " ".join(each.proto.body for each in app.get("html"))
    return re.findall(r'class="ls-title">(.*?)</div>', bodies)


def press(app, label):
    return checked(next(each for each in app.button if each.label == label).click().run())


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
    assert curves.multiselect[0].value == [run.id for run in series.runs]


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


def test_deleting_a_series_says_which_run_stays(series):
    series.workspace.user.rename(series.runs[0].id, "Mine")
    home = press(visit("home"), "Manage")
    home = press(checked(home.checkbox[0].check().run()), "Delete")
    assert titles(home) == ["Mine"] and series.runs[0].id in messages(home)


def test_a_series_that_lost_its_runs_can_still_be_deleted(series):
    for run in series.runs:
        series.workspace.remove(run.id)
    home = press(visit("home"), "Manage")
    assert "0 of 2" in messages(home) and series.record.command in text(home)
    press(checked(home.checkbox[0].check().run()), "Delete")
    assert not Workspace.locate().run_paths()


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
    assert "read-only" not in messages(visit("new_run"))
