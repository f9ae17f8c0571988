"""A layer's intrinsic dimension with its evidence: scales, sampling error and near-copies."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from layerscope.geometry import copies
from layerscope.geometry.estimators import fit_points, gride, log_ratios, twonn
from layerscope.geometry.neighbours import Neighbours, Points

FEWEST_POINTS = 20
FEWEST_IN_SUBSET = 100
GRIDE_RANKS = (1, 2, 4, 8, 16)
REACH = 2 * GRIDE_RANKS[-1]  # neighbours that an estimate reads
_PASSES = 3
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
    *,
    kept_fraction: float = 0.9,
    dedupe: bool = False,
    seed: int = 0,
) -> Dimension:
    """The ID with copies counted once, and with `dedupe` near-copies too."""
    kept = copies.distinct(points, known)
    found = without = _estimate(points, known, kept, len(kept), kept_fraction, seed)
    pairs, count = _near_copies(points, known, kept), 0
    if len(pairs):
        rest = kept[~torch.isin(kept, pairs[:, 0])]
        size = round(len(kept) * len(points.asked(rest)) / len(points.asked(kept)))
        without, count = _estimate(points, known, rest, size, kept_fraction, seed), len(kept) - size
    chosen = without if dedupe else found
    return replace(chosen, id_deduped=without.id, near_copies=count, pairs=pairs.cpu().numpy())


def _near_copies(points: Points, known: Neighbours, kept: Tensor) -> Tensor:
    """Each near-copy with its original [n, 2], closest first. Dropping some shows others."""
    pairs, radii = kept.new_empty(0, 2), known.distance.new_zeros(points.size)
    for _ in range(_PASSES):
        if len(asked := points.asked(kept)) < FEWEST_POINTS:
            break
        near = _widest(points, known, kept)
        ranks = _gride(near.distance, (8, 16))
        usual, wider = ranks.get(8, 1), ranks.get(16, 0)
        dimension = wider if usual < wider / 2 else usual  # groups of over 8 collapse rank 8
        radius = copies.near_radius(near.distance, dimension)
        original = copies.originals(asked, near, radius)
        new = torch.stack([asked, original], 1)[original >= 0]
        if points.is_sampled:
            # Once the queries are clean they pass the test, but their lists refill untested.
            radii[asked] = torch.maximum(radii[asked], radius)
            new = torch.cat([new, copies.within_lists(points, asked, near, radii[asked])])
        if not len(new):
            break
        pairs, kept = torch.cat([pairs, new]), kept[~torch.isin(kept, new[:, 0])]
    return pairs[copies.gaps(points, pairs).argsort()]


def _widest(points: Points, known: Neighbours, kept: Tensor) -> Neighbours:
    """Lists for the near-copy test, and for rank 16 if that needs no new search."""
    reach = REACH if known.index.shape[1] >= REACH else copies.REACH
    return points.narrow(known, min(reach, len(kept) - 1), kept)


def _gride(distance: Tensor, ranks: tuple[int, ...]) -> dict[int, float]:
    found = {n: gride(distance, n) for n in ranks if 2 * n <= distance.shape[1]}
    return {n: d for n, d in found.items() if math.isfinite(d)}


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
        subsets = kept[torch.from_numpy(order).to(kept.device)].tensor_split(parts)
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
    distance = _widest(points, known, kept).distance
    found.gride, found.fit = _gride(distance, GRIDE_RANKS), fit_points(log_ratios(distance))
    return found


def _scale(
    points: Points, known: Neighbours, subsets: tuple[Tensor, ...], kept_fraction: float
) -> tuple[float, np.ndarray, np.ndarray]:
    """TwoNN within subsets, with each point's influence on it [N] and nearest neighbour [N]."""
    ratios, nearest, fits = np.zeros(points.size), np.arange(points.size), []
    for subset in subsets:
        members = subset.sort().values
        index, distance = points.narrow(known, 2, members)
        fits.append(rows := points.asked(members).cpu().numpy())
        ratios[rows], nearest[rows] = log_ratios(distance), index[:, 0].cpu().numpy()
    if points.is_sampled:  # a subset's few queries would fit badly alone
        fits = [np.concatenate(fits)]
    slopes, influence = [], np.zeros(points.size)
    for rows in fits:
        slope, influence[rows] = twonn(ratios[rows], kept_fraction)
        slopes.append(slope)
    return float(np.mean(slopes)), influence / len(fits), nearest
