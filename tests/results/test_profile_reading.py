"""What a profile run works out from its stored tables."""

import re

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.analysis.classes import in_order
from layerscope.analysis.curves.phases import Phases, find_phases
from layerscope.results import previews as figures
from layerscope.results.colours import painted
from layerscope.results.library import all_runs
from layerscope.results.profile.curves import finding
from layerscope.results.share import captions
from layerscope.results.share.methods import methods
from tests.support.released import as_released


def test_no_layer_is_suggested_at_chance():
    noise = np.random.default_rng(0)
    for classes in (2, 5, 40, 100):
        labels = noise.integers(classes, size=400)
        x = noise.normal(size=(6, 400, 8)).astype("f4")
        items = pd.DataFrame({"label": [f"c{n}" for n in labels]})
        assert ls.import_arrays(x, items).suggestion() is None
    x[4] += noise.normal(size=(classes, 8))[labels]
    assert ls.import_arrays(x, items).suggestion().layer == 4


@pytest.mark.parametrize(
    ("ids", "peak"),
    [
        ([2.5, 4.7, 7.2, 3.4], 2),
        ([5, 6, 7, 8, 9, 20, 12], 5),
        ([10, 20, 8, 8, 30], 1),  # a final ascent is no peak, however high
        ([5, 6, 7, 8], None),
        ([np.nan, np.nan], None),
    ],
)
def test_the_peak_may_lie_at_any_depth(ids, peak):
    assert find_phases(pd.DataFrame({"layer": range(len(ids)), "id": ids})).peak == peak


def test_phases_name_the_layers_of_a_run_that_skips_some():
    ids = [10, 20, 8, 8, 15]
    for layers, phases in (
        ([0, 6, 12, 18, 24], Phases(6, 12, (12, 18), (24, 24))),
        ([-5, -4, -3, -2, -1], Phases(-4, -3, (-3, -2), (-1, -1))),
    ):
        assert find_phases(pd.DataFrame({"layer": layers, "id": ids})) == phases


@pytest.mark.parametrize(
    "order",
    [
        ["-1.5", "2", "10", "1e3"],
        ["900-1000", "1790-1860", "1990-"],
        ["<18", "18-64", "65+"],
        ["1 star", "2 stars", "10 stars"],
    ],
)
def test_ordered_classes_go_from_low_to_high_and_from_light_to_dark(order):
    values = pd.Series([None, *order[::-1], order[1]], dtype="str")
    colours = {each["name"]: each["colour"] for each in painted(values, "", "")[1][:-1]}
    assert in_order(values) == list(colours) == order
    greys = [np.dot(list(bytes.fromhex(c[1:])), [0.3, 0.59, 0.11]) for c in colours.values()]
    assert (np.diff(greys) < -15).all()


@pytest.mark.parametrize("names", [["b", "1"], ["3.1.1.4", "1.1.1.1"], ["2abc1", "1xyz2"]])
def test_other_classes_go_by_size(names):
    assert in_order(pd.Series([names[1], names[0], names[0]])) == names


def test_previews_share_one_scale_from_zero(gallery):
    runs = [ls.load("ESM-2 35M on SCOPe"), ls.load("GPT-2 on Penn Treebank")]
    top = figures.highest_id(runs)
    for run in runs:
        svg = figures.of_profiles([run], ["esm2-35m", "gpt2"], top)
        zero, full = map(float, re.findall(r'd="M\d+ (\d+)H', svg))
        points = re.search(r'points="(.*?)"', svg)[1].split()[:-1]
        ids = [(zero - float(point.split(",")[1])) / (zero - full) * top for point in points]
        assert ids == pytest.approx(run.curves["id"].tolist(), abs=0.05)


def test_a_download_names_its_run_and_choices(runs):
    run, choices = runs["bert"], {"layer": "2", "label": "opener"}
    row = captions.annotated(run.items("opener"), [run], choices).iloc[0]
    named = row[["run", "run_id", "k", "layer", "chosen_label"]].tolist()
    assert named == [run.name, run.id, 10, "2", "opener"] and row["label"] in "the a every this"
    said = captions.caption([run], choices)
    assert run.record.model.revision[:8] in said and "label 'opener'" in said and "layer 2" in said
    assert "layer 3, 24 states" in captions.caption([runs["last"]], {})


def test_captions_and_methods_give_the_share_that_was_cut(tiny, gallery):
    words = ["the", "otter", "a", "heron", "every", "this"]
    short = [f"{a} {b}" for a in words for b in words][:30]
    texts = short + [f"{text} {text} {text} {text}" for text in short[:10]]
    cases = {
        ls.profile(tiny("bert"), texts, max_tokens=8): ["25%", "8 tokens"],
        ls.profile(tiny("bert"), texts, unit="word", max_words=3): ["25%", "3 words"],
        ls.load("distilgpt2 on sotu"): ["6.2%", "64 tokens"],  # 62 of 1,000, as its note says
        ls.load("bert-base-uncased, layer 8, on sotu"): ["7.3%", "60 words"],  # 175 of 2,400
    }
    for run, facts in cases.items():
        assert all(fact in captions.caption([run], {}) and fact in methods(run) for fact in facts)
    assert "%" not in captions.caption([ls.profile(tiny("bert"), texts)], {})


def test_the_methods_count_the_copies_that_were_no_neighbours():
    x = np.random.default_rng(0).normal(size=(60, 5))
    run = ls.import_arrays([np.r_[x, x[:17]]], pd.DataFrame({"label": np.arange(77) % 2}))
    assert "(17 " in methods(run)


def test_embeddings_are_in_the_order_of_the_items():
    x = np.random.default_rng(0).normal(size=(2, 90, 4)).astype("f4")
    run = ls.import_arrays(x, pd.DataFrame({"id": [f"n{n}" for n in range(90)]}), limit=40)
    rows = run.items()["id"].str[1:].astype(int)
    assert np.array_equal(run.embeddings("last"), x[1, rows])
    with pytest.raises(ls.InputError, match=r"\b0\b.*\b1\b.*last"):
        run.embeddings(2)


def test_the_curves_in_words(gallery):
    run = ls.load("ESM-2 35M on SCOPe")
    curves, best = run.curves, run.curves["overlap_label"].idxmax()
    assert f"{curves['id'].max():.1f} at layer 3" in finding(run)
    assert f"layer {best}: {curves['overlap_label'][best]:.0%}" in finding(run)


def test_the_gallerys_peaks_are_their_curves_highest_points(gallery):
    profiles = [run for run in all_runs()[0] if run.kind == "profile"]
    for run in profiles:
        assert run.phases.peak in (None, run.curves["id"].idxmax()), run.name
        if run.record.data.kind != "text":  # trained on proteins or images: a hump
            assert (run.phases.peak is None) == run.record.options.untrained, run.name
    assert len(profiles) > 10


def test_a_released_run_gets_the_near_copy_warning_and_no_false_drift():
    x = np.random.default_rng(0).normal(size=(120, 12)).astype("f4")
    run = as_released(ls.import_arrays([np.concatenate([x, x[:40] + 1e-3])], dedupe=False))
    assert f"{run.curves['id_full'][0]:.1f}" in run.notes[-1] and "--dedupe" in run.notes[-1]
    layer = run.summary()["layers"][0]
    assert (layer["id_error"], layer["near_copies"], layer["id_deduped"]) == (None, None, None)
    gained = ls.measure(run)
    assert all(n in gained.notes[-1] for n in (f"{gained.curves['id_deduped'][0]:.1f} ", " 40 "))
