"""Training states: beside the exact CRF, and beside a busy process."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from benchmarks.timing import main, medians, points, seconds
from layerscope.induction.corpus import Corpus
from layerscope.induction.recipe import RECIPES, Recipe
from layerscope.induction.training import Trainer

_DEFAULT = RECIPES["balanced"]


def _rate(sentences: int, recipe: Recipe) -> float:
    """Tokens a second, on random vectors of BERT's width, with 2,000 states."""
    random, lengths = np.random.default_rng(0), np.full(sentences + 1, 20)
    vectors, rows = points(int(lengths.sum())), np.arange(len(lengths))
    corpus = Corpus(lengths, [rows], lambda _: vectors, torch.device("cpu"), torch.zeros(768))
    pieces = random.integers(0, 3000, len(vectors))
    start = functional.normalize(torch.from_numpy(points(2000)), dim=1)
    trainer = Trainer(corpus, pieces, rows > 0, start, replace(recipe, epochs=1), 0)
    return 20 * sentences / seconds(lambda: trainer.train(1))


def speed() -> None:
    exact = replace(_DEFAULT, candidates=2000, batch_tokens=20)  # over 16 MB a token
    ours, theirs = medians(lambda: _rate(900, _DEFAULT), lambda: _rate(1, exact))
    print(f"Training: {ours:,.0f} tokens/s; exact CRF {theirs:,.1f}; {ours / theirs:.0f}x")


def crowded() -> None:
    def beside() -> float:
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                return _rate(600, _DEFAULT)
            finally:
                busy.kill()

    alone, shared = medians(lambda: _rate(600, _DEFAULT), beside)
    print(f"Beside a busy process: {shared:,.0f} tokens/s, {alone / shared:.1f} times slower")


if __name__ == "__main__":
    main(speed, crowded)
