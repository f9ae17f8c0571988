"""Neighbourhood overlap: the share of an item's k neighbours that two layers have in common,
or that carry the item's own label."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from layerscope.geometry.neighbours import Neighbours, Points


class LabelOverlap(NamedTuple):
    queries: Tensor  # [Q] the items that could have a neighbour of their own label
    shares: Tensor  # [Q, K]: column k - 1 holds each query's share among k neighbours
    chance: float


def between_layers(a: Tensor, b: Tensor, ks: Sequence[int]) -> np.ndarray:
    """From two layers' neighbour indices [Q, K] to each query's share [len(ks), Q]."""
    bits = a.shape[1].bit_length()
    ranks = np.tile(np.arange(a.shape[1]), 2)
    # Sorted, a common neighbour stands twice in a row, the second time with its later rank.
    keys = np.sort(torch.cat([a, b], 1).numpy() << bits | ranks)
    query, place = np.nonzero((keys[:, 1:] ^ keys[:, :-1]) < 1 << bits)
    later = keys[query, place + 1] & (1 << bits) - 1
    counts = np.bincount(later * len(a) + query, minlength=a.numel()).reshape(-1, len(a))
    return counts.cumsum(0)[np.array(ks) - 1] / np.array(ks)[:, None]


def with_labels(
    points: Points, known: Neighbours, labels: Tensor, groups: Tensor | None = None
) -> LabelOverlap | None:
    """Labels [N] count from 0, with -1 for none. Items that share a group [N, G] are not
    neighbours. None if no item can have a neighbour of its own label."""
    members = (labels >= 0).nonzero()[:, 0]
    if not len(asked := points.asked(members)):
        return None
    own, places = labels[members].numpy(), torch.searchsorted(members, asked).numpy()
    columns = (members if groups is None else groups[members]).view(len(members), -1).T
    relatives, candidates = (_strangers(key, columns.numpy())[places] for key in (own, 0 * own))
    if not relatives.any():
        return None
    is_query = torch.from_numpy(relatives > 0)
    index = points.narrow(known, known.index.shape[1], members, groups).index[is_query]
    same = (labels[index] == labels[asked[is_query], None]) & (index >= 0)
    chance = np.mean(relatives[relatives > 0] / candidates[relatives > 0])
    return LabelOverlap(asked[is_query], same.cumsum(1) / (index >= 0).cumsum(1), float(chance))


def with_values(
    points: Points, known: Neighbours, values: np.ndarray, groups: Tensor | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """From values [N], NaN for none, to the queries' own [Q] and their neighbours' means [Q, K]."""
    members = torch.from_numpy(np.flatnonzero(~np.isnan(values)))
    index = points.narrow(known, known.index.shape[1], members, groups).index.numpy()
    own, index = (x[index[:, 0] >= 0] for x in (values[points.asked(members).numpy()], index))
    return own, np.where(index >= 0, values[index], 0).cumsum(1) / (index >= 0).cumsum(1)


def _strangers(keys: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each item, how many have its key [N] and none of its groups [G, N].

    This is inclusion and exclusion over the groups that they do share.
    """
    counts = np.zeros(len(keys), int)
    for shared in range(len(groups) + 1):
        for columns in combinations(groups, shared):
            codes = keys
            for column in columns:
                codes = pd.factorize(codes * (column.max() + 1) + column)[0]
            counts += (-1) ** shared * np.bincount(codes)[codes]
    return counts
