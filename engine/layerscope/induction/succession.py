"""Starts one layer's states from those of the layer before, and lets some of them split.

Spherical k-means maximises the sum over states of |S|, where S sums a state's unit vectors. So a
split gains |S1| + |S2| - |S1 + S2|, and a merge loses the same. One epoch of training never
splits a state, so the best splits are paid for with the cheapest merges.

Training moves a state away from the mean of its tokens, to where it tells their words apart.
The means alone would lose that at every layer, so the states inherit most of that offset.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from layerscope.induction.corpus import Corpus
from layerscope.induction.kmeans import seeds
from layerscope.tensors import linear

_ROUNDS = 5  # of 2-means within each state
_MOVED = 0.1  # the most tokens that splits give a new state, so that states stay recognisable
_INHERITED = 0.7  # of a state's offset; the new layer's axes are not quite the old ones


class Predecessor(NamedTuple):
    corpus: Corpus  # the layer before, as its states see it
    states: Tensor  # [count, its width]
    assigned: np.ndarray  # [tokens]


def succeeding(
    corpus: Corpus, wanted: np.ndarray, before: Predecessor, weights: np.ndarray, seed: int
) -> Tensor:
    """Unit states [count, D], from the wanted tokens and their weights, both [tokens]."""
    count = len(before.states)
    halves, sizes = _halves(corpus, wanted, before.assigned, weights, count, seed)
    offsets = _offsets(before, wanted, weights, corpus.width)
    sums = halves.sum(1)
    gains = (halves.norm(dim=2).sum(1) - sums.norm(dim=1)).tolist()
    merges, used, room = _merges(sums), set[int](), _MOVED * wanted.sum()
    for state in np.argsort(gains)[::-1].tolist():
        side = int(sizes[state].argmin())
        if state in used or not 0 < sizes[state, side] <= room:
            continue
        used.add(state)
        cost, freed, host = next((m for m in merges if used.isdisjoint(m[1:])), (np.inf, 0, 0))
        if cost >= gains[state]:
            break
        used |= {freed, host}
        room -= sizes[state, side]
        sums[host] += sums[freed]
        sums[freed], sums[state] = halves[state, side], halves[state, 1 - side]
        offsets[freed] = offsets[state]
    empty = ~sums.any(1)
    if empty.any():
        sums[empty] = seeds(corpus, wanted, int(empty.sum()), seed)
    return functional.normalize(functional.normalize(sums, dim=1) + _INHERITED * offsets, dim=1)


def _offsets(before: Predecessor, wanted: np.ndarray, weights: np.ndarray, width: int) -> Tensor:
    """From the mean of each state's tokens to the state [count, width]; zero if it has none."""
    if before.corpus.width != width:
        return before.states.new_zeros(len(before.states), width)
    sums = before.corpus.sums(wanted, before.assigned, len(before.states), weights)
    return (before.states - functional.normalize(sums, dim=1)) * sums.any(1, keepdim=True)


def _halves(
    corpus: Corpus,
    wanted: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
    count: int,
    seed: int,
) -> tuple[Tensor, np.ndarray]:
    """Each state cut in two: the weighted sums [count, 2, D], and their tokens [count, 2]."""
    centres = functional.normalize(corpus.sums(wanted, states, count), dim=1)
    cuts = torch.from_numpy(np.random.default_rng(seed).standard_normal(centres.shape, "f4"))
    cuts = cuts.to(centres)
    cuts -= (cuts * centres).sum(1, keepdim=True) * centres  # so that each passes through its state
    for _ in range(_ROUNDS):
        sums, sizes = centres.new_zeros(2 * count, corpus.width), np.zeros(2 * count, int)
        for tokens, vectors in corpus.blocks(wanted):
            own = torch.from_numpy(states[tokens]).to(corpus.device).long()
            half = 2 * own + ((vectors * cuts[own]).sum(1) > 0)
            sums.index_add_(0, half, vectors * torch.from_numpy(weights[tokens, None]).to(vectors))
            sizes += np.bincount(half.cpu().numpy(), minlength=2 * count)
        halves = sums.view(count, 2, -1)
        cuts = functional.normalize(halves, dim=2).diff(dim=1)[:, 0]
    return halves, sizes.reshape(count, 2)


def _merges(sums: Tensor) -> Iterator[tuple[float, int, int]]:
    """Cheapest first: the loss, a state that would be freed, and the larger one that it joins."""
    lengths = sums.norm(dim=1)
    joined = (lengths[:, None] ** 2 + lengths**2 + 2 * linear(sums, sums)).clamp_min(0).sqrt()
    losses = (lengths[:, None] + lengths - joined).masked_fill(
        lengths[:, None] >= lengths, torch.inf
    )
    loss, hosts = losses.min(1)
    hosts = torch.where(lengths > 0, hosts, torch.arange(len(sums), device=sums.device))  # empty
    return iter(sorted(zip(loss.tolist(), range(len(sums)), hosts.tolist(), strict=True)))
