"""What a real training run leaves behind, through the real command."""

import numpy as np
import peft
import pytest
import torch
import transformers as t

import layerscope as ls
from tests.support import corpus
from tests.support.tiny_models import build

TEXTS = corpus.sentences(40)


def train(model, tokenizer, folder, steps):
    """As most scripts do, it saves the tokenizer once, beside the checkpoints."""
    ids = [tokenizer(text).input_ids[:4] for text in TEXTS]
    settings = t.TrainingArguments(
        str(folder), max_steps=steps, save_steps=4, learning_rate=0.01, use_cpu=True
    )
    examples = [{"input_ids": each, "labels": each} for each in ids]
    t.Trainer(model, settings, train_dataset=examples).train()
    tokenizer.save_pretrained(folder)


@torch.no_grad()
def plain(model, tokenizer):
    passes = (model(**tokenizer(x, return_tensors="pt"), output_hidden_states=True) for x in TEXTS)
    return np.stack([out.hidden_states[-1][0].mean(0) for out in passes])


@pytest.fixture
def texts(tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    return tmp_path / "texts.txt"


def test_a_pattern_of_checkpoints_is_a_series_in_the_order_of_the_steps(cli, texts, tmp_path):
    model, tokenizer = build("gpt2", tmp_path / "start")
    train(model, tokenizer, tmp_path / "out", 12)
    assert not list(tmp_path.glob("out/checkpoint-*/token*"))
    told = cli("profile", tmp_path / "out/checkpoint-*", texts, "--json").json
    folders = [str(tmp_path / f"out/checkpoint-{step}") for step in (4, 8, 12)]
    assert [run["varied"]["model"] for run in told["runs"]] == folders
    for folder, run in zip(folders, ls.load(told["series"]).runs, strict=True):
        saved = t.AutoModel.from_pretrained(folder)
        np.testing.assert_allclose(run.embeddings(3), plain(saved, tokenizer), atol=1e-5)
        assert any("parent folder" in note for note in run.record.notes)


@pytest.mark.filterwarnings("ignore::UserWarning")  # PEFT's, on how it saves
def test_a_trained_adapter_gives_what_peft_gives(cli, texts, tmp_path):
    _, tokenizer = build("llama", tmp_path / "base")
    settings = {"target_modules": "all-linear", "modules_to_save": ["norm", "lm_head"]}
    base = t.AutoModelForCausalLM.from_pretrained(tmp_path / "base")
    before = plain(base, tokenizer)
    model = peft.get_peft_model(base, peft.LoraConfig(task_type="CAUSAL_LM", r=4, **settings))
    train(model, tokenizer, tmp_path / "out", 4)
    run = ls.load(cli("profile", tmp_path / "out/checkpoint-4", texts, "--json").json["run"])
    after = plain(model.eval(), tokenizer)
    np.testing.assert_allclose(run.embeddings(3), after, atol=1e-5)
    assert np.abs(after - before).max() > 0.01
