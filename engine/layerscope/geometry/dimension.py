"""A layer's intrinsic dimension with its evidence: scales, sampling error and near-copies."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from torch import Tensor

from layerscope.geometry import copies
from layerscope.geometry.estimators import FEWEST_POINTS, fit_points, gride, log_ratios, twonn
from layerscope.geometry.neighbours import Neighbours, Points

FEWEST_IN_SUBSET = 100
GRIDE_RANKS = (1, 2, 4, 8, 16)
_IDS = ("id", "id_error", "id_full", "id_deduped", "id_low", "id_high", "id_gride")


@dataclass
class Dimension:
    """An estimate with its evidence. Without scales, there was nothing to estimate from."""

    points: int  # after dropping copies
    duplicates: int
    scales: dict[int, float] = field(default_factory=dict)  # subset size -> ID, largest first
    gride: dict[int, float] = field(default_factory=dict)  # rank n -> ID
    fit: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # log mu, -log(1 - F)
    id_low: float | None = None
    id_high: float | None = None
    id_deduped: float | None = None
    near_copies: int = 0  # with a sample of queries, their share of all points
    pairs: np.ndarray = field(default_factory=lambda: np.empty((0, 2), int))  # near-copy, original

    @property
    def id(self) -> float | None:
        return float(np.mean(list(self.scales.values()))) if self.scales else None

    @property
    def id_error(self) -> float | None:
        """The drift between scales, which takes two of them."""
        return float(np.std(list(self.scales.values()))) if len(self.scales) > 1 else None

    @property
    def id_full(self) -> float | None:
        return self.scales.get(self.points)

    @property
    def id_gride(self) -> float | None:
        return self.gride.get(8)

    def row(self) -> dict[str, float]:
        """The numbers by name, with NaN for those that do not apply."""
        values = {n: getattr(self, n) for n in ("points", "duplicates", "near_copies", *_IDS)}
        return {name: math.nan if value is None else value for name, value in values.items()}


def estimate(
    points: Points,
    known: Neighbours,
    repeats: copies.Copies | None = None,  # if they have been found already
    *,
    kept_fraction: float = 0.9,
    dedupe: bool = True,
    seed: int = 0,
) -> Dimension:
    """The ID with copies counted once, and with `dedupe` near-copies too."""
    exact, near = repeats or copies.find(points, known)
    kept = copies.without(points.everyone(), exact)
    rest, size = copies.without(kept, near), len(kept)
    if len(near):  # a sample of queries shows only some, so its share stands for all
        size = round(len(kept) * len(points.asked(rest)) / len(points.asked(kept)))
    found = deduped = _estimate(points, known, rest, size, kept_fraction, seed)
    if len(near) and not dedupe:
        found = _estimate(points, known, kept, len(kept), kept_fraction, seed)
    pairs = near.numpy()
    return replace(found, id_deduped=deduped.id, near_copies=len(kept) - size, pairs=pairs)


def _estimate(
    points: Points, known: Neighbours, kept: Tensor, size: int, kept_fraction: float, seed: int
) -> Dimension:
    """TwoNN at N, N/2, N/4 and N/8 of the kept points, and Gride at each rank."""
    found = Dimension(size, points.size - size)
    if len(points.asked(kept)) < FEWEST_POINTS:
        return found
    random = np.random.default_rng(seed)
    influences, shared = [], 0.0
    for parts in (m for m in (1, 2, 4, 8) if m == 1 or size // m >= FEWEST_IN_SUBSET):
        order = random.permutation(len(kept)) if parts > 1 else np.arange(len(kept))
        subsets = [kept[np.sort(some)] for some in np.array_split(order, parts)]
        mean, influence, nearest = _scale(points, known, subsets, kept_fraction)
        if math.isfinite(mean):
            found.scales[size // parts] = mean
            influences.append(influence)
            # Two points that are each other's nearest share their r1, so they err together.
            mutual = nearest[nearest] == np.arange(len(nearest))
            shared += influence[mutual] @ influence[nearest[mutual]]
        elif parts == 1:
            return found
    error = math.sqrt(np.square(np.sum(influences, 0)).sum() + max(0, shared)) / len(influences)
    mean = float(np.mean(list(found.scales.values())))
    factor = math.exp(1.96 * error / mean)  # the error is relative, so the interval is in logs
    found.id_low, found.id_high = mean / factor, mean * factor
    distance = copies.widest(points, known, kept).distance
    found.gride = {n: d for n in GRIDE_RANKS if math.isfinite(d := gride(distance, n))}
    found.fit = fit_points(log_ratios(distance))
    return found


def _scale(
    points: Points, known: Neighbours, subsets: list[Tensor], kept_fraction: float
) -> tuple[float, np.ndarray, np.ndarray]:
    """TwoNN within subsets, with each point's influence on it [N] and nearest neighbour [N]."""
    ratios, nearest, fits = np.zeros(points.size), np.arange(points.size), []
    lists = points.narrow_each(known, 2, subsets)
    for members, (index, distance) in zip(subsets, lists, strict=True):
        fits.append(rows := points.asked(members).numpy())
        ratios[rows], nearest[rows] = log_ratios(distance), index[:, 0].numpy()
    if points.is_sampled:  # a subset's few queries would fit badly alone
        fits = [np.concatenate(fits)]
    slopes, influence = [], np.zeros(points.size)
    for rows in fits:
        slope, influence[rows] = twonn(ratios[rows], kept_fraction)
        slopes.append(slope)
    return float(np.mean(slopes)), influence / len(fits), nearest
