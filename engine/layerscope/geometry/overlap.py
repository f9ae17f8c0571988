"""Neighbourhood overlap: the share of an item's k neighbours that two layers have in common,
or that carry the item's own label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from layerscope.geometry.neighbours import Neighbours, Points

_SIGMAS = 8  # of a resampled sum on each side of its mean, beyond which nothing lies
_NOTHING = 1e-18


class LabelOverlap(NamedTuple):
    queries: Tensor  # [Q] the items that could have a neighbour of their own label
    shares: Tensor  # [Q, K]: column k - 1 holds each query's share among k neighbours
    chance: float


def between_layers(a: Tensor, b: Tensor, ks: Sequence[int]) -> np.ndarray:
    """From two layers' neighbour indices [Q, K] to each query's share [len(ks), Q]."""
    bits = a.shape[1].bit_length()
    ranks = np.tile(np.arange(a.shape[1]), 2)
    # Sorted, a common neighbour stands twice in a row, the second time with its later rank.
    keys = np.sort(torch.cat([a, b], 1).cpu().numpy() << bits | ranks)
    query, place = np.nonzero((keys[:, 1:] ^ keys[:, :-1]) < 1 << bits)
    later = keys[query, place + 1] & (1 << bits) - 1
    counts = np.bincount(later * len(a) + query, minlength=a.numel()).reshape(-1, len(a))
    return counts.cumsum(0)[np.array(ks) - 1] / np.array(ks)[:, None]


def with_labels(
    points: Points, known: Neighbours, labels: Tensor, groups: Tensor | None = None
) -> LabelOverlap | None:
    """Labels [N] count from 0, with -1 for none. Items of one group [N] are not neighbours."""
    members = (labels >= 0).nonzero()[:, 0]
    if not len(asked := points.asked(members)):
        return None
    own, places = labels[members], torch.searchsorted(members, asked)
    group = members if groups is None else groups[members]
    relatives = (_sizes(own) - _sizes(own, group))[places]
    is_query = relatives > 0
    if not is_query.any():
        return None
    index = points.narrow(known, known.index.shape[1], members, groups).index[is_query]
    same = (labels[index] == labels[asked[is_query], None]) & (index >= 0)
    chance = (relatives / (len(members) - _sizes(group)[places]))[is_query].mean()
    return LabelOverlap(asked[is_query], same.cumsum(1) / (index >= 0).cumsum(1), float(chance))


def with_values(
    points: Points, known: Neighbours, values: np.ndarray, groups: Tensor | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """From values [N], NaN for none, to the queries' own [Q] and their neighbours' means [Q, K]."""
    members = torch.from_numpy(np.flatnonzero(~np.isnan(values))).to(points.device)
    index = points.narrow(known, known.index.shape[1], members, groups).index.cpu().numpy()
    own, index = (x[index[:, 0] >= 0] for x in (values[points.asked(members).cpu().numpy()], index))
    return own, np.where(index >= 0, values[index], 0).cumsum(1) / (index >= 0).cumsum(1)


def _sizes(first: Tensor, second: Tensor | None = None) -> Tensor:
    """For each entry, how many have its value, or its pair of values.

    NumPy counts them, since `torch.unique` on MPS confuses integers above 2^24.
    """
    keys = first.cpu().numpy()
    if second is not None:
        keys = keys * (int(second.max()) + 1) + second.cpu().numpy()
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return torch.from_numpy(counts[inverse]).to(first.device)


def mean_with_interval(shares: np.ndarray, k: int) -> np.ndarray:
    """From rows of shares [R, Q] of k neighbours to their means and 95% bootstrap intervals [R, 3].

    Shares are whole counts over k, so the law of a resampled sum is a convolution power of their
    histogram, and nothing needs drawing. The convolution is circular, on a window round the mean.
    """
    counts, (rows, queries) = np.rint(shares * k).astype(int), shares.shape
    size = 1 << int(2 * _SIGMAS * (counts.std(1).max() * queries**0.5 + k)).bit_length()
    tallies = np.bincount((counts + (k + 1) * np.arange(rows)[:, None]).flat, None, rows * (k + 1))
    spectra = np.fft.rfft(tallies.reshape(rows, -1) / queries, size)
    kept = np.nonzero(abs(spectra) > _NOTHING ** (1 / queries))  # complex powers are slow
    turns = (size // 2 - counts.sum(1))[kept[0]] * kept[1] % size / size  # mean to the middle
    powers = np.zeros_like(spectra)
    powers[kept] = spectra[kept] ** queries * np.exp(-2j * np.pi * turns)
    below = np.fft.irfft(powers).cumsum(1)
    steps = np.stack([(below < level).sum(1) - size // 2 for level in (0.025, 0.975)], 1)
    mean = shares.mean(1, dtype=float, keepdims=True)
    return np.hstack([mean, (mean + steps / (k * queries)).clip(0, 1)])
