from functools import reduce

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import layerscope as ls
from layerscope.geometry import maps, neighbours, overlap
from layerscope.geometry.bootstrap import mean_with_interval
from layerscope.geometry.moments import Moments, cka
from layerscope.geometry.neighbours import Space
from layerscope.results.profile.atlas import layer_places
from tests.geometry.manifolds import rotated, two_layers
from tests.geometry.test_neighbours import brute_force


@given(seed=st.integers(0, 999), k=st.integers(1, 15))
def test_overlap_of_layers_equals_set_intersection(seed, k):
    x, y = np.random.default_rng(seed).integers(0, 50, (2, 40, 2))
    pairs = zip(brute_force(x, k)[0], brute_force(y, k)[0], strict=True)
    assert ls.overlap(x, y, k=k) == pytest.approx(np.mean([len({*a} & {*b}) / k for a, b in pairs]))


@given(seed=st.integers(0, 999), groupings=st.integers(0, 2), span=st.sampled_from([2, 50]))
def test_overlap_with_labels_equals_its_definition(seed, groupings, span):
    """With a span of 2, most points are identical. Single precision cannot hold these groups."""
    random, k = np.random.default_rng(seed), 2
    x, labels = random.integers(0, span, (90, 2)).astype("f4"), random.integers(-1, 14, 90)
    groups = 2**24 + random.integers(0, 4, (90, groupings))
    allowed = (labels >= 0) & (groups[:, None] != groups).all(2) & ~np.eye(90, dtype=bool)
    relatives = (allowed & (labels[:, None] == labels)).sum(1)
    queries = np.flatnonzero((labels >= 0) & (relatives > 0))
    shares = (labels[brute_force(x, k, allowed)[0]] == labels[:, None]).mean(1)
    space = Space(torch.from_numpy(x), "faiss" if seed % 2 else "torch")
    given_groups = torch.from_numpy(groups) if groupings else None
    found = overlap.with_labels(space, space.search(k), torch.from_numpy(labels), given_groups)
    assert found.queries.tolist() == queries.tolist()
    assert found.shares[:, k - 1].tolist() == pytest.approx(shares[queries])
    assert found.chance == pytest.approx((relatives / allowed.sum(1))[queries].mean())


@pytest.mark.parametrize(
    ("size", "k", "share"), [(400, 10, 0.3), (30, 1, 0.9), (100, 50, 0.02), (50, 5, 1)]
)
def test_the_interval_is_that_of_resampling_the_queries(size, k, share):
    random = np.random.default_rng(0)
    shares = random.binomial(k, share, size) / k
    means = random.choice(shares, (20_000, size)).mean(1)
    [[_, *ends]] = mean_with_interval(shares[None], k)
    assert ends == pytest.approx(np.quantile(means, [0.025, 0.975]), abs=0.0005)


@pytest.mark.parametrize(("size", "k"), [(1, 5), (50, 5), (200, 1), (300, 30)])
def test_each_row_has_the_interval_of_its_own_exact_law(size, k):
    counts = np.random.default_rng(0).binomial(k, [[0], [0.02], [0.5], [1]], (4, size))
    for own, found in zip(counts, mean_with_interval(counts / k, k), strict=True):
        law = reduce(np.convolve, [np.bincount(own) / size] * size)
        ends = np.searchsorted(law.cumsum(), [0.025, 0.975])
        assert found == pytest.approx(np.array([own.sum(), *ends]) / (k * size), abs=1e-12)


def test_classes_average_to_the_whole():
    first, second, labels = two_layers(300)
    run = ls.import_arrays([first, second], pd.DataFrame({"label": labels}))
    rows = run.table("class_overlap").query("layer == 1 and k == 10").set_index("class")
    assert np.average(rows["overlap"], weights=rows["queries"]) == pytest.approx(
        ls.overlap(second, labels)
    )
    own = labels[brute_force(second, 10)[0]][labels == 3] == 3
    assert rows["overlap"]["3"] == pytest.approx(own.mean())


@pytest.mark.parametrize("size", [20, 35, 300])
def test_moments_equal_their_formulas_in_blocks_too(size, monkeypatch):
    monkeypatch.setattr(neighbours, "BLOCK", 40 * 70)
    x, y, _ = two_layers(size)
    x, y = x + 1000, y[:, :30] ** 2
    centring = np.eye(size) - 1 / size
    a, b = (centring @ m @ m.T @ centring for m in (x, y))
    x, y = (Moments(Space(torch.from_numpy(m))) for m in (x, y))
    found = cka(x.alignment(y), x.alignment(x), y.alignment(y))
    assert found == pytest.approx((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum()), rel=1e-5)
    values, axes = np.linalg.eigh(a)
    assert x.participation_ratio() == pytest.approx(values.sum() ** 2 / (values**2).sum(), rel=1e-5)
    xy, shown = x.principal_map()
    assert shown == pytest.approx(values[-2:].sum() / values.sum(), rel=1e-5)
    np.testing.assert_allclose(pdist(xy), pdist(axes[:, -2:] * values[-2:] ** 0.5), atol=1e-3)


@pytest.mark.parametrize("width", [5, 300])
def test_pca_keeps_a_plane_and_layers_face_each_other(width):
    flat = np.random.default_rng(0).normal(size=(60, 2)) * (3, 1)
    xy, shown = maps.pca(torch.from_numpy(rotated(flat, width)).float())
    assert shown == pytest.approx(1, abs=1e-4)
    np.testing.assert_allclose(pdist(xy), pdist(flat), atol=1e-3)
    run = ls.import_arrays([rotated(flat, width), -7 * rotated(flat[:, ::-1], width + 1)])
    np.testing.assert_allclose(layer_places(run, 0), layer_places(run, 1), atol=1e-3)


@pytest.mark.parametrize(
    "method", ["tsne", pytest.param("umap", marks=pytest.mark.reproduce)]
)  # numba compiles for a minute
def test_maps_keep_clusters_apart(method):
    random = np.random.default_rng(0)
    labels = np.arange(180) % 9
    x = 4 * random.normal(size=(9, 30))[labels] + random.normal(size=(180, 30))
    assert ls.overlap(maps.embed(torch.from_numpy(x).float(), method, 0), labels) > 0.99
