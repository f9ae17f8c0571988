"""Parts of a map: which points are drawn, and which lie in a lasso."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

MOST_POINTS = 300_000
_WINDOW = (1.25, 1)  # half its width and height
_BEYOND_CHANCE = 3.5  # standard deviations
_MOST_LANDMARKS = 60


def drawn(size: int, most: int = MOST_POINTS) -> np.ndarray:
    """The rows that a map shows. They are shuffled, so that no class is drawn over another."""
    return np.random.default_rng(0).permutation(size)[:most]


def most_telling(states: pd.DataFrame) -> pd.DataFrame:
    """Those first that are both common and good to read: they name a part of a map or a graph."""
    worth = np.sqrt(states["count"]) * (0.05 + states["score"])
    return states.iloc[np.argsort(-worth.to_numpy(), kind="stable")]


def in_step(maps: Sequence[np.ndarray]) -> np.ndarray:
    """Maps [N, 2] of the same points as frames [maps, N, 2] that fill one window.

    Each is turned or mirrored to face the one before (Procrustes), so that it keeps its shape and
    its points move as little as they can.
    """
    from scipy.linalg import orthogonal_procrustes  # slow to import

    frames: list[np.ndarray] = []
    anchor = None
    for places in maps:
        xy = places - places.mean(0)
        if anchor is not None:
            xy = xy @ orthogonal_procrustes(xy, anchor)[0]
        low, high = xy.min(0), xy.max(0)
        scale = ((high - low) / 2 / _WINDOW).max()
        anchor = xy if scale else anchor
        frames.append((xy - (low + high) / 2) / (scale or 1))
    return np.stack(frames).astype(np.float32)


def landmarks(places: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A point for each class [N] that has a part of the map [N, 2] to itself, largest first.

    That part is a cell of a grid in which most points are of the class, and far more than chance
    would put there. A negative class is none.
    """
    side = int(np.clip(np.sqrt(len(places) / 8), 3, 30))
    cell = ((places - places.min(0)) / (np.ptp(places, axis=0) + 1e-6) * side).astype(int) @ (
        side,
        1,
    )
    pairs, counts = np.unique(classes * side**2 + cell, return_counts=True)
    kind, where = np.divmod(pairs, side**2)
    chance, total = np.bincount(classes + 1)[kind + 1] / len(classes), np.bincount(cell)[where]
    excess = (counts - total * chance) / np.sqrt(total * chance * (1 - chance) + 1)
    rows = np.flatnonzero((kind >= 0) & (2 * counts > total) & (excess > _BEYOND_CHANCE))
    rows = rows[np.argsort(-counts[rows], kind="stable")]
    found = []
    for row in rows[np.sort(np.unique(kind[rows], return_index=True)[1])][:_MOST_LANDMARKS]:
        own = np.flatnonzero((cell == where[row]) & (classes == kind[row]))
        found.append(own[np.square(places[own] - places[own].mean(0)).sum(1).argmin()])
    return np.array(found, int)


def inside(points: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Whether each point [N, 2] lies in a polygon [corners, 2], by the even-odd rule."""
    within = ((points >= outline.min(0)) & (points <= outline.max(0))).all(1)
    x, y = points[within].T
    odd = np.zeros(len(x), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        if y0 != y1:
            odd ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    within[within] = odd
    return within


def tag_shares(tags: pd.DataFrame, most: int = 5) -> pd.DataFrame:
    """From counts of each `tagset` and `tag`: the commonest tags of each set, and their `share`."""
    table = tags.groupby(["tagset", "tag"], sort=False)["count"].sum().reset_index()
    sets = table.groupby("tagset", sort=False)
    table = table.assign(share=table["count"] / sets["count"].transform("sum"), order=sets.ngroup())
    table = table[table["tag"] != ""].sort_values(["order", "count"], ascending=[True, False])
    return table.groupby("tagset").head(most).drop(columns="order").reset_index(drop=True)
