"""The short cuts of extraction give what the plain way gives."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from layerscope import tensors
from layerscope.models import loading, products
from layerscope.models.encoders import Encoded
from layerscope.models.extraction import in_batches, pooled_layers
from layerscope.models.identity import identify
from layerscope.options import ModelOptions
from tests.support import corpus


@given(st.lists(st.integers(1, 1500) | st.integers(5, 30), max_size=80), st.booleans())
def test_batches_hold_each_item_once_and_little_padding(lengths, pads):
    model = SimpleNamespace(stack=SimpleNamespace(device="cpu"), pads=pads)
    order, batches = in_batches(model, [Encoded(None, length) for length in lengths], list)
    assert [row for rows in batches for row in rows] == order
    assert sorted(order) == list(range(len(lengths)))
    for own in ([lengths[row] for row in rows] for rows in batches):
        assert len(own) * max(own) - sum(own) <= 40 * pads
        assert len(own) == 1 or len(own) * max(own) <= 1024


@pytest.mark.parametrize("dtype", ["bf16", "fp16"])
@pytest.mark.parametrize("family", ["bert", "gpt2", "t5"])
def test_half_precision_by_float32_products_is_as_exact_as_torchs(tiny, family, dtype, monkeypatch):
    def last(dtype, emulated):
        monkeypatch.setattr(products, "EMULATED", emulated)
        model = loading.load(identify(tiny(family), ModelOptions(dtype=dtype)), "text")
        return pooled_layers(model, model.encoder.encode(corpus.sentences(24)), "norm", "mean")[-1]

    exact = last("fp32", set())
    own, widened = (last(dtype, each) for each in (set(), {torch.bfloat16, torch.float16}))
    assert 0 < np.linalg.norm(widened - exact) < 1.2 * np.linalg.norm(own - exact)


@pytest.mark.parametrize("rows", [5, 3001])
def test_the_quick_products_are_the_plain_ones(rows):
    x, y = torch.randn(rows, 191, generator=torch.Generator().manual_seed(0)).split([90, 101], 1)
    exact = (x.double().T @ y.double()).float()
    torch.testing.assert_close(tensors.cross(x, y), exact, rtol=0, atol=1e-6 * rows)
    torch.testing.assert_close(tensors.linear(x.T, y.T), exact, rtol=0, atol=1e-6 * rows)
