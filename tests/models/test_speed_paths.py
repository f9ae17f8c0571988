"""The short cuts of extraction give what the plain way gives."""

import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers.activations import ACT2FN

from layerscope import tensors
from layerscope.errors import InputError
from layerscope.models import batches, loading, products
from layerscope.models.activations import fusable
from layerscope.models.batches import in_batches
from layerscope.models.encoders import Encoded
from layerscope.models.extraction import pooled_layers, token_layers
from layerscope.models.identity import identify
from layerscope.options import ModelOptions
from tests.support import corpus


@given(st.lists(st.integers(1, 1500) | st.integers(5, 30), max_size=80), st.booleans())
def test_batches_hold_each_item_once_and_little_padding(lengths, pads):
    model = SimpleNamespace(stack=SimpleNamespace(device="cpu"), pads=pads)
    order, parts = in_batches(model, [Encoded(None, length) for length in lengths], list)
    assert [row for rows in parts for row in rows] == order
    assert sorted(order) == list(range(len(lengths)))
    for own in ([lengths[row] for row in rows] for rows in parts):
        assert len(own) * max(own) - sum(own) <= 40 * pads
        assert len(own) == 1 or len(own) * max(own) <= 1024


@pytest.mark.parametrize("cores", [1, 3])
def test_batches_shrink_until_they_fit_in_memory(tiny, threads, cores):
    model = loading.load(identify(tiny("bert"), ModelOptions(device="cpu")), "text")
    items = model.encoder.encode(corpus.sentences(200))

    def within(tokens):
        caller = threading.get_ident()

        def run(_, part, batch):
            is_beside_others = threading.get_ident() != caller
            if batch.real.numel() > tokens or (is_beside_others and len(part) % 2):
                raise MemoryError
            return part

        order, parts = batches.visits(model, items, run)
        return [items[row] for row in order], [item for part in parts for item in part]

    threads(cores)
    wanted, seen = within(60)
    assert list(map(id, seen)) == list(map(id, wanted))
    assert sorted(map(id, seen)) == sorted(map(id, items))
    with pytest.raises(InputError, match="--max-tokens"):
        within(1)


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


@pytest.mark.parametrize("family", ["bert", "gpt2", "esm2"])
def test_packed_weights_and_fused_activations_give_the_plain_model(tiny, family, monkeypatch):
    monkeypatch.setattr(tensors, "_ONEDNN", torch.backends.mkldnn.is_available())
    monkeypatch.setattr(tensors, "_WORTH_ONEDNN", 0)
    kind, text = ("protein", "MKTAYIAKQR") if family == "esm2" else ("text", corpus.sentences(1)[0])
    model = loading.load(identify(tiny(family), ModelOptions(device="cpu")), kind)
    batch, seen = model.encoder.collate(model.encoder.encode([text])), {}
    before = [getattr(owner, name) for owner, name, _ in fusable(model.stack.module)]
    model.stack.visit(batch, "output", seen.__setitem__)
    assert before, "nothing was fused"
    assert before == [getattr(owner, name) for owner, name, _ in fusable(model.stack.module)]
    plain = model.stack.module(**batch.inputs).last_hidden_state
    torch.testing.assert_close(seen[model.stack.depth], plain, rtol=0, atol=1e-5)


@pytest.mark.parametrize("family", ["bert", "albert", "gpt2", "llama", "t5", "esm2"])
def test_batches_side_by_side_give_what_they_give_in_turn(tiny, family, threads, monkeypatch):
    monkeypatch.setattr(batches, "_CPU_TOKENS", 40)
    kind, texts = "text", [*corpus.sentences(40), " ".join(corpus.sentences(6))]
    if family == "esm2":
        kind, texts = "protein", [("MKTAYIAKQR" * 5)[:length] for length in range(5, 46)]
    model = loading.load(identify(tiny(family), ModelOptions(device="cpu")), kind)
    items = model.encoder.encode(texts)

    @torch.inference_mode(family == "llama")  # as a caller may have it
    def results(count):
        threads(count)
        return [*pooled_layers(model, items, "norm", "mean"), *token_layers(model, items, [1])]

    def settings():
        own = [getattr(owner, name) for owner, name, _ in fusable(model.stack.module)]
        return own, torch.backends.cudnn.conv.fp32_precision

    before = settings()
    for alone, shared in zip(results(1), results(3), strict=True):
        np.testing.assert_allclose(shared, alone, rtol=0, atol=1e-6)
    assert settings() == before and torch.get_num_threads() == 3


def test_each_lane_has_its_own_modules_and_core_and_the_same_weights(tiny, threads):
    stack = loading.load(identify(tiny("bert"), ModelOptions(device="cpu")), "text").stack
    together = threading.Barrier(3, timeout=60)

    def seen(twin, _):
        together.wait()
        return twin.blocks[0], next(twin.module.parameters()), torch.get_num_threads()

    threads(3)
    blocks, weights, cores = zip(*stack.at_once(seen, range(3)), strict=True)
    assert len({stack.blocks[0], *blocks}) == 4 and cores == (1, 1, 1)
    assert all(each is next(stack.module.parameters()) for each in weights)


def test_only_a_true_gelu_is_fused():
    names = ["gelu_python", "gelu_new", "quick_gelu", "gelu_10", "silu"]
    parts = torch.nn.ModuleList(ACT2FN[name] for name in names)
    forms = [(part, fused.keywords["approximate"]) for part, _, fused in fusable(parts)]
    assert [each for each in forms if each[0] in list(parts)] == [
        (parts[0], "none"),
        (parts[1], "tanh"),
    ]


@pytest.mark.parametrize("rows", [5, 3001])
def test_the_quick_product_is_the_plain_one(rows):
    x, y = torch.randn(rows, 191, generator=torch.Generator().manual_seed(0)).split([90, 101], 1)
    exact = (x.double().T @ y.double()).float()
    torch.testing.assert_close(tensors.linear(x.T, y.T), exact, rtol=0, atol=1e-6 * rows)


@pytest.mark.parametrize("is_in_a_cycle", [False, True])
def test_the_last_model_is_freed_when_another_is_loaded(tiny, is_in_a_cycle, monkeypatch):
    monkeypatch.setattr(loading, "_last", {})
    model = loading.load(identify(tiny("bert"), ModelOptions(device="cpu")), "text")
    model.stack.itself = model.stack if is_in_a_cycle else None
    weight = weakref.ref(next(model.stack.module.parameters()))
    del model
    loading.load(identify(tiny("gpt2"), ModelOptions(device="cpu")), "text")
    assert weight() is None
