"""Going on from a layer with other vectors, against the model's own loss."""

import numpy as np
import pytest
import torch
import transformers as t

from layerscope.models.continuation import language_model, mean_outputs, next_token_loss
from layerscope.models.extraction import token_vectors
from layerscope.models.identity import identify
from layerscope.models.probes import can_repeat
from layerscope.options import ModelOptions
from tests.support import corpus
from tests.support.tiny_models import build

TEXTS = corpus.sentences(9)


def mean_loss(whole, items):
    ids = [torch.tensor([item.inputs]) for item in items]
    losses = [whole(each, labels=each).loss.item() for each in ids]
    return np.average(losses, weights=[item.length - 1 for item in items])


@pytest.mark.parametrize("family", ["gpt2", "llama", "opt", "pythia", "gemma3"])
@torch.no_grad()
def test_a_layers_own_vectors_give_the_models_own_loss(family, tmp_path):
    whole, _ = build(family, tmp_path)
    model = language_model(identify(tmp_path, ModelOptions()))
    items = model.encoder.encode(TEXTS)
    assert can_repeat(model.stack, model.whole, model.tokens, 2)
    for layer in (0, 2, 3):
        own = token_vectors(model, items, layer)
        clean, same, moved = next_token_loss(model, items, layer, [None, own, own[::-1].copy()])
        assert clean == same == pytest.approx(mean_loss(whole, items), abs=1e-5)
        assert abs(moved - clean) > 1e-4
        means = mean_outputs(model, items, layer, own, np.array([[0, 1, 0], [5, 3, 0]]), 1)
        each = [whole(torch.tensor([items[n].inputs])).logits[0, at] for n, at in ((0, 1), (5, 3))]
        assert torch.allclose(means[0], torch.stack(each).softmax(1).mean(0), atol=1e-6)


@torch.no_grad()
def test_mean_outputs_see_the_tokens_of_a_chat_template(tmp_path):
    whole, _ = build("chat", tmp_path, initializer_range=0.3)
    model = language_model(identify(tmp_path, ModelOptions(chat=True)))
    items = model.encoder.encode(TEXTS[:1])
    means = mean_outputs(model, items, 2, token_vectors(model, items, 2), np.array([[0, 1, 0]]), 1)
    expected = whole(torch.tensor([items[0].inputs])).logits[0, items[0].real[1]].softmax(0)
    assert torch.allclose(means[0], expected, atol=1e-5)


@torch.no_grad()
def test_a_replacement_acts_as_the_same_edit_of_each_item_alone(tmp_path):
    whole, _ = build("gpt2", tmp_path, initializer_range=0.3)
    model = language_model(identify(tmp_path, ModelOptions()))
    items = model.encoder.encode([*TEXTS[:4], "", *TEXTS[4:]])
    new = torch.randn(sum(item.length for item in items), 32)
    (ours,) = next_token_loss(model, items, 2, [new.numpy()])
    del items[4]
    rows = iter(new.split([item.length for item in items]))
    whole.transformer.h[1].register_forward_hook(
        lambda _, x, y: torch.cat([y[:, :1], next(rows)[None, 1:]], 1)
    )
    assert ours == pytest.approx(mean_loss(whole, items), abs=1e-5)
    assert next_token_loss(model, model.encoder.encode(["a"]), 2, [None]) is None


def test_only_a_trained_causal_model_with_its_head_will_do(tiny, tmp_path):
    def found(model, **options):
        return language_model(identify(model, ModelOptions(**options))) is not None

    whole, tokenizer = build("llama", tmp_path)
    assert found((whole, tokenizer)) and not found((whole.model, tokenizer))
    assert not found(tmp_path, untrained=True) and not found(tiny("bert"))
    weights = {name: value for name, value in whole.state_dict().items() if "head" not in name}
    whole.save_pretrained(tmp_path, state_dict=weights)
    assert not found(tmp_path)
    masked, tokenizer = build("bert", tmp_path / "bert")
    assert not found((t.BertLMHeadModel(masked.config), tokenizer))  # it sees later tokens
