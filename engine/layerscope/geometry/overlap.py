"""Neighbourhood overlap: the share of an item's k neighbours that two layers have in common,
or that carry the item's own label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from layerscope.geometry.neighbours import Neighbours, Space

_RESAMPLES = 2000


class LabelOverlap(NamedTuple):
    queries: Tensor  # [Q] the items that could have a neighbour of their own label
    shares: Tensor  # [Q, K]: column k - 1 holds each query's share among k neighbours
    chance: float


def between_layers(a: Tensor, b: Tensor, ks: Sequence[int]) -> Tensor:
    """From two layers' neighbour indices [N, K] to each item's share [N, len(ks)]."""
    ordered, rank_in_b = b.sort(1)
    place = torch.searchsorted(ordered, a.contiguous()).clamp_max(b.shape[1] - 1)
    rank_in_b = rank_in_b.gather(1, place).masked_fill(ordered.gather(1, place) != a, b.shape[1])
    return torch.stack([(rank_in_b[:, :k] < k).sum(1) / k for k in ks], dim=1)


def with_labels(
    space: Space, known: Neighbours, labels: Tensor, groups: Tensor | None = None
) -> LabelOverlap | None:
    """Labels [N] count from 0, with -1 for none. Items of one group [N] are not neighbours."""
    members = (labels >= 0).nonzero()[:, 0]
    if not len(members):
        return None
    own = labels[members]
    group = members if groups is None else groups[members]
    relatives = _sizes(own) - _sizes(own, group)
    is_query = relatives > 0
    if not is_query.any():
        return None
    index = space.narrow(known, known.index.shape[1], members, groups).index[is_query]
    same = (labels[index] == own[is_query, None]) & (index >= 0)
    chance = (relatives / (len(members) - _sizes(group)))[is_query].mean()
    return LabelOverlap(members[is_query], same.cumsum(1) / (index >= 0).cumsum(1), float(chance))


def _sizes(first: Tensor, second: Tensor | None = None) -> Tensor:
    """For each entry, how many have its value, or its pair of values.

    NumPy counts them, since `torch.unique` on MPS confuses integers above 2^24.
    """
    keys = first.cpu().numpy()
    if second is not None:
        keys = keys * (int(second.max()) + 1) + second.cpu().numpy()
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return torch.from_numpy(counts[inverse]).to(first.device)


def mean_with_interval(shares: Tensor, seed: int) -> dict[str, float]:
    """The mean of shares [Q] and its 95% bootstrap interval.

    Shares take few values, so resampling the queries is one multinomial draw over those.
    """
    values, counts = np.unique(shares.cpu().numpy().astype(float), return_counts=True)
    total = counts.sum()
    draws = np.random.default_rng(seed).multinomial(total, counts / total, _RESAMPLES)
    low, high = np.quantile(draws @ values / total, [0.025, 0.975])
    return {"overlap": float(counts @ values / total), "low": float(low), "high": float(high)}
