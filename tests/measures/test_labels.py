"""An item's copies say nothing about its labels, and many labels cost little."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from tests.geometry.test_neighbours import brute_force


def repeated(counts, jitter):
    """Two layers of random items, each `counts` times; a random label and size; each one's item."""
    random = np.random.default_rng(0)
    item = random.permutation(np.repeat(np.arange(len(counts)), counts))
    x = random.normal(size=(2, len(counts), 48))[:, item]
    x += random.normal(0, jitter, x.shape)
    table = pd.DataFrame({"label": random.integers(0, 5, len(counts))[item]})
    return x.astype("f4"), table.assign(size=random.normal(size=len(counts))[item]), item


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_random_labels_of_items_given_twice_are_at_chance(jitter):
    x, table, _ = repeated([2] * 300, jitter)
    run = ls.import_arrays(x, table, label="label", property="size", probe=True, k=1)
    scores = run.curves[["nn_accuracy", "overlap_label", "probe_accuracy"]].to_numpy()
    assert scores == pytest.approx(0.2, abs=0.07)  # three standard errors of 300 items
    assert run.curves["property:size"].abs().max() < 0.17
    assert ls.overlap(x[0], table["label"], k=1) == pytest.approx(run.curves["nn_accuracy"][0])
    assert any(note.startswith("300 ") for note in run.notes)

    papers = ls.import_arrays(x, table, label="label", dedupe=False).curves["nn_accuracy"][0]
    assert papers == pytest.approx(1 if jitter else run.curves["nn_accuracy"][0])
    assert ls.overlap(x[0], table["label"], k=1, dedupe=False) == pytest.approx(papers)


@pytest.mark.parametrize("jitter", [0, 0.005])
@pytest.mark.parametrize("options", [{}, {"exclude_same": "family"}, {"queries": 300}], ids=str)
def test_the_overlap_is_that_among_other_items_however_many_the_copies(jitter, options):
    x, table, item = repeated([70, 30, 12] + [2] * 60 + [1] * 200, jitter)
    labels, family = table["label"].to_numpy(), np.arange(len(item)) % 9
    run = ls.import_arrays(x, table.assign(family=family), label="label", **options)
    allowed = item[:, None] != item
    if "exclude_same" in options:
        allowed &= family[:, None] != family
    asked = run.folder.arrays("layer_views")["neighbours"][1, :, 0] >= 0
    shares = (labels[brute_force(x[1], 10, allowed)[0]] == labels[:, None]).mean(1)[asked]
    chance = ((allowed & (labels[:, None] == labels)).sum(1) / allowed.sum(1))[asked]
    found = run.curves_at().iloc[1]
    assert found["overlap_label"] == pytest.approx(shares.mean())
    assert found["overlap_label_chance"] == pytest.approx(chance.mean(), abs=1e-3)
    classes = run.table("class_overlap").query("layer == 1 and k == 10 and label == 'label'")
    expected = pd.Series(shares).groupby(labels[asked].astype(str)).mean()
    assert dict(zip(classes["class"], classes["overlap"], strict=True)) == pytest.approx(
        expected.to_dict()
    )


def test_repeating_the_items_makes_no_interval_narrower():
    x, table, item = repeated([4] * 150, 0)
    once = np.unique(item, return_index=True)[1]
    widths = []
    for rows in (once, slice(None)):
        row = ls.import_arrays(x[0, rows], table[["label"]].iloc[rows]).curves_at().iloc[0]
        widths.append(row["nn_accuracy_high"] - row["nn_accuracy_low"])
    assert widths[1] == pytest.approx(widths[0], abs=1 / 150)  # the step of the smaller one


def test_the_probe_cannot_learn_from_a_copy_in_another_family():
    x, table, item = repeated([4] * 60, 0)
    table["family"] = np.arange(len(item)) // 2
    run = ls.import_arrays(x[0], table, label="label", exclude_same="family", probe=True)
    assert run.curves["probe_accuracy"][0] < 0.36  # three standard errors of 60 items


def test_items_that_one_layer_merges_are_no_copies():
    """As a word's occurrences at layer 0, or a class at a classifier's last layer."""
    random, word = np.random.default_rng(0), np.arange(300) % 30
    x = random.normal(size=(3, 300, 8))
    x[0] = x[0, word]
    run = ls.import_arrays(x, pd.DataFrame({"label": word}), k=9)
    assert run.curves["overlap_label"][0] == 1 and run.curves["duplicates"][0] == 270
    assert run.curves_at()["overlap_label_chance"].tolist() == pytest.approx([9 / 299] * 3)


def test_constant_layers_are_not_blamed_on_the_label():
    run = ls.import_arrays(
        np.ones((2, 40, 3)), pd.DataFrame({"colour": [0, 1] * 20}), label="colour"
    )
    assert any("coincide" in note for note in run.notes)
    assert not any("colour" in note for note in run.notes)


def test_many_label_columns_take_little_memory():
    random = np.random.default_rng(0)
    x, table = random.normal(size=(2, 100, 4)), pd.DataFrame(random.integers(0, 3, (100, 60)))
    table = table.add_prefix("c")
    ls.import_arrays(x, table[["c0"]])  # so that all is imported
    tracemalloc.start()
    run = ls.import_arrays(x, table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e6
    assert run.curves_at(label="c59")["overlap_label"][1] == pytest.approx(
        ls.overlap(x[1], table["c59"])
    )
