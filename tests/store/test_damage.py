"""A damaged run counts as missing: one message, no export, and two ways to mend it."""

import json
import random
import zipfile
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.induction.recipe import Recipe
from layerscope.results.library import all_runs
from layerscope.results.share.methods import methods
from layerscope.store import folder
from layerscope.store.folder import DamagedError, Folder, finished, write_folder
from layerscope.store.manifest import MapManifest

X = np.random.default_rng(0).normal(size=(2, 30, 4))


def imported():
    return ls.import_arrays(X, pd.DataFrame({"label": ["a", "b"] * 15}))


def flip(file, at=None, bit=0):
    content = bytearray(file.read_bytes())
    content[len(content) // 2 if at is None else at] ^= 1 << bit
    file.write_bytes(content)


@contextmanager
def flipped(file, draw):
    place = draw.randrange(file.stat().st_size), draw.randrange(8)
    flip(file, *place)
    yield
    flip(file, *place)


def with_map(run):
    arrays = {"map": {"map": X[0, :, :2]}}
    return write_folder(run.folder.side_path("tsne-1"), MapManifest(seed=0), {}, arrays)


def test_no_flipped_bit_goes_unseen():
    run, draw = imported(), random.Random(0)
    for file in [*run.folder.path.iterdir()] * 10 + [run.folder.path / "manifest.json"] * 300:
        with flipped(file, draw), suppress(ls.InputError):
            opened = Folder(run.folder.path)
            # Only the layout of the JSON, the last digit of a time or the checksums' name is hit.
            assert file.name == "manifest.json" and opened.record == run.record


@pytest.mark.parametrize("name", ["profile", "states"])
def test_a_flipped_bit_in_a_run_without_checksums_is_no_traceback(released, name):
    path, draw, refused = ls.load(name).folder.path, random.Random(0), 0
    for file in [*sorted(path.glob("*.*")), *[path / "manifest.json"] * 15]:
        with flipped(file, draw):
            try:
                run = ls.load(name)
                run.folder.verify()
                assert run.summary() and methods(run)
            except ls.InputError:
                refused += 1
    assert refused


DAMAGE = {
    "a bit of a table": lambda path: flip(path / "layers.parquet"),
    "a bit of an array": lambda path: flip(path / "layer_views.safetensors", -1),
    "a digit of the manifest": lambda path: flip(
        file := path / "manifest.json", file.read_bytes().index(b'"items": 30') + 10
    ),
    "the digit of the format": lambda path: flip(
        file := path / "manifest.json", file.read_bytes().index(b'"format": 1') + 10, bit=1
    ),
    "a cut table": lambda path: (path / "layers.parquet").write_bytes(b"PAR1"),
    "a lost table": lambda path: (path / "layers.parquet").unlink(),
    "an empty manifest": lambda path: (path / "manifest.json").write_text("{}"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_it_is_named_never_exported_and_mended_both_ways(cli, tmp_path, damage):
    run = imported()
    expected = run.summary()
    cli("export", run.id, tmp_path / "good.zip")
    for mend in (imported, lambda: cli("import", tmp_path / "good.zip")):
        damage(run.folder.path)
        found, (fault,) = all_runs()
        assert not found and run.id in fault
        assert cli("export", run.id, tmp_path / "bad.zip").returncode == 2
        assert not (tmp_path / "bad.zip").exists()
        mend()
        assert ls.load(run.id).summary() == expected


def test_a_large_file_is_checked_when_it_is_read(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_CHECKED_AT_ONCE", 0)
    run = imported()
    flip(run.folder.path / "layer_views.safetensors", -1)
    with pytest.raises(DamagedError):
        ls.load(run.id).neighbours(0)
    assert cli("export", run.id, tmp_path / "bad.zip").returncode == 2
    assert imported().neighbours(0).shape == (30, 10)


def test_a_damaged_later_result_is_left_out_with_a_warning_and_mended(cli, tmp_path):
    side = with_map(run := imported())
    cli("export", run.id, tmp_path / "good.zip")
    flip(side.path / "map.safetensors", -1)
    assert not run.folder.sides()
    assert "tsne-1" in cli("export", run.id, tmp_path / "less.zip").stderr
    assert not any("side" in name for name in zipfile.ZipFile(tmp_path / "less.zip").namelist())
    cli("import", tmp_path / "good.zip")
    assert finished(side.path)


@pytest.mark.parametrize(
    ("bundle", "member"), [("profile", "tsne-1/map.safetensors"), ("seeds", "training.parquet")]
)
def test_a_refused_bundle_installs_nothing(released, cli, tmp_path, bundle, member):
    good = zipfile.ZipFile(tmp_path / "bundles" / f"{bundle}.zip")
    hit = [name for name in good.namelist() if name.endswith(member)][-1]
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            content = good.read(name)
            bad.writestr(name, content[::-1] if name == hit else content)
    assert cli("import", tmp_path / "bad.zip", "--workspace", tmp_path / "laptop").returncode == 2
    assert not (tmp_path / "laptop").exists()


def test_a_setting_that_only_some_versions_wrote_is_no_damage(released):
    manifest = ls.load("states").folder.path / "manifest.json"
    stored = json.loads(manifest.read_text())
    stored["recipe"]["anchor"] = 0.0
    manifest.write_text(json.dumps(stored))
    assert Recipe(**ls.load("states").record.recipe)


@pytest.mark.parametrize(
    ("name", "word"), [("profile", '"norm"'), ("states", '"kappa"'), ("states", '"accuracy"')]
)
def test_a_lost_word_in_a_run_without_checksums_is_damage(released, name, word):
    path = ls.load(name).folder.path
    manifest = path / "manifest.json"
    manifest.write_text(manifest.read_text().replace(word, word.upper()))
    with pytest.raises(DamagedError):
        Folder(path)


def test_a_series_of_an_earlier_version_is_not_said_to_come_back(released):
    series = ls.load("seeds")
    _, notes = series.workspace.remove(series.runs[0].id)
    assert notes and all("new series" in note for note in [*notes, ls.load("seeds").notes[-1]])


def test_a_damaged_series_keeps_its_name(tiny, files):
    def compute(**name):
        return ls.profile(tiny("bert"), files / "toy.csv", limit=20, each={"k": [3]}, **name)

    (compute(name="mine").folder.path / "manifest.json").write_text("{}")
    assert compute().name == "mine"


@pytest.mark.parametrize("newer", [{}, {"checksums": {"manifest.json": "of another kind"}}])
def test_a_newer_format_is_refused_and_left_alone(newer):
    manifest, newer = imported().folder.path / "manifest.json", newer | {"format": 99}
    manifest.write_text(json.dumps(newer))
    with pytest.raises(ls.InputError, match="99"):
        imported()
    assert json.loads(manifest.read_text()) == newer
