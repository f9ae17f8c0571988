"""Running models: beside plain batches and the best matrix product, and in bfloat16."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import torch
import transformers

import layerscope as ls
from benchmarks.products import best_rate, share_in_products
from benchmarks.timing import command, data, main, medians, race, seconds
from layerscope.models.extraction import pooled_layers
from layerscope.models.identity import identify
from layerscope.models.loading import load
from layerscope.options import ModelOptions
from layerscope.pipelines.inputs.check import checked
from layerscope.startup import reuse_memory

_REFERENCES = {"esm2-8m": "scope-remote.fa", "bert-base-uncased": "sst2-dev.csv"}


def _speed(name: str, size: int) -> None:
    dataset = checked(data(f"reference/{_REFERENCES[name]}"), limit=size)
    spec = identify(name, ModelOptions(device="cpu"))
    model = load(spec, dataset.kind)
    tokenizer = transformers.AutoTokenizer.from_pretrained(spec.source)

    @torch.no_grad()
    def plain() -> None:
        for start in range(0, size, 32):
            batch = tokenizer(dataset.items[start : start + 32], padding=True, return_tensors="pt")
            mask = batch["attention_mask"][..., None]
            for layer in model.stack.module(**batch, output_hidden_states=True).hidden_states:
                (layer * mask).sum(1) / mask.sum(1)

    def pooled() -> None:
        pooled_layers(model, model.encoder.encode(dataset.items), "norm", "mean")

    ours, best = medians(partial(seconds, pooled), best_rate)
    theirs = seconds(plain)
    tokens = sum(item.length for item in model.encoder.encode(dataset.items))
    weights = sum(p.numel() for block in model.stack.blocks for p in block.parameters())
    useful, share = 2 * weights * tokens / ours, share_in_products(pooled)
    print(
        f"{name}: {tokens / ours:,.0f} tokens/s; plain {tokens / theirs:,.0f}; "
        f"{theirs / ours:.1f}x; {useful / 1e9:.0f} GFLOP/s, {useful / best:.0%} of the best product"
    )
    print(f"  On one thread, products take {share:.0%} of the time")


def speed() -> None:
    _speed("esm2-8m", 128)
    _speed("bert-base-uncased", 192)


def bfloat16() -> None:
    for name, file in _REFERENCES.items():
        with tempfile.TemporaryDirectory() as workspace:
            full, half = (
                ls.profile(name, data(f"reference/{file}"), dtype=dtype, workspace=workspace)
                for dtype in ("fp32", "bf16")
            )
            gain = full.record.timings["embed"] / half.record.timings["embed"]
            of_id = (half.curves["id"] / full.curves["id"] - 1).abs().max()
            of_overlap = (half.curves - full.curves).filter(like="overlap").abs().max(axis=None)
        print(f"{name} in bf16: {gain:.1f}x; ID within {of_id:.1%}, overlaps {of_overlap:.4f}")


def commands() -> None:
    with tempfile.TemporaryDirectory() as workspace:
        words = ("profile", "minilm", data("reference/sst2-dev.csv"))
        profile = partial(command, *words, workspace=Path(workspace))
        first, other = profile().seconds, profile("-k", 7).seconds
        usage = partial(subprocess.check_output, [sys.executable, "-m", "layerscope", "--help"])
        repeat, helped = race(profile, usage)
    print(f"First {first:.1f} s; other k {other:.1f} s; repeat {repeat:.2f} s; help {helped:.2f} s")


if __name__ == "__main__":
    reuse_memory()  # as the commands do
    main(speed, bfloat16, commands)
