from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from layerscope.geometry import neighbours, pairs, search, symmetric
from layerscope.geometry.backends import STRIP
from layerscope.geometry.neighbours import Space, Streamed
from layerscope.geometry.search import Search, coarse_score
from layerscope.geometry.symmetric import blur_of, by_symmetry

backends = pytest.mark.parametrize("backend", ["torch", "faiss"])


def brute_force(x, k, allowed=None):
    x = np.asarray(x, float)
    distance = cdist(x, x)
    distance[np.eye(len(x), dtype=bool) if allowed is None else ~allowed] = np.inf
    index = np.argsort(distance, axis=1, kind="stable")[:, :k]
    found = np.take_along_axis(distance, index, 1)
    return np.where(np.isinf(found), -1, index), found


@backends
@given(
    seed=st.integers(0, 999), size=st.integers(3, 90), width=st.integers(1, 4), k=st.integers(1, 12)
)
def test_ties_and_copies_break_by_index(backend, seed, size, width, k):
    x = np.random.default_rng(seed).integers(0, 3, (size, width)).astype("f4")
    k = min(k, size - 1)
    index, distance = Space(torch.from_numpy(x), backend).search(k)
    expected = brute_force(x, k)
    assert index.tolist() == expected[0].tolist()
    np.testing.assert_allclose(distance, expected[1], rtol=1e-6)


@backends
@pytest.mark.parametrize("layout", ["far from the origin", "two distant tight clusters"])
def test_exact_where_the_product_loses_digits(backend, layout):
    x = np.random.default_rng(0).normal(size=(1100, 48)).astype("f4")
    if layout == "far from the origin":
        x += 300
    else:
        x[::2] += 3000
    index, distance = Space(torch.from_numpy(x), backend).search(10)
    expected = brute_force(x, 10)
    np.testing.assert_allclose(distance, expected[1], rtol=1e-5)
    assert (index.numpy() == expected[0]).mean() > 0.999  # float32 may swap a near-tie


