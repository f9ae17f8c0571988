"""The groups of a graph of neighbours that are real: they recur when items are left out."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from layerscope.analysis.classes import best_matches
from layerscope.analysis.items import lists

_REPEATS, _PART = 5, 0.8
_RECURS = 0.75  # the mean Jaccard index of its best matches (Hennig 2007)
_HOLDS = 0.8  # of its members' neighbours, beyond chance. Parts of 5-dimensional noise hold less


def real_groups(near: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """[N]: each item's group, numbered from the largest, or -1. Copies count as one item.

    The items that are left over are split again, since Louvain joins small groups at random where
    there are many.
    """
    distinct, own = np.unique(originals, return_inverse=True)
    # An item's own copies are neighbours that no group holds, or repeated noise would have groups.
    others = lists.of(own, near)[distinct]
    others[others == np.arange(len(distinct))[:, None]] = -1
    near = lists.of(own, lists.without_copies(near, originals))[distinct]
    groups = np.full(len(distinct), -1)
    while len(rest := np.flatnonzero(groups < 0)) > 1:
        found, recurs = _recurring(lists.among(near, rest))
        sizes = np.bincount(found)
        is_held = lists.of(found, lists.among(others, rest)) == found[:, None]
        holds, chance = np.bincount(found, is_held.mean(1)) / sizes, sizes / len(distinct)
        is_real = (recurs >= _RECURS) & (holds - chance > _HOLDS * (1 - chance))
        if not is_real.any():
            break
        groups[rest] = np.where(is_real[found], groups.max() + 1 + found, -1)
    return pd.Series(groups[groups >= 0]).value_counts().index.get_indexer(groups)[own]


def _recurring(near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's community [N], and how well each of those recurs among a part of the items."""
    found, random, matches = _communities(near), np.random.default_rng(0), []
    for _ in range(_REPEATS):
        rows = np.sort(random.permutation(len(near))[: round(_PART * len(near))])
        again = _communities(lists.among(near, rows))
        matches.append(best_matches(found[rows], again, found.max() + 1))
    return found, np.mean(matches, 0)


def _communities(near: np.ndarray) -> np.ndarray:
    """[N], by Louvain. A link weighs the Jaccard index of its two ends' neighbourhoods."""
    from sknetwork.clustering import Louvain  # networkx takes 20 times as long

    if (near < 0).all():
        return np.arange(len(near))
    around = np.column_stack([np.arange(len(near)), near]).astype(np.int32)  # [N, k + 1]
    theirs, sizes = around[near], (around >= 0).sum(1)  # [N, k, k + 1]
    shared = sum((theirs == own[:, None, None]).sum(2) * (own >= 0)[:, None] for own in around.T)
    graph = lists.links(near, shared / (sizes[:, None] + sizes[near] - shared))
    louvain = Louvain(
        shuffle_nodes=True, random_state=0, return_probs=False, return_aggregate=False
    )
    return np.asarray(louvain.fit_predict(csr_matrix(graph.maximum(graph.T))))


def central(near: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """All rows, those first that most members of their own group have for a neighbour."""
    votes = np.bincount(near[lists.of(groups + 1, near) == groups[:, None] + 1], None, len(near))
    return np.argsort(-votes, kind="stable")
