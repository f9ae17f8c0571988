"""A first token that is many times as long as the others, as in most causal models."""

import numpy as np
import pytest
import torch

import layerscope as ls
from tests.support import corpus
from tests.support.tiny_models import build

TEXTS = [f"{first} {text}" for text in corpus.sentences(15) for first in ("a", "unheardof")]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """The folder, and text -> a layer [T, D]. Only position 0 is huge, until the final norm."""
    folder = tmp_path_factory.mktemp("huge")
    model, tokenizer = build("gpt2", folder)

    @torch.no_grad()
    def layer(text, number=1):
        inputs = tokenizer(text, return_tensors="pt")
        return model(**inputs, output_hidden_states=True).hidden_states[number][0].numpy()

    model.transformer.wpe.weight.data[0, 3] = 50
    model.save_pretrained(folder)
    return folder, layer, tokenizer


def test_it_enters_no_items_mean_and_an_item_of_nothing_else_is_left_out(planted):
    folder, layer, tokenizer = planted
    texts = [*TEXTS, "a a", "a"]
    assert [len(ids) for ids in tokenizer(texts[-2:]).input_ids] == [2, 1]
    run = ls.profile(folder, texts, tap="output")
    for number in (1, 3):  # also where it is not huge, so that layers pool the same tokens
        expected = [layer(text, number)[1:].mean(0) for text in texts[:-1]]
        np.testing.assert_allclose(run.embeddings(number), expected, atol=1e-5)
    assert run.record.huge == len(texts) - 1
    assert any("1 item " in note and "huge" in note for note in run.notes)
    for control in ("untrained", "shuffle"):
        other = ls.profile(folder, texts, tap="output", **{control: True})
        assert other.items()["id"].equals(run.items()["id"])
    normed = ls.profile(folder, texts)
    assert (normed.record.data.items, normed.record.huge) == (len(texts), 0)


@pytest.mark.parametrize("pool", ["mean", "last"])
def test_it_enters_no_words_vector(planted, pool):
    folder, layer, tokenizer = planted
    given = {"unit": "word", "tap": "output", "pool": pool}
    run = ls.profile(folder, TEXTS, **given)
    vectors = dict(zip(run.items()["id"], run.embeddings(1), strict=True))
    assert run.embeddings(1).max() < 1
    pieces = len(tokenizer("unheardof").input_ids)
    own = layer(TEXTS[1])[1:pieces]
    assert "1:1" not in vectors and "1:2" in vectors and len(own) > 1
    np.testing.assert_allclose(
        vectors["2:1"], own.mean(0) if pool == "mean" else own[-1], atol=1e-5
    )
    for control in ("untrained", "shuffle") if pool == "mean" else ():
        other = ls.profile(folder, TEXTS, **given, **{control: True})
        assert list(other.items()["id"]) == list(vectors) and other.embeddings(1).max() < 1


def test_a_huge_token_at_another_place_enters_no_mean(tmp_path):
    model, tokenizer = build("llama", tmp_path)
    table, (stop,) = model.model.embed_tokens.weight.data, tokenizer(" .").input_ids
    table[stop] *= 100
    ids = tokenizer(TEXTS).input_ids
    run = ls.profile((model, tokenizer), TEXTS, tap="output")
    expected = [table[[id for id in each if id != stop]].mean(0) for each in ids]
    np.testing.assert_allclose(run.embeddings(0), torch.stack(expected), atol=1e-6)
    assert run.record.huge == sum(stop in each for each in ids) > 0


def test_a_list_of_single_tokens_is_refused_with_a_remedy(planted):
    with pytest.raises(ls.InputError, match="--tap norm"):
        ls.profile(planted[0], list("abcdefghijklmnopqrstuvwxyz"), tap="output", kind="text")
