"""Speed beside the peers, on the CPU. Arguments pick rows; the default is all."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.timing import medians, race, seconds
from layerscope import tensors
from layerscope.geometry import dimension
from layerscope.geometry.neighbours import Space
from layerscope.induction.corpus import Corpus
from layerscope.induction.recipe import Recipe
from layerscope.induction.training import Trainer
from layerscope.models.extraction import pooled_layers
from layerscope.models.identity import identify
from layerscope.models.loading import load
from layerscope.options import ModelOptions
from layerscope.pipelines.running.check import checked


def data(name: str) -> Path:
    return Path(os.environ["LAYERSCOPE_TEST_DATA"], "reference", name)


def product_rates() -> list[float]:
    """GFLOP/s of a float32 product at a shape of BERT's: torch's own, and ours."""
    x, weight = torch.randn(1024, 768), torch.randn(3072, 768)
    spans = race(lambda: x @ weight.T, lambda: tensors.linear(x, weight), rounds=31)
    return [2 * x.numel() * len(weight) / span / 1e9 for span in spans]


def points(size: int = 10_000, width: int = 768) -> np.ndarray:
    random = np.random.default_rng(0)
    curved = np.tanh(random.normal(size=(size, 24)) @ random.normal(size=(24, width)) / 4)
    return (curved + 0.05 * random.normal(size=curved.shape)).astype(np.float32)


def layer_geometry(x: torch.Tensor) -> dimension.Dimension:
    space = Space(x)
    return dimension.estimate(space, space.search(30))


def geometry() -> None:
    import faiss

    x = points()
    with tempfile.TemporaryDirectory() as scratch:
        np.save(file := Path(scratch, "x.npy"), x)
        peer = [
            os.environ["DADAPY_PYTHON"],
            str(Path(__file__).with_name("dadapy_peer.py")),
            str(file),
        ]
        # Some machines pin OpenBLAS to an old kernel, which would slow the peer unfairly.
        free = {
            name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS")
        }
        ours, theirs = medians(
            partial(seconds, lambda: layer_geometry(torch.from_numpy(x))),
            lambda: float(subprocess.check_output(peer, env=free)),
        )
    print(f"ID and 30 neighbours: {ours:.2f} s; DADApy {theirs:.2f} s; {theirs / ours:.1f}x")

    def by_faiss() -> None:
        index = faiss.IndexFlatL2(x.shape[1])
        index.add(x)
        index.search(x, 31)

    ours, theirs = race(lambda: Space(torch.from_numpy(x)).search(30), by_faiss, rounds=5)
    print(f"Search alone: {ours:.2f} s; faiss {theirs:.2f} s; {theirs / ours:.1f}x")


def _extraction(name: str, file: str, size: int) -> None:
    import transformers

    dataset, spec = checked(data(file), limit=size), identify(name, ModelOptions(device="cpu"))
    model, tokenizer = (
        load(spec, dataset.kind),
        transformers.AutoTokenizer.from_pretrained(spec.source),
    )

    @torch.no_grad()
    def plain() -> None:
        for start in range(0, size, 32):
            batch = tokenizer(dataset.items[start : start + 32], padding=True, return_tensors="pt")
            mask = batch["attention_mask"][..., None]
            for layer in model.stack.module(**batch, output_hidden_states=True).hidden_states:
                (layer * mask).sum(1) / mask.sum(1)

    ours, theirs = race(
        lambda: pooled_layers(model, model.encoder.encode(dataset.items), "norm", "mean"), plain
    )
    tokens = sum(item.length for item in model.encoder.encode(dataset.items))
    weights = sum(p.numel() for block in model.stack.blocks for p in block.parameters())
    useful, rates = 2 * weights * tokens / ours / 1e9, product_rates()
    print(
        f"Extraction, {name}: {tokens / ours:,.0f} tokens/s; plain {tokens / theirs:,.0f}; "
        f"{theirs / ours:.1f}x; {useful:.0f} GFLOP/s against products at {rates[0]:.0f} (torch) "
        f"and {rates[1]:.0f} (ours)"
    )


def extraction() -> None:
    _extraction("esm2-8m", "scope-remote.fa", 128)
    _extraction("bert-base-uncased", "sst2-dev.csv", 192)


def training_rate(sentences: int, recipe: Recipe, device: str = "cpu") -> float:
    """Tokens a second, on random vectors of BERT's width, with 2,000 states."""
    random, lengths = np.random.default_rng(0), np.full(sentences + 1, 20)
    vectors = points(int(lengths.sum()))
    on: Any = torch.device(device)
    corpus = Corpus(
        lengths, [np.arange(len(lengths))], lambda _: vectors, on, torch.zeros(768, device=on)
    )
    pieces = random.integers(0, 3000, len(vectors))
    start = torch.nn.functional.normalize(torch.from_numpy(points(2000)), dim=1)
    trainer = Trainer(
        corpus, pieces, np.arange(len(lengths)) > 0, start, replace(recipe, epochs=1), 0
    )
    return 20 * sentences / seconds(lambda: trainer.train(1))


def training() -> None:
    exact = Recipe(candidates=2000, batch_tokens=20)  # it holds 16 MB a token, several times over
    ours, theirs = medians(lambda: training_rate(900, Recipe()), lambda: training_rate(1, exact))
    rates = product_rates()
    print(
        f"Training: {ours:,.0f} tokens/s; exact CRF {theirs:,.1f}; {ours / theirs:.0f}x; per "
        f"GFLOP/s {ours / rates[0]:.0f} (torch's product) and {ours / rates[1]:.0f} (ours)"
    )


def commands() -> None:
    with tempfile.TemporaryDirectory() as workspace:

        def run(*words: object) -> None:
            line = [sys.executable, "-m", "layerscope", *map(str, words)]
            subprocess.run(line, check=True, capture_output=True)

        profile = partial(run, "profile", "minilm", data("sst2-dev.csv"), "--workspace", workspace)
        first, other = seconds(profile), seconds(partial(profile, "-k", 7))
        repeat, usage = race(profile, partial(run, "--help"))
    print(
        f"First {first:.1f} s; other k {other:.1f} s; repeat {repeat:.2f} s; --help {usage:.2f} s"
    )


def gpu() -> None:
    """Needs no download."""
    import transformers

    from layerscope.models.encoders import Batch
    from layerscope.models.stack import Stack

    if not torch.cuda.is_available():
        sys.exit("There is no CUDA device.")
    print(torch.cuda.get_device_name())
    for size in (10_000, 100_000):
        (span,) = race(partial(layer_geometry, torch.from_numpy(points(size)).cuda()))
        print(f"ID and 30 neighbours of {size:,} x 768: {span:.2f} s")
    ids = torch.randint(1000, 9000, (256, 128))
    batch = Batch({"input_ids": ids, "attention_mask": torch.ones_like(ids)}, ids > 0)
    for dtype in (torch.float32, torch.bfloat16):
        stack = Stack(transformers.BertModel(transformers.BertConfig()).to("cuda", dtype), batch)
        (span,) = race(partial(stack.visit, batch, "norm", lambda _, hidden: hidden.mean(1)))
        print(f"Random BERT-base in {dtype}: {ids.numel() / span:,.0f} tokens/s")
    print(f"Training: {medians(lambda: training_rate(3000, Recipe(), 'cuda'))[0]:,.0f} tokens/s")


if __name__ == "__main__":
    rows = {row.__name__: row for row in (geometry, extraction, training, commands, gpu)}
    for row in sys.argv[1:] or list(rows)[:-1]:
        rows[row]()
