"""Each stage of the engine on generated data and random weights. Nothing is downloaded."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
import transformers
from torch.nn import functional

import layerscope as ls
from layerscope.geometry.neighbours import Space
from layerscope.induction.decoder import Decoder
from layerscope.induction.inference import lattice
from layerscope.induction.recipe import Recipe
from layerscope.induction.viterbi import Viterbi
from layerscope.tensors import full_precision, generator, seeded
from tests.support import corpus, tiny_models

_ROUNDING = 1e-3  # float32 sums in another order; TF32 or a wrong formula lies well above it
_TF32 = 2e-5  # between float32's rounding and TF32's, for a few products
_HALF_PRECISION = 0.05
_NEAR_TIES = 2e-3  # share of choices that rounding may turn
_DATA = {"bert": "text.csv", "gpt2": "text.csv", "llama": "text.csv", "esm2": "p.fa", "vit": "png"}


@dataclass(frozen=True)
class Bench:
    folder: Path
    scale: float  # of every size; 1 is the real check

    def size(self, full: int, least: int) -> int:
        return max(least, round(full * self.scale))

    @property
    def width(self) -> int:
        return 16 * self.size(32, 2)

    def prepare(self) -> None:
        corpus.write_csv(self.folder / "text.csv", self.size(400, 30))
        corpus.write_conllu(self.folder / "text.conllu", self.size(1500, 60))
        corpus.write_fasta(self.folder / "p.fa", self.size(200, 30))
        corpus.write_images(self.folder / "png", self.size(120, 12))
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        blocks = self.size(6, 2)
        usual = {"hidden_size": self.width, "num_hidden_layers": blocks}
        for family in _DATA:
            sizes = usual | {"intermediate_size": 4 * self.width}
            sizes = {"n_embd": self.width, "n_layer": blocks} if family == "gpt2" else sizes
            tiny_models.build(family, self.folder / family, **sizes)

    def afresh(self, device: str) -> dict[str, Any]:
        """Options under which nothing is found in a cache."""
        return {"device": device, "workspace": mkdtemp(dir=self.folder)}

    def cloud(self, *shape: int) -> torch.Tensor:
        """[..., width] on a curved surface of 12 dimensions."""
        draw = partial(torch.randn, generator=torch.Generator().manual_seed(0))
        return (draw(*shape, 12) @ draw(12, self.width) / 4).tanh()


Values = dict[str, Any]  # by what they are; integers are compared by the share that differs
SECONDS = "seconds"  # among the values, where a stage is only a part of the call that runs it


class Stage(NamedTuple):
    work: Callable[[Bench, str], Values]
    tolerance: float


def extraction(family: str, dtype: str, bench: Bench, device: str) -> Values:
    model, data = str(bench.folder / family), bench.folder / _DATA[family]
    run = ls.profile(model, data, dtype=dtype, **bench.afresh(device))
    return {"": run.embeddings(bench.size(6, 2)), SECONDS: run.record.timings["embed"]}


def search(backend: str, bench: Bench, device: str) -> Values:
    space = Space.of(bench.cloud(bench.size(20_000, 1200)), torch.device(device), backend)
    found = space.search(30)
    return {"neighbours": found.index, "distances": found.distance.cpu()}


def measures(bench: Bench, device: str) -> Values:
    first = bench.cloud(bench.size(4000, 240))
    layers = torch.stack([first, (2 * first).sin() + 0.5, (5 * first).sin()]).numpy()
    items = pd.DataFrame({"label": np.where(first[:, 0] > 0, "up", "down"), "size": first[:, 1]})
    run = ls.import_arrays(layers, items, label="label", **bench.afresh(device))
    columns = run.curves.drop(columns=["layer", "depth"]).select_dtypes("number")
    return dict(columns.astype(float).items()) | {"cka": run.table("cka")["cka"]}


def _chains(bench: Bench, device: str) -> tuple[torch.Tensor, ...]:
    """States [N, D], vectors [B, T, D], and which of them are real [B, T]."""
    batch, count = bench.size(256, 8), bench.size(2000, 60)
    points = functional.normalize(bench.cloud(count + batch * 32), dim=1).to(device)
    real = torch.arange(32) < 32 - torch.arange(batch)[:, None] % 20
    return points[:count], points[count:].view(batch, 32, -1), real.to(device)


def crf(bench: Bench, device: str) -> Values:
    states, vectors, real = _chains(bench, device)
    states.requires_grad_()
    with full_precision():
        chain = lattice(states, vectors, real, Recipe(), generator(0, states.device)).chain
        partition, entropy = chain.partition(), chain.entropy()
        (gradient,) = torch.autograd.grad((partition + entropy).sum(), states)
    found = {"partition": partition, "entropy": entropy, "gradient": gradient}
    return {name: value.detach().cpu() for name, value in found.items()}


def decoder(bench: Bench, device: str) -> Values:
    """cuDNN's LSTM is the one product with a TF32 setting of its own."""
    states, _, real = _chains(bench, device)
    index = (torch.arange(real.numel(), device=device) % len(states)).view(*real.shape, 1)
    with seeded(0):
        model = Decoder(bench.width, len(states), len(states), Recipe().hidden, 16.0)
    with full_precision():
        words, prior = model.to(device)(states, index, torch.ones_like(index), index[..., 0])
        (gradient,) = torch.autograd.grad((words + prior).sum(), next(model.lstm.parameters()))
    return {"gradient": gradient.cpu()}


