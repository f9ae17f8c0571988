import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from layerscope.geometry.backends import STRIP, by_symmetry
from layerscope.geometry.neighbours import Space

backends = pytest.mark.parametrize("backend", ["torch", "faiss"])


def brute_force(x, k, allowed=None):
    x = np.asarray(x, float)
    distance = np.stack([np.linalg.norm(x - row, axis=1) for row in x])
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
def test_the_symmetric_search_equals_brute_force(size, layout):
    # Small integers make every distance exact, so the indices must match.
    x = np.random.default_rng(size).integers(0, 3 if layout == "many copies" else 30, (size, 4))
    if layout == "sorted":
        x[:, 0] = np.arange(size) // 3
    if layout == "separate strips":
        x[:, 0] += 100 * (np.arange(size) // STRIP)
    points, (index, distance) = torch.from_numpy(x).float(), brute_force(x, 12)
    assert Space(points).search(12).index.tolist() == index.tolist()
    # A second search could hide poor candidates, so they are checked too.
    found, rough = by_symmetry(points, 12)
    squares = (points[found] - points[:, None]).square().sum(2)
    norms = points.square().sum(1)
    assert (
        (rough + norms[:, None] - squares).abs() <= 2e-6 * (norms[:, None] + norms[found])
    ).all()
    np.testing.assert_allclose(squares.sort().values, distance**2, rtol=1e-6)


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
