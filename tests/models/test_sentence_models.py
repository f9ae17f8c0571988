"""Folders as sentence-transformers saves them, against the same steps on one item at a time."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers as t
from safetensors.torch import save_file

import layerscope as ls
from layerscope.results.share.methods import methods
from tests.support import corpus

TEXTS = list(dict.fromkeys(corpus.sentences(30)))
LIMIT = 9
WEIGHT, BIAS = (
    torch.randn(shape, generator=torch.Generator().manual_seed(0)) / 6 for shape in [(8, 32), (8,)]
)
POOLS = {
    "mean": lambda x: x.mean(0),
    "cls": lambda x: x[0],
    "lasttoken": lambda x: x[-1],
    "max": lambda x: x.amax(0),
    "mean_sqrt_len_tokens": lambda x: x.sum(0) / len(x) ** 0.5,
    "weightedmean": lambda x: torch.tensor(np.average(x, 0, range(1, len(x) + 1))).float(),
}


def write(source, folder, pooling, after=(), **whole):
    shutil.copytree(source, folder)
    paths = {kind: f"{n}_{kind}" for n, kind in enumerate(["Pooling", *after], 1)}
    listed = {"Transformer": ""} | paths
    files = {
        "modules.json": [
            {"type": f"sentence_transformers.models.{kind}", "path": path}
            for kind, path in listed.items()
        ],
        "sentence_bert_config.json": {"max_seq_length": LIMIT},
        "config_sentence_transformers.json": whole,
        "1_Pooling/config.json": pooling,
        "2_Dense/config.json": {"in_features": 32, "out_features": 8, "bias": True},
    }
    files["2_Dense/config.json"]["activation_function"] = "torch.nn.modules.activation.Tanh"
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    save_file({"linear.weight": WEIGHT, "linear.bias": BIAS}, folder / "2_Dense/model.safetensors")
    return folder


@torch.no_grad()
def tokens(folder, limit=LIMIT, prompt=""):
    """For each text, its layers [T, D] with the special tokens."""
    model, tokenizer = t.AutoModel.from_pretrained(folder), t.AutoTokenizer.from_pretrained(folder)
    cut = {"truncation": True, "max_length": limit, "return_tensors": "pt"}
    passes = (model(**tokenizer(prompt + x, **cut), output_hidden_states=True) for x in TEXTS)
    return [[layer[0] for layer in out.hidden_states] for out in passes]


@pytest.fixture
def dense(tiny, tmp_path):
    pooling = {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}
    return write(tiny("bert"), tmp_path / "dense", pooling, ["Dense", "Normalize"])


def test_the_last_layer_is_the_embedding_and_queries_get_the_same(dense):
    run, plain = ls.profile(dense, TEXTS), tokens(dense)
    inner, last = (torch.stack([x[layer].mean(0) for x in plain]) for layer in (1, 3))
    final = torch.tanh(last @ WEIGHT.T + BIAS)
    np.testing.assert_allclose(run.embeddings(1), inner, atol=1e-5)
    np.testing.assert_allclose(run.embeddings(3), final / final.norm(dim=1)[:, None], atol=1e-5)
    assert list(run.curves["layer"]) == [0, 1, 2, 3]
    long = sum(len(x[0]) > LIMIT for x in tokens(dense, 64))
    cut = run.record.cut
    assert (cut.items, cut.of, cut.limit) == (long, len(TEXTS), LIMIT) and 0 < long < len(TEXTS)
    assert "Dense" in methods(run) and "Normalize" in methods(run)
    for layer in (1, 3):
        assert ls.search(run, TEXTS, layer=layer, k=1)["distance"].max() < 1e-4

    control = ls.profile(dense, TEXTS, untrained=True).embeddings(3)
    assert control.shape == (len(TEXTS), 8)
    save_file({"linear.weight": -WEIGHT, "linear.bias": -BIAS}, dense / "2_Dense/model.safetensors")
    np.testing.assert_allclose(
        ls.profile(dense, TEXTS).embeddings(3), -run.embeddings(3), atol=1e-6
    )


def test_every_pooling_the_default_prompt_and_a_shorter_width(tiny, tmp_path):
    whole = {"prompts": {"query": "the "}, "default_prompt_name": "query", "truncate_dim": 180}
    folder = write(tiny("bert"), tmp_path / "all", {"pooling_mode": list(POOLS)}, **whole)
    plain = [torch.cat([f(x[3]) for f in POOLS.values()]) for x in tokens(folder, prompt="the ")]
    run = ls.profile(folder, TEXTS)
    np.testing.assert_allclose(run.embeddings(3), torch.stack(plain)[:, :180], atol=1e-5)
    assert list(run.items()["item"]) == TEXTS


def test_a_given_pooling_and_length_win(dense):
    run = ls.profile(dense, TEXTS, pool="mean", max_tokens=40)
    plain = torch.stack([x[3][1:-1].mean(0) for x in tokens(dense, 40)])
    np.testing.assert_allclose(run.embeddings(3), plain, atol=1e-5)
    assert (run.record.embedding, run.record.cut.items) == ([], 0)
    assert ls.search(run, TEXTS, layer=3, k=1)["distance"].max() < 1e-4


def test_words_and_states_take_token_vectors_within_the_models_length(dense):
    words = ls.profile(dense, TEXTS, unit="word")
    assert words.embeddings(3).shape[1] == 32 and words.record.pool == "mean"
    states = ls.induce_states(dense, TEXTS, states=8, epochs=1, layer="last")
    assert sum(states.summary()["tokens"].values()) == sum(len(x[0]) - 2 for x in tokens(dense))
    assert states.record.cut == words.record.cut and states.record.cut.items


def test_a_module_that_we_lack_is_named(tiny, tmp_path):
    folder = write(tiny("bert"), tmp_path / "odd", {"pooling_mode": "cls"}, ["Whitening"])
    with pytest.raises(ls.InputError, match=r"Whitening.*--pool"):
        ls.profile(folder, TEXTS)
