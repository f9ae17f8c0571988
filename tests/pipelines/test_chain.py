"""States through depth: one pass of the model, and each layer numbered after the one before."""

import shutil
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

import layerscope as ls
from layerscope.analysis.states.depth import kept
from layerscope.pipelines.states import compute
from tests.support import corpus

SMALL = {"states": 16, "epochs": 2}


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return corpus.write_conllu(tmp_path_factory.mktemp("chain") / "toy.conllu", 80)


def states(run):
    return run.table("pieces")["state"].to_numpy()


def test_a_chain_keeps_its_numbers_and_starts_each_layer_afresh(tiny, toy, cli, model_passes):
    found = cli("states", tiny("bert"), toy, "--layer=all", "--states=16", "--epochs=2", "--json")
    assert [size for size in model_passes if size > 1] == [80]
    series = ls.load(found.json["series"])
    assert [run["varied"] for run in found.json["runs"]] == [{"layer": n} for n in range(4)]
    assert [run.record.numbered_after for run in series.runs] == [None, 0, 1, 2]
    for run in series.runs:
        stored = run.folder.arrays("state_model")
        cosines = stored["states"] @ stored["centres"].T
        assert sorted(cosines.argmax(1)) == list(range(16)) and cosines.max(1).min() > 0.99

    before, last = series.runs[2:]
    alone = ls.induce_states(tiny("bert"), toy, layer="last", **SMALL)
    assert alone.id != last.id
    assert alone.summary()["baselines"] == last.summary()["baselines"]
    shared = pd.crosstab(states(before), states(last)).to_numpy()
    best = shared[linear_sum_assignment(shared, maximize=True)].sum() / shared.sum()
    assert (states(before) == states(last)).mean() == pytest.approx(best, abs=0.03)
    assert [row["kept"] for row in found.json["depth"]][::3] == [
        None,
        pytest.approx(kept(states(before), states(last))),
    ]
    assert ls.ground(last, toy).summary()["grounding"] == last.summary()["grounding"]


def test_its_curves_are_those_of_the_profiles(tiny, toy):
    family = "gpt2"  # which cuts these words into several pieces
    table = ls.induce_states(tiny(family), toy, layer=[3, 1], **SMALL).table("depth")
    assert table["layer"].tolist() == [1, 3]
    same = {"tap": "output", "label": "upos", "exclude_same": "word"}
    words = ls.profile(tiny(family), toy, unit="word", **same).curves.iloc[[1, 3]]
    items = ls.profile(tiny(family), toy, tap="output").curves.iloc[[1, 3]]
    assert table["id"].tolist() == pytest.approx(words["id"].tolist(), rel=1e-3)
    assert table["id_items"].tolist() == pytest.approx(items["id"].tolist(), rel=1e-3)
    assert table["overlap:upos"].tolist() == pytest.approx(
        words["overlap_label"].tolist(), abs=2e-3
    )


def test_an_interrupted_chain_resumes_to_the_same_states(tiny, toy, tmp_path, monkeypatch):
    whole = ls.induce_states(tiny("bert"), toy, layer="2,last", workspace=tmp_path / "a", **SMALL)
    fit, calls = compute.fit, []

    def failing(*args, **named):
        calls.append(1)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return fit(*args, **named)

    monkeypatch.setattr(compute, "fit", failing)
    with pytest.raises(KeyboardInterrupt):
        ls.induce_states(tiny("bert"), toy, layer="2,last", **SMALL)
    resumed = ls.induce_states(tiny("bert"), toy, layer="2,last", **SMALL)
    assert (len(calls), resumed.id) == (3, whole.id)
    assert np.array_equal(states(resumed.runs[1]), states(whole.runs[1]))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"layer": "0,9"}, "no layer '9'"),
        ({"layer": "0,,2"}, "no layer ''"),
        ({"layer": "all,1"}, "no layer 'all'"),
        ({"layer": "3,last"}, "--layer 3"),
        ({"layer": "all", "control": "random"}, "--control"),
        ({"layer": "all", "recipe": "paper"}, "--each layer="),
        ({"layer": "all", "each": {"seed": [0, 1]}}, "--each"),
    ],
)
def test_refusals(tiny, toy, options, said):
    with pytest.raises(ls.InputError, match=said):
        ls.induce_states(tiny("bert"), toy, **options)


def test_a_small_disk_is_told_to_take_fewer_layers(tiny, toy, monkeypatch, model_passes):
    usage = namedtuple("usage", "free")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage(200_000))
    with pytest.raises(ls.InputError, match=r"disk.*fewer layers"):
        ls.induce_states(tiny("bert"), toy, layer="all", **SMALL)
    assert max(model_passes) == 1
