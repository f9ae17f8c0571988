"""Each measure of a run against something independent."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import layerscope as ls
from layerscope.errors import InputError
from layerscope.geometry import dimension
from layerscope.geometry.neighbours import Space
from layerscope.results.profile import curves
from tests.geometry.manifolds import rotated, two_layers
from tests.geometry.test_neighbours import brute_force


def imbalance(a, b):
    distance = cdist(b, b)
    reach = distance[np.arange(len(b)), brute_force(a, 1)[0][:, 0]]
    return np.maximum(1, (distance < reach[:, None]).sum(1)).mean() / (len(b) / 2)


def matrix(run):
    return run.table("imbalance").pivot(index="layer", columns="other", values="imbalance")


def test_the_imbalance_agrees_with_dadapy():
    expected = json.loads(Path(__file__).with_name("dadapy_values.json").read_text())["imbalance"]
    run = ls.import_arrays([layer[:1000] for layer in two_layers()[:2]])
    assert [matrix(run)[1][0], matrix(run)[0][1]] == pytest.approx(expected, rel=1e-3)
    assert run.curves["imbalance_to_last"].tolist() == pytest.approx([expected[0], 0.002], rel=1e-3)


def test_the_imbalance_matrix_equals_brute_force_on_awkward_layers():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 8))
    far = x + 1e9 * (np.arange(300) % 2)[:, None]
    huge = np.column_stack([x, random.choice([-1e4, 1e4], 300)]).astype("f4")
    layers = [x[:, :1], x[np.arange(300) // 10], far, random.normal(size=(300, 3)), x, huge]
    run = ls.import_arrays([np.ones((300, 4)), *layers])
    expected = np.array([[imbalance(a, b) for b in layers] for a in layers])
    np.testing.assert_allclose(matrix(run), expected, atol=1e-3)
    np.testing.assert_allclose(
        run.curves["imbalance_to_last"], [np.nan, *expected[:, -1]], atol=1e-3
    )
    assert expected[4, 0] < expected[0, 4] - 0.1  # the whole says more of a part than the reverse
    assert expected[3, 4] == pytest.approx(1, abs=0.1)


def test_pca_dimension_and_anisotropy():
    x = np.random.default_rng(0).normal(size=(400, 4)) * (3, 1, 1, 0.1)
    layers = [rotated(x, 50) + 0.3, rotated(x, 500), np.ones((400, 3))]
    run, values = ls.import_arrays(layers), np.linalg.eigvalsh(np.cov(x.T))
    ratio = values.sum() ** 2 / (values**2).sum()
    np.testing.assert_allclose(run.curves["pca_dimension"], [ratio, ratio, np.nan], rtol=1e-5)
    cosines = [(1 - cdist(m, m, "cosine"))[~np.eye(400, dtype=bool)].mean() for m in layers]
    np.testing.assert_allclose(run.curves["anisotropy"], cosines, atol=1e-5)


@pytest.mark.parametrize("exclude", [None, "family"])
def test_a_property_equals_its_definition(exclude):
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 300, 4)).astype("f4")
    year = np.where(np.arange(300) % 15, np.round(1950 + 20 * x[:, 0]), np.nan)
    family = (x[:, 1] * 2).round().astype(int)
    items = pd.DataFrame({"Year": year, "family": family})
    run = ls.import_arrays([x, noise], items, property="year", exclude_same=exclude, k=7)
    known = ~np.isnan(year)
    allowed = known & (family[:, None] != family if exclude else ~np.eye(300, dtype=bool))
    means = [year[brute_force(m, 7, allowed)[0]].mean(1) for m in (x, noise)]
    expected = [spearmanr(year[known], mean[known]).statistic for mean in means]
    found = [layer["properties"]["Year"] for layer in run.summary()["layers"]]
    assert found == pytest.approx(expected, abs=1e-8)  # the JSON has eight decimals
    assert found[0] > 0.9 and abs(found[1]) < 0.2
    assert "Year" not in curves.labels(run) and any("20 items" in note for note in run.notes)
    assert run.id != ls.import_arrays([x, noise], items, exclude_same=exclude, k=7).id


def test_what_cannot_be_measured_is_refused_first():
    x, items = np.eye(30), pd.DataFrame({"mass": ["1.5"] * 29 + ["3 kg"]})
    with pytest.raises(InputError, match="3 kg"):
        ls.import_arrays(x, items, property=["mass"])
    with pytest.raises(InputError, match="--probe"):
        ls.import_arrays(x, probe=True)


def test_the_probe_agrees_with_scikit_learn():
    first, _, labels = two_layers(600)
    layers = [first * np.logspace(-4, 4, 40) + 100, np.random.default_rng(0).normal(size=(600, 40))]
    items = pd.DataFrame({"label": labels})
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    expected = [cross_val_score(model, x, labels).mean() for x in layers]
    found = ls.import_arrays(layers, items, probe=True).curves["probe_accuracy"]
    assert found.tolist() == pytest.approx(expected, abs=0.04)  # the folds differ
    assert found[0] > 0.8 and found[1] < 0.27
    assert ls.import_arrays(layers, items).curves["probe_accuracy"].isna().all()


def test_the_probe_cannot_learn_a_label_from_its_family():
    random, family = np.random.default_rng(0), np.arange(400) // 5
    x = random.normal(size=(80, 100))[family] + 0.1 * random.normal(size=(400, 100))
    items = pd.DataFrame({"label": family % 2, "family": family})
    runs = (
        ls.import_arrays(x, items, probe=True, dedupe=False, exclude_same=same)
        for same in (None, "family")
    )
    leaky, grouped = (run.curves["probe_accuracy"][0] for run in runs)
    assert leaky > 0.95 and grouped < 0.65


def covered(draw, truth, draws):
    hits = []
    for seed in range(draws):
        space = Space.of(draw(np.random.default_rng(seed)).astype("f4"), torch.device("cpu"))
        hits.append(dimension.estimate(space, space.search(min(32, space.size - 1))))
    ids = np.array([(each.id_low, each.id, each.id_high) for each in hits])
    return ((ids[:, 0] <= truth) & (truth <= ids[:, 2])).mean(), ids


def on_sphere(dimension, size):
    def draw(random):
        x = random.normal(size=(size, dimension + 1))
        return x / np.linalg.norm(x, axis=1, keepdims=True)

    return draw


@pytest.mark.parametrize(
    ("dimension", "size", "draws"),
    [
        (2, 150, 200),
        (3, 450, 100),
        *(
            pytest.param(*case, 200, marks=pytest.mark.reproduce)
            for case in [(1, 1000), (2, 1000), (3, 2000), (5, 1000)]
        ),
    ],
)
def test_the_interval_covers_the_true_dimension(dimension, size, draws):
    share, ids = covered(on_sphere(dimension, size), dimension, draws)
    assert share >= 0.88
    assert np.mean(ids[:, 2] - ids[:, 0]) == pytest.approx(2 * 1.96 * ids[:, 1].std(), rel=0.25)
