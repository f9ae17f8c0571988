"""Spherical k-means: where training starts, and the baseline that it has to beat."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from layerscope import progress
from layerscope.induction.corpus import Corpus
from layerscope.tensors import linear

_ROUNDS = 10


def draw(
    corpus: Corpus,
    wanted: np.ndarray,
    count: int,
    random: np.random.Generator,
    weights: np.ndarray | None = None,
) -> Tensor:
    """Up to `count` distinct vectors of tokens among wanted [tokens], drawn by weights [tokens]."""
    tokens = random.permutation(np.flatnonzero(wanted))
    if weights is not None:  # a race of exponential clocks draws without replacement
        tokens = tokens[np.argsort(random.exponential(1 / weights[tokens]))]
    vectors = corpus.gather(tokens[: 8 * count])
    first: dict[bytes, int] = {}
    for row, vector in enumerate(vectors.cpu().numpy()):
        first.setdefault(vector.round(4).tobytes(), row)
    return vectors[list(first.values())[:count]]


def seeds(
    corpus: Corpus, wanted: np.ndarray, count: int, seed: int, weights: np.ndarray | None = None
) -> Tensor:
    random = np.random.default_rng(seed)
    drawn = draw(corpus, wanted, count, random, weights)
    # With fewer distinct vectors than centres, the rest point anywhere and stay unused.
    spare = torch.from_numpy(random.standard_normal((count - len(drawn), drawn.shape[1]), "f4"))
    return functional.normalize(torch.cat([drawn, spare.to(drawn.device)]), dim=1)


def kmeans(
    corpus: Corpus,
    wanted: np.ndarray,
    count: int,
    seed: int,
    weights: np.ndarray | None = None,
    rounds: int = _ROUNDS,
) -> Tensor:
    """Unit centres [count, D] for the unit vectors of the wanted tokens."""
    centres = seeds(corpus, wanted, count, seed, weights)
    for _ in progress.track(range(rounds), "k-means"):
        sums = torch.zeros_like(centres)
        for _, vectors in corpus.blocks(wanted, weights):
            sums.index_add_(0, linear(vectors, centres).argmax(1), vectors)
        centres = torch.where(sums.any(1, keepdim=True), functional.normalize(sums, dim=1), centres)
    return centres


def renumbered(centres: Tensor, corpus: Corpus, wanted: np.ndarray, before: np.ndarray) -> Tensor:
    """The centres in the order that lets most wanted tokens keep their number before [tokens]."""
    shared = np.zeros((len(centres), len(centres)))
    for tokens, vectors in corpus.blocks(wanted):
        np.add.at(shared, (before[tokens], linear(vectors, centres).argmax(1).cpu().numpy()), 1)
    return centres[linear_sum_assignment(shared, maximize=True)[1].tolist()]