@pytest.mark.parametrize("size", [STRIP + 1, 2 * STRIP, 3 * STRIP + 7])
@pytest.mark.parametrize("layout", ["shuffled", "sorted", "separate strips", "many copies"])
def test_the_symmetric_search_equals_brute_force(size, layout, monkeypatch):
    if size % 2:  # the lists are sorted after every strip
        monkeypatch.setattr(symmetric, "_PENDING", 0)
        monkeypatch.setattr(symmetric, "_GROWTH", 0)
    # Small integers make every distance exact, so the indices must match.
    x = np.random.default_rng(size).integers(0, 3 if layout == "many copies" else 30, (size, 4))
    if layout == "sorted":
        x[:, 0] = np.arange(size) // 3
    if layout == "separate strips":
        x[:, 0] += 100 * (np.arange(size) // STRIP)
    points, (index, distance) = torch.from_numpy(x).float(), brute_force(x, 12)
    assert Space(points).search(12).index.tolist() == index.tolist()
    # A second search could hide poor candidates, so they are checked too.
    found, seeming, *_ = by_symmetry(
        torch.arange(size), points.__getitem__, 12, 2 * STRIP, torch.float32
    )
    error = 4e-6 * float(points.square().sum(1).max())
    np.testing.assert_allclose(seeming, distance**2, rtol=0, atol=error)
    squares = (points[found] - points[:, None]).square().sum(2)
    assert ((seeming - squares).abs() <= error)[seeming < seeming[:, -1:]].all()


def test_a_search_on_several_cores_equals_brute_force(threads):
    threads(3)
    x = np.random.default_rng(0).integers(0, 30, (3 * STRIP + 7, 4))
    x[::2] += 3000  # so that each core leaves rows to search again
    with torch.inference_mode():  # as a caller may have it
        index = Space(torch.from_numpy(x).float()).search(12).index
    assert index.tolist() == brute_force(x, 12)[0].tolist()


def hard(layout, size=1100, width=40):
    random = np.random.default_rng(0)
    x = random.normal(size=(size, width))
    if layout == "rounding one way":  # halfway between two bfloat16, and to the even one
        x = random.choice([-1, 1], x.shape) * (1 + 2**-8 * random.choice([0.999, 1.001], (size, 1)))
    elif layout == "lengths far apart":
        x *= np.exp(3 * random.normal(size=(size, 1)))
    elif layout == "two huge dimensions":
        x[:, :2] *= 40
    elif layout == "tight clusters":
        x = x[np.arange(size) % 9] + 1e-2 * x
    elif layout == "nearly equal distances":
        x[1:] /= np.linalg.norm(x[1:], axis=1, keepdims=True) * random.uniform(
            1, 1.001, (size - 1, 1)
        )
        x[0] = 0
    elif layout == "copies":
        x = x[np.arange(size) % 1050].round()
    elif layout == "underflow":
        x *= 1e-19
    return x.astype("f4")


HARD = ["plain", "rounding one way", "lengths far apart", "two huge dimensions", "tight clusters"]
HARD += ["nearly equal distances", "copies", "underflow"]


@pytest.mark.parametrize("layout", HARD)
def test_no_score_in_bfloat16_exceeds_its_bound(layout, monkeypatch):
    monkeypatch.setattr(symmetric, "_SIGMAS", 99)
    x = torch.from_numpy(hard(layout))
    found, seeming, lengths, blur = by_symmetry(
        torch.arange(len(x)), x.__getitem__, 100, 2 * STRIP, torch.bfloat16
    )
    true = torch.from_numpy(cdist(x, x)).gather(1, found)
    real = seeming < seeming[:, -1:]
    assert (seeming <= coarse_score(lengths[:, None], true, x.shape[1], blur))[real].all()
    assert layout == "underflow" or (seeming > 1.002 * true**2)[real].any(), "nothing was rounded"


@pytest.mark.parametrize("layout", HARD)
def test_the_blur_covers_the_rounding_of_every_point(layout):
    x = torch.from_numpy(hard(layout))
    moved = (x.bfloat16().double() - x.double()).norm(dim=1) / x.double().norm(dim=1)
    blur = blur_of(x, x.bfloat16())
    assert moved.nan_to_num().max() <= 1.00001 * blur <= 1.00001 * 2**-8
    assert layout != "plain" or blur < 0.7 * 2**-8, "it is no better than the worst case"


@given(seed=st.integers(0, 999), size=st.integers(1, 300), cached=st.integers(1, 64))
def test_pairs_that_are_measured_once_and_in_blocks_keep_their_places(seed, size, cached):
    random = np.random.default_rng(seed)
    x = random.normal(size=(size, 128)).astype("f4")
    first, second = random.integers(0, size, (2, 4 * size))
    with patch.object(pairs, "_CACHED", 128 * cached), patch.object(pairs, "_GATHERED", 128 * 16):
        found = pairs.distances(*map(torch.from_numpy, (x, first, second)))
    np.testing.assert_allclose(found, cdist(x, x)[first, second], rtol=1e-5)


@given(seed=st.integers(0, 999), size=st.integers(220, 260))
def test_the_points_beyond_the_last_whole_fold_are_candidates_too(seed, size):
    x = np.random.default_rng(seed).integers(0, 200, (size, 3)).astype("f4")
    assert Space(torch.from_numpy(x)).search(2).index.tolist() == brute_force(x, 2)[0].tolist()


def test_subsets_side_by_side_equal_brute_force_and_leave_the_callers_settings():
    x, threads, products = awkward("plain"), torch.get_num_threads(), torch.backends.cuda.matmul
    space, subsets = Space(torch.from_numpy(x)), [torch.arange(n, len(x), 8) for n in range(8)]
    before, products.fp32_precision = products.fp32_precision, "tf32"
    torch.set_num_threads(4)
    try:
        found = space.narrow_each(space.search(6), 2, subsets)
        assert products.fp32_precision == "tf32"
    finally:
        products.fp32_precision = before
        torch.set_num_threads(threads)
    for members, (index, _) in zip(subsets, found, strict=True):
        assert index.tolist() == members[brute_force(x[members], 2)[0]].tolist()


@pytest.mark.parametrize("layout", HARD)
def test_a_first_pass_in_bfloat16_changes_nothing(layout, monkeypatch):
    x = hard(layout)
    plain = Space(torch.from_numpy(x)).search(8)
    monkeypatch.setattr(Search, "_coarse", lambda self, given, _: given._replace(coarse=14))
    monkeypatch.setattr(search, "_MOST_STRIPS", 1)  # two tiles
    index, distance = Space(torch.from_numpy(x)).search(8)
    assert torch.equal(index, plain.index) and torch.equal(distance, plain.distance)
    np.testing.assert_allclose(distance, brute_force(x, 8)[1], rtol=1e-5)


@pytest.mark.parametrize(("layout", "pays"), [("plain", True), ("tight clusters", False)])
def test_that_pass_is_taken_only_where_few_rows_are_searched_again(layout, pays, monkeypatch):
    passes, attempt = [], Search._attempt
    monkeypatch.setattr(search, "QUICK_BF16", True)
    monkeypatch.setattr(search, "_COARSE_FROM", (0, 0))
    monkeypatch.setattr(Search, "_attempt", lambda *args: passes.append(args[1]) or attempt(*args))
    Space(torch.from_numpy(hard(layout, 3000, 16))).search(10)
    assert bool(passes[0].coarse) == pays
    assert not pays or sum(len(each.rows) for each in passes[1:]) < 0.03 * 3000


@backends
@given(seed=st.integers(0, 999), groups=st.integers(1, 12), k=st.integers(1, 6))
def test_narrowing_equals_a_search_of_the_subset(backend, seed, groups, k):
    random = np.random.default_rng(seed)
    x, group = random.integers(0, 40, (70, 3)).astype("f4"), random.integers(0, groups, 70)
    members = np.flatnonzero(random.random(70) < 0.5)
    space = Space(torch.from_numpy(x), backend)
    found = space.narrow(space.search(6), k, torch.from_numpy(members), torch.from_numpy(group))
    allowed = np.isin(np.arange(70), members) & (group[:, None] != group)
    assert found.index.tolist() == brute_force(x, k, allowed)[0][members].tolist()


def awkward(layout, size=2500):
    """Whole numbers, so that every distance within a cluster is exact."""
    random = np.random.default_rng(0)
    x = random.integers(0, 60, (size, 6)).astype("f4")
    if layout == "far clusters":
        x += 100_000 * random.integers(0, 9, (5, 6))[np.arange(size) % 5]
    elif layout == "one huge dimension":
        x[:, 0] = random.choice([-1e6, 1e6], size)
    elif layout == "mostly one point":
        x[size // 10 :] = x[7]
    elif layout == "ten of each":
        x = x[np.arange(size) % (size // 10)]
    return x


LAYOUTS = ["far clusters", "one huge dimension", "mostly one point", "ten of each"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_awkward_data_is_exact_and_measures_few_candidates(layout, monkeypatch):
    x, measured, measure = awkward(layout), [], Search._measure

    def counting(self, queries, candidates, wanted):
        measured.append(int(wanted.sum()))
        return measure(self, queries, candidates, wanted)

    monkeypatch.setattr(Search, "_measure", counting)
    monkeypatch.setattr(search, "_MOST_STRIPS", 1)  # several tiles
    space = Space(torch.from_numpy(x))
    assert space.search(20).index.tolist() == brute_force(x, 20)[0].tolist()
    assert sum(measured) < 2 * 20 * len(x)
    groups = np.arange(len(x)) // 400
    found = space.search(20, groups=torch.from_numpy(groups))
    assert found.index.tolist() == brute_force(x, 20, groups[:, None] != groups)[0].tolist()


@backends
@given(seed=st.integers(0, 999), values=st.integers(2, 40), grouped=st.booleans())
def test_streaming_equals_brute_force(backend, seed, values, grouped):
    random = np.random.default_rng(seed)
    x = random.integers(0, values, (70, 2)).astype("f4")
    group = random.integers(0, 4, 70) if grouped else np.arange(70)
    queries, members = (np.flatnonzero(random.random(70) < share) for share in (0.4, 0.6))
    points = Streamed.of(x.__getitem__, 70, torch.device("cpu"), queries, backend)
    with patch.object(neighbours, "BLOCK", 2 * 23):
        found = points.narrow(
            points.search(6), 5, torch.tensor(members), torch.tensor(group) if grouped else None
        )
    allowed = np.isin(np.arange(70), members) & (group[:, None] != group)
    expected = brute_force(x, 5, allowed)[0][np.intersect1d(queries, members)]
    assert found.index.tolist() == expected.tolist()
