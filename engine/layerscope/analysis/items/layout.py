"""UMAP (McInnes et al. 2018) of a graph of neighbours, in which all links pull at once.

Two points at distance d are alike by q = 1 / (1 + a d^2b). A link climbs log q, and random pairs
climb log (1 - q). umap-learn takes longer to compile than this takes to map a whole run.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.spatial import KDTree

from layerscope.analysis.items import lists

_A, _B = 0.583, 1.334  # UMAP's curve for min_dist = 0.5
_PUSHES = 5  # random pairs for each pull
_LONGEST = 4  # step
_RATE = 0.25  # UMAP's 1 overshoots when a point takes all its steps at once
_SIDE = 10  # of the square that the points start in


def layout(near: np.ndarray, start: np.ndarray, epochs: int) -> np.ndarray:
    """Places [N, 2], from `start` [N, 2]."""
    random, size = np.random.default_rng(0), len(near)
    graph = lists.links(near, _weights(near.shape[1]))
    graph = (graph + graph.T - graph * graph.T).tocoo()
    start = (start - start.min(0)) * (_SIDE / (np.ptp(start) or 1))
    start = start + random.normal(0, 1e-3, start.shape)  # points in one place have no way apart
    z = start.astype(np.float32).view(np.complex64)[:, 0]  # x + iy, so that a point is one number
    for epoch in range(epochs):
        drawn = np.flatnonzero(random.random(graph.nnz, np.float32) < graph.data)
        head, tail = graph.row[drawn], graph.col[drawn]
        own = z.take(head)
        others = z.take(random.integers(size, size=(_PUSHES, len(head)), dtype=np.int32))
        step = 2 * _pull(own - z.take(tail)) + _push(own - others).sum(0)  # links pull both ends
        moves = np.bincount(head, step.real, size) + 1j * np.bincount(head, step.imag, size)
        z += _RATE * (1 - epoch / epochs) * moves
    return np.column_stack([z.real, z.imag])


def _weights(k: int) -> np.ndarray:
    """UMAP's [k], with the root of the rank for the distance: they add up to log2 (k + 1)."""
    beyond = np.sqrt(np.arange(1, k + 1)) - 1
    scale = brentq(lambda s: np.exp(-beyond / s).sum() - np.log2(k + 1), 1e-3, 1e3) if k > 1 else 1
    return np.exp(-beyond / scale)


def _pull(gap: np.ndarray) -> np.ndarray:
    square = gap.real**2 + gap.imag**2 + 1e-12
    power = square**_B
    return gap * (-2 * _A * _B * power / (square * (1 + _A * power)))


def _push(gap: np.ndarray) -> np.ndarray:
    square = gap.real**2 + gap.imag**2 + 1e-12
    force = 2 * _B / ((1e-3 + square) * (1 + _A * square**_B))
    return gap * np.minimum(force, _LONGEST / np.sqrt(square))


def share_kept(near: np.ndarray, places: np.ndarray) -> float:
    """Of the items' neighbours, the share that are also their nearest on a map [N, 2]."""
    rows = np.flatnonzero(near.max(1) >= 0)
    found = KDTree(places).query(places[rows], near.shape[1] + 1)[1]
    return float(lists.kept(near[rows], np.where(found == rows[:, None], -1, found)).mean())
