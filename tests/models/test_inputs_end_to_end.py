"""--chat and --window through the real command, against a plain forward pass."""

import json

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

import layerscope as ls
from tests.support import corpus
from tests.support.tiny_models import build

TEXTS = list(dict.fromkeys(corpus.sentences(60)))


@torch.no_grad()
def test_conversations_reach_the_model_with_their_roles(cli, tiny, tmp_path):
    whole, tokenizer = build("chat", tmp_path / "model")
    talks = [
        [{"role": "system", "content": first}, {"role": "user", "content": second}]
        for first, second in zip(TEXTS[:24], TEXTS[::-1], strict=False)
    ]
    file = tmp_path / "talks.jsonl"
    file.write_text("\n".join(json.dumps({"messages": talk}) for talk in talks))
    words = ["profile", tmp_path / "model", file, "--json"]
    run = ls.load(cli(*words, "--pool", "last").json["run"])
    prompts = tokenizer.apply_chat_template(talks, add_generation_prompt=True)["input_ids"]
    plain = [whole.model(torch.tensor([ids])).last_hidden_state[0, -1] for ids in prompts]
    np.testing.assert_allclose(run.embeddings(3), torch.stack(plain), atol=1e-5)
    assert ls.search(run, file, k=1)["distance"].max() < 1e-4
    without = cli(*words, "--no-chat", "--pool", "last").json
    assert run.record.model.chat and not ls.load(without["run"]).record.model.chat
    assert "--pool mean" in cli(*words, "--pool", "cls").stderr
    assert ls.profile(tmp_path / "model", file, unit="word", limit=30).record.model.chat
    assert not ls.profile(tmp_path / "model", TEXTS).record.model.chat
    assert not ls.profile(tiny("gpt2"), file).record.model.chat


@torch.no_grad()
def test_each_vector_is_that_of_one_window_and_short_items_are_counted(cli, tmp_path):
    whole, tokenizer = build("gpt2", tmp_path / "model")
    (file := tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    ids = tokenizer(TEXTS).input_ids
    size = int(np.median(list(map(len, ids))))
    long = [torch.tensor(each) for each in ids if len(each) >= size]
    told = cli("profile", tmp_path / "model", file, "--window", size, "--seed", 3, "--json").json
    run = ls.load(told["run"])
    assert f" {len(ids) - len(long)} items " in str(told["notes"])
    for ours, each in zip(run.embeddings(3), long, strict=True):
        windows = whole.transformer(each.unfold(0, size, 1)).last_hidden_state.mean(1)
        assert np.abs(windows.numpy() - ours).max(1).min() < 1e-5
    assert ls.search(run, file, k=1)["distance"].max() < 1e-4
    with pytest.raises(ls.InputError, match=f"{size} tokens"):
        ls.search(run, ["a"])


@pytest.mark.parametrize("unit", ["item", "word"])
def test_the_controls_of_a_window_have_its_items_and_its_tokens(tiny, unit):
    """Without positions, layer 0 is the mean of the tokens, whatever their order."""
    size = int(
        np.median(list(map(len, AutoTokenizer.from_pretrained(tiny("llama"))(TEXTS).input_ids)))
    )
    run, mixed, untrained = (
        ls.profile(tiny("llama"), TEXTS, window=size, unit=unit, **control)
        for control in ({}, {"shuffle": True}, {"untrained": True})
    )
    assert list(run.items()["id"]) == list(mixed.items()["id"]) == list(untrained.items()["id"])
    np.testing.assert_allclose(mixed.embeddings(0), run.embeddings(0), atol=1e-5)
    assert (np.abs(mixed.embeddings(3) - run.embeddings(3)).max(1) > 1e-3).mean() > 0.5


@pytest.mark.parametrize("options", [{"chat": True}, {"window": 5}])
def test_states_take_only_the_items_own_tokens(tiny, options):
    lengths = map(len, AutoTokenizer.from_pretrained(tiny("chat"))(TEXTS).input_ids)
    own = sum(lengths) if "chat" in options else 5 * sum(length >= 5 for length in lengths)
    run = ls.induce_states(tiny("chat"), TEXTS, states=8, epochs=1, **options)
    assert sum(run.summary()["tokens"].values()) == own
