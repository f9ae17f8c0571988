"""Intrinsic dimension from ratios of neighbour distances.

TwoNN: mu = r2 / r1 has the law F(mu) = 1 - mu^-d, so d is the slope of -log(1 - F) on log mu.
Gride: the d of highest likelihood for mu = r(2n) / r(n).
"""

import math
from dataclasses import dataclass, field

import numpy as np
import torch
from scipy.optimize import brentq
from torch import Tensor

from layerscope.geometry.neighbours import Neighbours, Space

FEWEST_POINTS = 20
FEWEST_IN_SUBSET = 100
GRIDE_RANKS = (1, 2, 4, 8, 16)
_COPY = 4e-6  # of the root-mean-square norm
_NEAR_COPY = 0.1  # of the median r1


@dataclass
class Dimension:
    """An estimate with its evidence. Without scales, there was nothing to estimate from."""

    points: int  # after dropping copies
    duplicates: int
    near_copies: int = 0
    scales: dict[int, float] = field(default_factory=dict)  # subset size -> ID, largest first
    gride: dict[int, float] = field(default_factory=dict)  # rank n -> ID
    fit: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # log mu, -log(1 - F)

    @property
    def id(self) -> float | None:
        return float(np.mean(list(self.scales.values()))) if self.scales else None

    @property
    def id_error(self) -> float | None:
        return float(np.std(list(self.scales.values()))) if self.scales else None

    @property
    def id_full(self) -> float | None:
        return self.scales.get(self.points)


def copy_radius(points: Tensor) -> float:
    return _COPY * float(torch.linalg.vector_norm(points, dim=1).square().mean().sqrt())


def all_coincide(points: Tensor) -> bool:
    return float(torch.linalg.vector_norm(points - points[0], dim=1).max()) <= copy_radius(points)


def fit_points(distance: Tensor) -> Tensor:
    """From distances [N, 2+] to the TwoNN plot [N - 1, 2]; the last ratio has F = 1."""
    log_mu = (distance[:, 1] / distance[:, 0]).log().sort().values[:-1]
    ranks = torch.arange(1, len(distance), device=distance.device)
    return torch.stack([log_mu, -torch.log1p(-ranks / len(distance))], dim=1)


def twonn(distance: Tensor, kept_fraction: float) -> float:
    """NaN on a lattice, where r2 = r1 and the estimator does not apply."""
    x, y = fit_points(distance)[: int(len(distance) * kept_fraction)].T
    return float(x @ y / (x @ x)) if x[-1] > 1e-4 else math.nan


def gride(distance: Tensor, n: int) -> float:
    log_mu = (distance[:, 2 * n - 1] / distance[:, n - 1]).log().cpu().numpy().astype(float)
    log_mu = log_mu[log_mu > 0]
    unbiased = 1 - 1 / max(2, len(log_mu))  # N - 1 for N, as DADApy has it

    def slope(d: float) -> float:
        """Of the mean log likelihood: log d + (n - 1) log(mu^d - 1) - ((2n - 1) d + 1) log mu."""
        return float(
            unbiased / d + np.mean(log_mu * ((1 - n) / np.expm1(-d * log_mu) - (2 * n - 1)))
        )

    return float(brentq(slope, 1e-3, 1e4)) if len(log_mu) and slope(1e4) < 0 else math.nan


def _one_of_each(space: Space, known: Neighbours, kept: Tensor, radius: float) -> Tensor:
    """Drop points that have an earlier one within `radius`, until none has."""
    while True:
        index, distance = space.narrow(known, min(8, known.index.shape[1]), kept)
        copies = ((distance <= radius) & (index < kept[:, None])).any(1)
        if not copies.any():
            return kept
        kept = kept[~copies]


def estimate(
    space: Space,
    known: Neighbours,
    *,
    kept_fraction: float = 0.9,
    dedupe: bool = False,
    seed: int = 0,
) -> Dimension:
    """TwoNN at N, N/2, N/4 and N/8 points, and Gride at each rank that `known` reaches."""
    total = len(space.points)
    kept = _one_of_each(space, known, space.everyone(), copy_radius(space.points))
    r1 = space.narrow(known, 1, kept).distance[:, 0]
    near = _NEAR_COPY * float(r1.median())
    near_copies = int((r1 < near).sum())
    if dedupe and near_copies:
        kept = _one_of_each(space, known, kept, near)
    found = Dimension(len(kept), total - len(kept), near_copies)
    if len(kept) < FEWEST_POINTS:
        return found

    ranks = [n for n in GRIDE_RANKS if 2 * n < len(kept) and 2 * n <= known.index.shape[1]]
    distance = space.narrow(known, 2 * ranks[-1], kept).distance
    scales = {len(kept): twonn(distance, kept_fraction)}
    if math.isnan(scales[len(kept)]):
        return found
    random = np.random.default_rng(seed)
    for parts in (m for m in (2, 4, 8) if len(kept) // m >= FEWEST_IN_SUBSET):
        shuffled = kept[torch.from_numpy(random.permutation(len(kept))).to(kept.device)]
        subsets = (subset.sort().values for subset in shuffled.tensor_split(parts))
        estimates = [twonn(space.narrow(known, 2, s).distance, kept_fraction) for s in subsets]
        scales[len(kept) // parts] = float(np.mean(estimates))
    found.scales = {size: d for size, d in scales.items() if math.isfinite(d)}
    found.gride = {n: d for n in ranks if math.isfinite(d := gride(distance, n))}
    found.fit = fit_points(distance).cpu().numpy()
    return found
