"""Exports that travel: zipped again, with names in the way, and whole series."""

import io
import zipfile

import numpy as np
import pytest

import layerscope as ls
from layerscope.store.bundle import is_bundle, read_bundle, write_bundle
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import Member, SeriesManifest
from layerscope.store.workspace import Workspace


def imported(seed=0, **options):
    return ls.import_arrays(np.random.default_rng(seed).normal(size=(24, 3)), **options)


def exported(folder, **options):
    out = io.BytesIO()
    write_bundle(folder, Workspace.locate(), out, **options)
    return out


def rezipped(bundle, path, rename, litter=()):
    with zipfile.ZipFile(bundle) as old, zipfile.ZipFile(path, "w") as new:
        for name in litter:
            new.writestr(name, b"" if name.endswith("/") else b"\0\5\26\7")
        for name in old.namelist():
            new.writestr(rename(name), old.read(name))
    return path


@pytest.fixture
def laptop(tmp_path):
    return Workspace.locate(tmp_path / "laptop")


@pytest.mark.parametrize(
    ("rename", "litter"),
    [
        ("my run/{}".format, ["my run/", "my run/.DS_Store", "__MACOSX/my run/._bundle.json"]),
        ("{}".format, ["__MACOSX/", "__MACOSX/._bundle.json", "._manifest.json"]),
        ("Downloads\\run (1)\\{}".format, ["Downloads\\run (1)\\desktop.ini"]),
        ("./{}".format, ["./"]),
    ],
)
def test_an_export_that_was_zipped_again_imports(tmp_path, laptop, rename, litter):
    run = imported(name="mine")
    again = rezipped(exported(run.folder), tmp_path / "again.zip", rename, litter)
    assert is_bundle(again) and read_bundle(again, laptop) == (run.id, [])
    copy = ls.load("mine", laptop.root)
    assert copy.curves.equals(run.curves)
    assert {p.name for p in copy.folder.path.iterdir()} == {*run.record.files, "manifest.json"}


def test_a_stranger_beside_the_run_is_named(tmp_path, laptop):
    again = rezipped(exported(imported().folder), tmp_path / "a.zip", "a/{}".format, ["b/c.json"])
    with pytest.raises(ls.InputError, match=r"'b/c\.json'"):
        read_bundle(again, laptop)
    assert not laptop.run_paths()


def test_the_name_of_an_import_wins_only_if_the_run_was_not_here(laptop):
    run = imported(name="theirs")
    laptop.user.rename(run.id, "left by a deleted run")
    read_bundle(exported(run.folder), laptop)
    assert ls.load(run.id, laptop.root).name == "theirs"
    laptop.user.rename(run.id, "mine")
    _, notes = read_bundle(exported(run.folder), laptop)
    assert ls.load("theirs", laptop.root).name == "mine" and "'mine'" in notes[-1]


def test_damaged_names_are_a_warning_both_ways_and_stay_as_they_are(workspace):
    run = imported(name="mine")
    bundle, names = exported(run.folder), workspace / "user" / "names.json"
    names.write_text('{"')
    (warning,) = write_bundle(run.folder, run.workspace, io.BytesIO())
    assert "names.json" in warning
    run.workspace.remove(run.id)
    run_id, (note,) = read_bundle(bundle, run.workspace)
    assert "names.json" in note and ls.load(run_id).curves.equals(run.curves)
    assert names.read_text() == '{"'


@pytest.mark.parametrize("slim", [False, True])
def test_a_series_travels_whole_and_never_takes_a_run_that_was_there(laptop, slim):
    runs, here = [imported(seed) for seed in range(3)], Workspace.locate()
    members = [Member(run.id, {"seed": seed}) for seed, run in enumerate(runs)]
    record = SeriesManifest(
        title="Seeds",
        created="2026",
        arguments=["profile", "a", "b"],
        given={},
        each={},
        of="plain",
        members=members,
    )
    series = write_folder(here.run_path("a" * 12), record, {})
    here.user.rename("a" * 12, "three seeds")
    read_bundle(exported(runs[1].folder), laptop)
    assert read_bundle(exported(series, slim=slim), laptop)[0] == "a" * 12
    copy = Folder(laptop.find("three seeds")).record
    assert [each.varied for each in copy.members] == [{"seed": seed} for seed in range(3)]
    assert [ls.load(run.id, laptop.root).record.slim for run in runs] == [slim, False, slim]
    laptop.remove("three seeds")
    assert list(laptop.run_paths()) == [runs[1].id]
