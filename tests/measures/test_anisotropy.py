from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from layerscope.geometry.neighbours import Streamed
from layerscope.measures.anisotropy import anisotropy


@given(st.integers(0, 99), st.integers(2, 40), st.integers(1, 9), st.floats(0, 50))
def test_it_is_the_mean_cosine_of_all_pairs(seed, size, width, offset):
    x = np.random.default_rng(seed).normal(offset, 1, (size, width))
    pairs = [a @ b / np.sqrt(a @ a * (b @ b)) for n, a in enumerate(x) for b in x[:n]]
    with_zero = np.vstack([x, np.zeros(width)])
    stored = Streamed.of(with_zero.__getitem__, size + 1, torch.device("cpu"))
    assert anisotropy(SimpleNamespace(stored=stored)) == pytest.approx(np.mean(pairs), abs=1e-9)
