import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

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
