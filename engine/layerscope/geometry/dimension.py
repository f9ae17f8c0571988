"""A layer's intrinsic dimension with its evidence: scales, sampling error and near-copies."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from layerscope.geometry import copies
from layerscope.geometry.copies import all_coincide as all_coincide
from layerscope.geometry.estimators import fit_points, gride, log_ratios, twonn
from layerscope.geometry.neighbours import Neighbours, Space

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

    @property
    def near_copies(self) -> int:
        return len(self.pairs)

    def row(self) -> dict[str, float]:
        """The numbers by name, with NaN for those that do not apply."""
        values = {n: getattr(self, n) for n in ("points", "duplicates", "near_copies", *_IDS)}
        return {name: math.nan if value is None else value for name, value in values.items()}


def estimate(
    space: Space,
    known: Neighbours,
    *,
    kept_fraction: float = 0.9,
    dedupe: bool = False,
    seed: int = 0,
) -> Dimension:
    """The ID with copies counted once, and with `dedupe` near-copies too."""
    kept = copies.distinct(space, known)
    found = without = _estimate(space, known, kept, kept_fraction, seed)
    pairs = _near_copies(space, known, kept)
    if len(pairs):
        kept = kept[~torch.isin(kept, pairs[:, 0])]
        without = _estimate(space, known, kept, kept_fraction, seed)
    return replace(without if dedupe else found, id_deduped=without.id, pairs=pairs.cpu().numpy())


def _near_copies(space: Space, known: Neighbours, kept: Tensor) -> Tensor:
    """Each near-copy with its original [n, 2], closest first. Dropping some shows others."""
    pairs = kept.new_empty(0, 2)
    for _ in range(_PASSES):
        if len(kept) < FEWEST_POINTS:
            break
        near = _widest(space, known, kept)
        ranks = _gride(near.distance, (8, 16))
        usual, wider = ranks.get(8, 1), ranks.get(16, 0)
        dimension = wider if usual < wider / 2 else usual  # groups of over 8 collapse rank 8
        original = copies.originals(kept, near, copies.near_radius(near.distance, dimension))
        if (original < 0).all():
            break
        pairs = torch.cat([pairs, torch.stack([kept, original], 1)[original >= 0]])
        kept = kept[original < 0]
    return pairs[(space.points[pairs[:, 0]] - space.points[pairs[:, 1]]).norm(dim=1).argsort()]


def _widest(space: Space, known: Neighbours, kept: Tensor) -> Neighbours:
    """Lists for the near-copy test, and for rank 16 if that needs no new search."""
    reach = REACH if known.index.shape[1] >= REACH else copies.REACH
    return space.narrow(known, min(reach, len(kept) - 1), kept)


def _gride(distance: Tensor, ranks: tuple[int, ...]) -> dict[int, float]:
    found = {n: gride(distance, n) for n in ranks if 2 * n <= distance.shape[1]}
    return {n: d for n, d in found.items() if math.isfinite(d)}


def _estimate(
    space: Space, known: Neighbours, kept: Tensor, kept_fraction: float, seed: int
) -> Dimension:
    """TwoNN at N, N/2, N/4 and N/8 of the kept points, and Gride at each rank."""
    found = Dimension(len(kept), len(space.points) - len(kept))
    if len(kept) < FEWEST_POINTS:
        return found
    random = np.random.default_rng(seed)
    influences, shared = [], 0.0
    for parts in (m for m in (1, 2, 4, 8) if m == 1 or len(kept) // m >= FEWEST_IN_SUBSET):
        order = random.permutation(len(kept)) if parts > 1 else np.arange(len(kept))
        slopes, influence = [], np.zeros(len(space.points))
        nearest = np.arange(len(space.points))
        for subset in kept[torch.from_numpy(order).to(kept.device)].tensor_split(parts):
            members = subset.sort().values
            index, distance = space.narrow(known, 2, members)
            slope, moves = twonn(log_ratios(distance), kept_fraction)
            slopes.append(slope)
            rows = members.cpu().numpy()
            influence[rows], nearest[rows] = moves / parts, index[:, 0].cpu().numpy()
        if math.isfinite(mean := float(np.mean(slopes))):
            found.scales[len(kept) // parts] = mean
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
    distance = _widest(space, known, kept).distance
    found.gride, found.fit = _gride(distance, GRIDE_RANKS), fit_points(log_ratios(distance))
    return found
