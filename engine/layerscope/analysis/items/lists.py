"""Lists of neighbours: without copies, among some of the items, and as a graph."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra


def links(near: np.ndarray, weights: np.ndarray | float = 1.0) -> csr_array:
    """[N, N]: from each item to its neighbours."""
    rows, ranks = np.nonzero(near >= 0)
    values = np.broadcast_to(np.float32(weights), near.shape)[rows, ranks]
    ends = rows.astype(np.int32), near[rows, ranks].astype(np.int32)
    return csr_array((values, ends), shape=(len(near), len(near)))


def of(values: np.ndarray, near: np.ndarray) -> np.ndarray:
    """[N, k]: the neighbours' whole numbers [N], and -1 in an empty place."""
    return np.where(near >= 0, values[near], -1)


def without_copies(near: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """An item's own copies leave its list, and those of a neighbour stand in it once.

    `originals` [N] has one number for an item and its copies.
    """
    firsts = of(originals, near)
    is_repeat = np.tril(firsts[:, :, None] == firsts[:, None], -1).any(2)
    return np.where(is_repeat | (firsts == originals[:, None]), -1, near)


def among(near: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """[rows, k]: the lists of these items, as places in `rows`. Other items leave them."""
    place = np.full(len(near), -1)
    place[rows] = np.arange(len(rows))
    return of(place, near[rows])


def thinned(near: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Full lists [rows, k] for a sample, which holds too few of its own items' neighbours.

    Every item joins the sampled one that is the fewest links away. The neighbours of a sampled
    item are then those to whose followers its own have the most links.
    """
    steps = links(near, np.arange(near.shape[1]) + near.shape[1])  # the rank settles ties
    *_, leader = dijkstra(steps, False, rows, return_predecessors=True, min_only=True)
    own = pd.Index(rows).get_indexer(leader)
    pairs = pd.DataFrame({"a": own.repeat(near.shape[1]), "b": of(own, near).ravel()})
    pairs = pairs[(pairs.min(axis=1) >= 0) & (pairs["a"] != pairs["b"])]
    best = pairs.value_counts().reset_index().groupby("a").head(near.shape[1])
    found = np.full((len(rows), near.shape[1]), -1)
    found[best["a"], best.groupby("a").cumcount()] = best["b"]
    return found


def within_reach(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """[N]: how often an item's neighbours `after` were, `before`, neighbours of its neighbours."""
    further = (np.where(own[:, None] >= 0, before[own], -1) for own in before.T)  # each [N, k]
    hits = ((each[:, None] == after[:, :, None]).any(2) & (after >= 0) for each in further)
    return sum((each.sum(1) for each in hits), np.zeros(len(before), int))


def kept(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """[N]: the share of each item's neighbours that both lists hold; NaN if one is empty.

    Where one list is shorter, as many of the other's nearest are compared.
    """
    size = np.minimum((before >= 0).sum(1), (after >= 0).sum(1))
    a, b = ((near >= 0) & ((near >= 0).cumsum(1) <= size[:, None]) for near in (before, after))
    both = (before[:, :, None] == after[:, None]) & a[:, :, None] & b[:, None]
    return both.sum((1, 2)) / np.where(size, size, np.nan)
