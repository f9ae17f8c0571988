"""Folders as training leaves them: without a tokenizer, or with only an adapter."""

import json
import shutil

import numpy as np
import peft
import pytest
import torch
import transformers as t
from safetensors.torch import load_file, save_file

import layerscope as ls
from layerscope.models import loading
from layerscope.models.encoders import position_table
from layerscope.models.extraction import pooled_layers
from layerscope.models.identity import identify
from layerscope.options import ModelOptions

TEXT = "the fox hides"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # peft's, as it trains and saves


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
    assert "parent folder" in model.notes[0]
    shutil.copytree(tiny("chat"), parent, dirs_exist_ok=True)
    assert identify(folder, ModelOptions()).key != key
    with pytest.raises(ls.InputError, match=r"\d+ tokens.*'checkpoint-10'"):
        load(folder)


def test_a_checkpoint_borrows_its_base_models_tokenizer(tiny, tmp_path):
    folder = bare(tiny("bert"), tmp_path / "checkpoint-10")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"_name_or_path": tiny("bert")}))
    model = load(folder)
    np.testing.assert_array_equal(vector(model), vector(load(tiny("bert"))))
    assert "base model" in model.notes[0]


def train(model, **settings):
    """A peft model whose adapter has moved away from where it began."""
    adapted = peft.get_peft_model(model, peft.LoraConfig(r=4, **settings)).eval()
    for weight in adapted.parameters():
        if weight.requires_grad:
            weight.data += 0.1 * torch.randn_like(weight)
    return adapted


@torch.no_grad()
def plain(model, tokenizer):
    out = model(**tokenizer(TEXT, return_tensors="pt"), output_hidden_states=True)
    return out.hidden_states[-1][0].mean(0)


CAUSAL = {"task_type": "CAUSAL_LM"}


@pytest.mark.parametrize(
    ("family", "kind", "settings"),
    [
        ("opt", "ForCausalLM", CAUSAL),  # all its weights are named decoder.*
        ("gpt2", "ForCausalLM", CAUSAL | {"target_modules": ["c_attn", "lm_head"]}),  # a tied head
        ("gpt2", "ForCausalLM", CAUSAL | {"modules_to_save": ["lm_head"]}),
        ("gpt2", "ForCausalLM", {"target_modules": ["c_attn", "wpe"], "use_rslora": True}),
        ("gpt2", "ForSequenceClassification", {"task_type": "SEQ_CLS"}),
        ("llama", "ForCausalLM", CAUSAL | {"use_dora": True, "modules_to_save": ["norm"]}),
        ("llama", "", {"task_type": "FEATURE_EXTRACTION", "rank_pattern": {"v_proj": 2}}),
    ],
)
def test_an_adapter_gives_what_peft_gives(tiny, tmp_path, family, kind, settings):
    tokenizer = t.AutoTokenizer.from_pretrained(tiny(family))
    base = getattr(t, f"AutoModel{kind}").from_pretrained(tiny(family), num_labels=5)
    before, adapted = plain(base, tokenizer), train(base, **settings)
    adapted.save_pretrained(tmp_path / "lora")
    after, model = plain(adapted, tokenizer), load(tmp_path / "lora")
    assert not np.allclose(after, before, atol=1e-3)
    np.testing.assert_allclose(vector(model), after, atol=1e-5)
    np.testing.assert_allclose(vector(load((adapted, tokenizer))), after, atol=1e-5)
    assert "adapter" in model.notes[0] and "tiny-" not in " ".join(model.notes)
    if family == "gpt2":
        positions = adapted.get_base_model().transformer.wpe(torch.arange(64))
        torch.testing.assert_close(position_table(model.stack.module), positions)


def test_an_adapter_beside_whole_weights_is_applied_once_and_the_note_says_so(tiny, tmp_path):
    folder = shutil.copytree(tiny("llama"), tmp_path / "both")
    adapted = train(t.AutoModelForCausalLM.from_pretrained(folder), **CAUSAL)
    adapted.save_pretrained(folder)
    model = load(folder)
    after = plain(adapted, t.AutoTokenizer.from_pretrained(folder))
    np.testing.assert_allclose(vector(model), after, atol=1e-5)
    assert "adapter" in model.notes[0] and "not" not in model.notes[0].split()


def test_an_opt_checkpoint_that_lacks_a_block_is_refused(tiny, tmp_path):
    file = shutil.copytree(tiny("opt"), tmp_path / "partial") / "model.safetensors"
    save_file({k: v.clone() for k, v in load_file(file).items() if "layers.1." not in k}, file)
    with pytest.raises(ls.InputError, match=r"decoder\.layers\.1"):
        load(file.parent)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"base_model_name_or_path": "/gone/base"}, "base_model_name_or_path"),
        ({"r": 2}, "c_attn"),  # other shapes
        ({"layers_to_transform": [0]}, r"h\.1"),  # weights to spare
        ({"target_modules": ["c_attn", "c_fc"]}, "c_fc"),  # weights lacking
    ],
)
def test_an_adapter_that_does_not_fit_is_refused(tiny, tmp_path, change, said):
    base = t.AutoModelForCausalLM.from_pretrained(tiny("gpt2"))
    train(base, **CAUSAL).save_pretrained(tmp_path)
    file = tmp_path / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(ls.InputError, match=said):
        load(tmp_path)


def test_a_prompt_adapter_is_refused(tiny, tmp_path):
    settings = peft.PromptTuningConfig(num_virtual_tokens=2, **CAUSAL)
    base = t.AutoModelForCausalLM.from_pretrained(tiny("gpt2"))
    peft.get_peft_model(base, settings).save_pretrained(tmp_path)
    with pytest.raises(ls.InputError, match="layerscope import"):
        load(tmp_path)