def training(bench: Bench, device: str) -> Values:
    """The devices draw other random numbers, so only what training reaches can agree."""
    model, data = str(bench.folder / "bert"), bench.folder / "text.conllu"
    sized = {"states": bench.size(80, 12), **bench.afresh(device)}
    chain = ls.induce_states(model, data, layer="1,2", epochs=2, **sized)
    first, chained = (run.summary()["grounding"]["upos"]["accuracy"] for run in chain.runs)
    seconds = sum(run.record.timings["train"] for run in chain.runs)
    return {"accuracy": first, "chained": chained, SECONDS: seconds}


def swap(bench: Bench, device: str) -> Values:
    """Both devices swap in a copy of one run."""
    trained, here = bench.folder / "trained", bench.afresh(device)
    model, data = str(bench.folder / "gpt2"), bench.folder / "text.conllu"
    small: dict[str, Any] = {"layer": 1, "states": 12, "epochs": 1, "limit": 60}
    run = ls.induce_states(model, data, device=device, workspace=trained, **small)
    shutil.copytree(trained, here["workspace"], dirs_exist_ok=True)
    start = time.perf_counter()
    table = ls.swap(run.id, corpus.sentences(1)[0], at=2, to="none", **here)
    likeliest = {way: table[way].nlargest(5).to_numpy() for way in ("before", "after", "control")}
    return likeliest | {SECONDS: time.perf_counter() - start}


def viterbi(bench: Bench, device: str) -> Values:
    states, vectors, real = _chains(bench, device)
    with full_precision():
        paths = Viterbi(states, 20, 1, synchronous=states.is_cpu)(vectors, real)
    return {"": paths[real].cpu()}


STAGES = {
    **{f"extraction {each}": Stage(partial(extraction, each, "fp32"), _ROUNDING) for each in _DATA},
    "extraction llama in bf16": Stage(partial(extraction, "llama", "bf16"), _HALF_PRECISION),
    "search by torch": Stage(partial(search, "torch"), _NEAR_TIES),
    "search by faiss": Stage(partial(search, "faiss"), _NEAR_TIES),
    "measures": Stage(measures, 0.01),
    "CRF": Stage(crf, _NEAR_TIES),
    "decoder": Stage(decoder, _TF32),
    "training": Stage(training, 0.05),
    "swap": Stage(swap, _ROUNDING),
    "Viterbi": Stage(viterbi, _NEAR_TIES),
}
