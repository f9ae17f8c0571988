import argparse
import re

import numpy as np
import pytest
import torch
from esm import ESM2, Alphabet, ProteinBertModel

import layerscope as ls
from layerscope.models.continuation import swapped
from layerscope.models.extraction import token_vectors
from layerscope.models.identity import identify
from layerscope.models.loading import load
from layerscope.options import ModelOptions
from tests.support import corpus
from tests.support.tiny_models import build

RENAMED = {
    r"embeddings.word_embeddings": "embed_tokens",
    r"embeddings.position_embeddings": "embed_positions",
    r"embeddings.layer_norm": "emb_layer_norm_before",
    r"encoder.layer\b": "layers",
    r"encoder.emb_": "emb_",
    r"attention.self.(.)(uery|ey|alue)": r"self_attn.\1_proj",
    r"attention.output.dense": "self_attn.out_proj",
    r"attention.LayerNorm": "self_attn_layer_norm",
    r"intermediate.dense": "fc1",
    r"output.dense": "fc2",
    r"LayerNorm": "final_layer_norm",
}


def checkpoint(family, theirs):
    """The weights of a transformers model, as fair-esm publishes them."""
    alphabet = Alphabet.from_architecture("ESM-1b")
    sizes = {"layers": 3, "embed_dim": 32, "attention_heads": 4, "ffn_embed_dim": 128}
    common = {"token_dropout": True, "max_positions": 64, "arch": "roberta_large"}
    args = argparse.Namespace(**{f"encoder_{k}": v for k, v in sizes.items()}, **common)
    if family == "esm2":
        model, data = ESM2(3, 32, 4, alphabet), {"cfg": {"model": args}}
    else:
        plain = argparse.Namespace(**sizes, **common, emb_layer_norm_before=True)
        model, data = ProteinBertModel(plain, alphabet), {"args": args}
    weights = model.state_dict()
    for name, value in theirs.esm.named_parameters():
        for pattern, new in RENAMED.items():
            name = re.sub(pattern, new, name)
        if name in weights:
            weights[name].copy_(value.detach())
    kept = {k: v for k, v in weights.items() if "contact_head" not in k}
    return data | {"model": {f"encoder.sentence_encoder.{k}": v for k, v in kept.items()}}


@pytest.mark.parametrize("family", ["esm2", "esm1b"])
@pytest.mark.parametrize("tap", ["norm", "output"])
def test_a_checkpoint_gives_the_vectors_of_transformers(family, tap, tmp_path):
    model, _ = build(family, tmp_path / "folder", intermediate_size=128, layer_norm_eps=1e-5)
    torch.save(checkpoint(family, model), tmp_path / "weights.pt")
    sources = (tmp_path / "weights.pt", tmp_path / "folder")
    ours, theirs = (ls.profile(s, corpus.proteins(24), tap=tap) for s in sources)
    for layer in range(4):
        np.testing.assert_allclose(ours.embeddings(layer), theirs.embeddings(layer), atol=2e-5)


@pytest.mark.parametrize(("family", "length"), [("esm2", 1000), ("esm1b", 60)])
@pytest.mark.parametrize("dtype", ["bf16", "fp16"])
def test_half_precision_keeps_every_position(family, length, dtype, tmp_path):
    model, _ = build(family, tmp_path / "folder", intermediate_size=128)
    torch.save(checkpoint(family, model), tmp_path / "weights.pt")
    found = []
    for precision in ("fp32", dtype):
        loaded = load(identify(tmp_path / "weights.pt", ModelOptions(dtype=precision)), "protein")
        found += [token_vectors(loaded, loaded.encoder.encode(["MKTAY" * (length // 5)]), 3)]
    np.testing.assert_allclose(*found, atol=0.15)
    if family == "esm2":
        rotary = loaded.stack.blocks[0].self_attn.rot_emb
        assert len(rotary._cos_cached[0].unique(dim=0)) == 1002


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    torch.save({"model": Touch()}, tmp_path / "odd.pt")
    with pytest.raises(ls.InputError, match=r"odd\.pt.*pickl"):
        ls.profile(tmp_path / "odd.pt", corpus.proteins(24))
    assert not (tmp_path / "touched").exists()


@torch.no_grad()
def test_its_head_fills_a_mask_from_a_changed_layer(tmp_path):
    theirs, _ = build("esm2", tmp_path / "folder", intermediate_size=128)
    torch.save(checkpoint("esm2", theirs), tmp_path / "weights.pt")
    model = load(identify(tmp_path / "weights.pt", ModelOptions()), "protein", head=True)
    item = model.tokens.encode_masked("MKT[MASK]AY", [(3, 9)])
    batch = model.tokens.collate([item, item])
    clean = model.stack.module.model(batch.inputs["input_ids"])["logits"][0, 4].softmax(0)
    for layer in (1, 3):
        own = token_vectors(model, [item], layer)[3]
        same, moved = swapped(model, batch, layer, [4, 4], np.stack([own, -own]), [4, 4])
        assert torch.allclose(same, clean, atol=1e-5) and not torch.allclose(moved, clean)
