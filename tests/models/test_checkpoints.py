"""Folders as training leaves them: without a tokenizer, or with only an adapter."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

import layerscope as ls
from layerscope.models import loading
from layerscope.models.extraction import pooled_layers
from layerscope.models.identity import identify
from layerscope.options import ModelOptions
from tests.support.tiny_models import build

TEXT = "the fox hides"


def load(folder):
    return loading.load(identify(folder, ModelOptions()), "text")


def vector(model):
    return pooled_layers(model, model.encoder.encode([TEXT]), "norm", "mean")[-1][0]


def bare(source, folder):
    return shutil.copytree(source, folder, ignore=shutil.ignore_patterns("token*"))


def test_a_checkpoint_borrows_its_parents_tokenizer(tiny, tmp_path):
    parent = shutil.copytree(tiny("gpt2"), tmp_path / "out")
    folder = bare(tiny("gpt2"), parent / "checkpoint-10")
    model, key = load(folder), identify(folder, ModelOptions()).key
    np.testing.assert_array_equal(vector(model), vector(load(tiny("gpt2"))))
    assert model.notes == [
        "The checkpoint has no tokenizer or image processor: used its parent folder's."
    ]
    shutil.copytree(tiny("chat"), parent, dirs_exist_ok=True)
    assert identify(folder, ModelOptions()).key != key
    with pytest.raises(ls.InputError, match=r"has \d+ tokens, and model 'checkpoint-10' knows"):
        load(folder)


def test_a_checkpoint_borrows_its_base_models_tokenizer(tiny, tmp_path):
    folder = bare(tiny("bert"), tmp_path / "checkpoint-10")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"_name_or_path": tiny("bert")}))
    model = load(folder)
    np.testing.assert_array_equal(vector(model), vector(load(tiny("bert"))))
    assert "used its base model's" in model.notes[0]


def write_adapter(folder, base, weights, **settings):
    folder.mkdir()
    named = {f"base_model.model.{name}": value for name, value in weights.items()}
    save_file(named, folder / "adapter_model.safetensors")
    plain = {"peft_type": "LORA", "base_model_name_or_path": str(base), "r": 4, "lora_alpha": 8}
    (folder / "adapter_config.json").write_text(json.dumps(plain | settings))
    return folder


@pytest.mark.parametrize(
    ("family", "layer", "outputs", "settings", "scale"),
    [
        ("llama", "model.layers.1.self_attn.v_proj", 32, {}, 2),
        ("llama", "model.layers.1.mlp.up_proj", 48, {"use_rslora": True}, 4),
        ("gpt2", "transformer.h.0.attn.c_proj", 32, {"alpha_pattern": {"c_proj": 2}}, 0.5),
    ],
)
@torch.no_grad()
def test_an_adapter_gives_what_its_side_branch_gives(
    family, layer, outputs, settings, scale, tmp_path
):
    whole, tokenizer = build(family, tmp_path / "base")
    a, b = 0.1 * torch.randn(4, 32), 0.1 * torch.randn(outputs, 4)
    weights = {f"{layer}.lora_A.weight": a, f"{layer}.lora_B.weight": b, "score.weight": a.clone()}
    model = load(write_adapter(tmp_path / "lora", tmp_path / "base", weights, **settings))
    whole.get_submodule(layer).register_forward_hook(lambda _, x, y: y + scale * x[0] @ a.T @ b.T)
    plain = whole.base_model(**tokenizer(TEXT, return_tensors="pt")).last_hidden_state[0].mean(0)
    np.testing.assert_allclose(vector(model), plain, atol=1e-5)
    assert not np.allclose(vector(load(tmp_path / "base")), plain, atol=1e-3)
    assert model.notes[0] == "Merged the LoRA adapter into its base model, base."


@pytest.mark.parametrize(
    ("layer", "settings", "said"),
    [
        ("h.0.attn.c_proj", {"use_dora": True}, "it sets 'use_dora'"),
        ("h.0.attn.c_proj", {"peft_type": "IA3"}, "of type IA3"),
        ("h.0.attn.c_proj", {"init_lora_weights": "pissa"}, "pissa, changed the base"),
        ("h.0.attn.c_proj", {"base_model_name_or_path": "/gone/base"}, "base model cannot be used"),
        ("h.0.attn.c_attn", {}, "another shape"),
        ("h.7.attn.c_proj", {}, "has no 'h.7.attn.c_proj.weight'"),
    ],
)
def test_an_adapter_that_cannot_be_merged_is_refused_by_name(tiny, tmp_path, layer, settings, said):
    weights = {
        f"{layer}.lora_A.weight": torch.ones(4, 32),
        f"{layer}.lora_B.weight": torch.ones(32, 4),
    }
    with pytest.raises(ls.InputError, match=said):
        load(write_adapter(tmp_path / "lora", tiny("gpt2"), weights, **settings))
