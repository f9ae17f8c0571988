"""A workspace that release bc7e3b1 wrote, with the model and the files that it was made from."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import layerscope as ls
from layerscope.api.additions import layer_map
from layerscope.results.share.methods import methods

ZIP = Path(__file__).parents[1] / "release" / "workspace.zip"


@pytest.fixture
def then(tmp_path, monkeypatch):
    """What the release printed for each command."""
    zipfile.ZipFile(ZIP).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "summaries.json").read_text())


def assert_within(old, new):
    if isinstance(old, dict):
        # With one scale the release gave a drift of 0, and it suggested layers at chance.
        for key in old.keys() - {"id_error", "suggested"}:
            assert_within(old[key], new[key])
    elif isinstance(old, list):
        assert len(new) >= len(old)
        for pair in zip(old, new, strict=False):
            assert_within(*pair)
    else:
        assert new == old


def test_it_opens_whole(then, model_passes):
    profile, states = ls.load("my profile"), ls.load("my states")
    assert_within(then["profile"], json.loads(json.dumps(profile.summary())))
    assert_within(then["states"], states.summary())
    assert_within(then["ground"], states.groundings()[1].summary())
    assert states.marks() == {2: {"category": "SYN", "name": "a mark"}}
    assert layer_map(profile, 1).path.name == "tsne-1"
    assert [len(side.table("pieces")) > 0 for side in states.folder.sides("sentence")] == [True]
    assert not model_passes


def test_a_profile_gains_new_measures_from_its_vectors(then, cli, tmp_path):
    shutil.rmtree(tmp_path / "model")
    old = ls.load("my profile")
    assert old.curves["anisotropy"].isna().all() and "Anisotropy" not in methods(old)
    layers = cli("measure", "my profile", "--json").json["layers"]
    x = old.embeddings(1).astype(float)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    assert layers[1]["anisotropy"] == pytest.approx((x @ x.T)[~np.eye(50, dtype=bool)].mean())
    assert [row["id"] for row in layers] == [row["id"] for row in then["profile"]["layers"]]
    assert "Anisotropy" in methods(ls.load("my profile"))

    cli("export", "my profile", "run.zip", "--slim")
    carried = cli("import", "run.zip", "--workspace", "other", "--json").json["layers"]
    assert carried == layers


def test_without_its_vectors_it_says_how_to_get_them(then, cli):
    cli("cache", "--prune")
    failed = cli("measure", "my profile")
    assert failed.returncode == 2 and "--restore" in failed.stderr
    restored = cli("profile", "model", "toy.csv", "--limit", 50, "--restore", "--json").json
    assert restored["layers"][0]["anisotropy"]
    assert restored["run"] != ls.load("my profile").id and "new run" in failed.stderr
    assert not ls.load(restored["run"]).record.superseded
