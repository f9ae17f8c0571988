"""A workspace in which 8bcaeaf marked a state, named a run and kept a series of its own gallery."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import layerscope as ls
from layerscope.results import library
from layerscope.store import upgrade, workspace

USER = Path(__file__).parents[1] / "release" / "gallery-user.tar.xz"


@pytest.fixture
def then(tmp_path, gallery):
    """What that release said."""
    shutil.unpack_archive(USER, tmp_path, filter="data")
    return json.loads((tmp_path / "expected.json").read_text())


@pytest.fixture
def history():
    asked = ["git", "cat-file", "-e", "8bcaeaf:cache/gallery"]
    if not shutil.which("git") or subprocess.run(asked, cwd=workspace.APP_FOLDER).returncode:
        pytest.skip("this copy of the project has no history")


def restart():
    upgrade.adopt_earlier_gallery.cache_clear()


def test_a_checkout_opens_all_of_it_and_todays_states_get_no_mark(then, history):
    old, state = ls.load(then["marked"]["run"]), then["marked"]["state"]
    assert old.marks() == {state: {"category": "SYN", "name": "my state"}}
    assert old.words(state)["piece"].tolist() == then["marked"]["words"]
    assert ls.load("BERT through all layers").at(8).id == old.id
    named, series = ls.load("my newsgroups"), ls.load(then["series"]["id"])
    assert (named.id, named.summary()["active_states"]) == tuple(then["named"].values())
    assert [run.curves["id"][1] for run in series.runs] == then["series"]["ids"]
    assert old.record.data.shortened == 175 / 2400 and series.runs[0].record.cut.items == 62

    entries, faults = library.entries()
    assert not faults
    assert {named.id, series.id} < {each.id for each in entries if not each.in_gallery}
    shipped = (run for run in library.all_runs()[0] if run.in_gallery and run.kind == "states")
    assert not any(run.marks() for run in shipped)

    old.workspace.remove(old.id)
    restart()
    assert old.id not in old.workspace.run_paths()


def test_without_a_history_it_says_which_folders_to_copy(then, tmp_path, monkeypatch, cli):
    monkeypatch.setenv("LAYERSCOPE_GALLERY", str(tmp_path / "no-gallery"))
    monkeypatch.setattr(workspace, "APP_FOLDER", tmp_path)
    (note,) = cli("runs", "--json").json["notes"]
    folders = note.rpartition(": ")[2].split()
    assert {then["marked"]["run"], then["named"]["run"]} < set(folders)
    assert len(folders) == 14 + 1 + 4  # the marked run's series, the named run, the series' runs
    with pytest.raises(ls.InputError, match=then["named"]["run"]):
        ls.load("my newsgroups")


def test_those_folders_are_all_that_it_needs(then, history, tmp_path, monkeypatch):
    runs = tmp_path / "workspace" / "runs"
    monkeypatch.setenv("LAYERSCOPE_GALLERY", str(tmp_path / "no-gallery"))
    with monkeypatch.context() as installed:
        installed.setattr(workspace, "APP_FOLDER", tmp_path)
        folders = library.entries()[1][0].rpartition(": ")[2].split()
    copy = ["git", "archive", "-o", tmp_path / "old.tar", "8bcaeaf:cache/gallery", *folders]
    subprocess.run(copy, cwd=workspace.APP_FOLDER, check=True)
    shutil.unpack_archive(tmp_path / "old.tar", runs, filter="data")
    monkeypatch.setattr(workspace, "APP_FOLDER", tmp_path)
    restart()
    assert not library.entries()[1] and ls.load(then["marked"]["run"]).marks()
