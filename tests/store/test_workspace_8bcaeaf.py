"""All that release 8bcaeaf stored opens whole, with the values that it gave."""

import json

import msgspec
import pytest

import layerscope as ls
from layerscope.results import library
from layerscope.results.share.figure import overlay
from layerscope.store.folder import write_folder

READINGS = {"notes", "phases", "suggested"}  # made from the stored values when they are read


def assert_within(old, new):
    """Later versions may add keys."""
    if isinstance(old, dict):
        for key in old.keys() - READINGS:
            assert_within(old[key], new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_within(*pair)
    else:
        assert new == old


def summary(run):
    return json.loads(json.dumps(run.summary()))


def test_every_run_and_series_gives_its_values(released, workspace):
    for name, then in released.items():
        run = ls.load(name)
        assert run.id == then["id"]
        if name != "validations":  # which quoted its sentences as the value that varies
            assert_within(then["summary"], summary(run))
    runs, faults = library.all_runs()
    assert not faults and len(runs) + len(library.all_series()) == len([*workspace.glob("runs/*")])
    for run in runs:
        assert all(len(run.table(name).columns) for name in run.folder.names())


def test_names_marks_vectors_and_later_results_are_there(released):
    states, profile = ls.load("an alias"), ls.load("profile")
    assert states.name == "states" and states.marks() == {2: {"category": "SYN", "name": "a mark"}}
    assert_within(released["states"]["grounding"], states.groundings()[1].summary())
    assert_within(released["states"]["words"], states.words(2).to_dict("list"))
    assert profile.neighbours(1)[:3].tolist() == released["profile"]["neighbours"]
    assert len(profile.embeddings(1)) == 48
    sides = [side.record.kind for run in (states, profile) for side in run.folder.sides()]
    assert sorted(sides) == ["cka", "grounding", "map", "sentence"]


def test_its_curves_are_not_taken_for_those_of_today(released):
    old = ls.load("profile")
    record = msgspec.structs.replace(old.record, superseded=False)
    tables = {name: old.table(name) for name in old.folder.names()}
    write_folder(old.workspace.run_path("0" * 12), record, tables)
    (note,) = overlay([old, ls.load("0" * 12)]).warnings()
    assert "earlier version" in note and not overlay([old]).warnings()


@pytest.mark.parametrize("bundle", ["profile", "profile-slim", "seeds", "layers-slim"])
def test_its_exports_import(released, cli, tmp_path, bundle):
    name, laptop = bundle.removesuffix("-slim"), tmp_path / "laptop"
    assert not cli(
        "import", tmp_path / "bundles" / f"{bundle}.zip", "--workspace", laptop
    ).returncode
    assert_within(released[name]["summary"], summary(ls.load(name, laptop)))
