"""Intrinsic dimension from ratios of neighbour distances.

TwoNN: mu = r2 / r1 has the law F(mu) = 1 - mu^-d, so d is the slope of -log(1 - F) on log mu.
Gride: the d of highest likelihood for mu = r(2n) / r(n).
"""

import math

import numpy as np
from scipy.optimize import brentq
from torch import Tensor

FEWEST_POINTS = 20


def log_ratios(distance: Tensor, n: int = 1) -> np.ndarray:
    """From distances [N, 2n+] to log r(2n) / r(n), [N]."""
    return (distance[:, 2 * n - 1] / distance[:, n - 1]).log().numpy().astype(float)


def fit_points(log_mu: np.ndarray) -> np.ndarray:
    """The TwoNN plot [N - 1, 2]; the last ratio has F = 1."""
    shares = np.arange(1, len(log_mu)) / len(log_mu)
    return np.column_stack([np.sort(log_mu)[:-1], -np.log1p(-shares)])


def twonn(log_mu: np.ndarray, kept_fraction: float) -> tuple[float, np.ndarray]:
    """The slope, and how much each ratio [N] moves it: its influence, to first order.

    The slope is NaN on a lattice, where r2 = r1 and the estimator does not apply.
    """
    x, y = fit_points(log_mu)[: int(len(log_mu) * kept_fraction)].T
    if not len(x) or x[-1] <= 1e-4:
        return math.nan, np.zeros(len(log_mu))
    slope = x @ y / (x @ x)
    # A ratio pushes each smaller one up by a rank's spacing, at the slope's gradient there.
    pushes = np.cumsum((y - 2 * slope * x) / (x @ x) * np.diff(x, prepend=0))
    influence = pushes[np.searchsorted(x, log_mu).clip(max=len(x) - 1)]
    return float(slope), influence - influence.mean()


def gride(distance: Tensor, n: int) -> float:
    """NaN where the lists [N, K] are too short, or no dimension fits."""
    if distance.shape[1] < 2 * n:
        return math.nan
    log_mu = log_ratios(distance, n)
    log_mu = log_mu[log_mu > 0]
    unbiased = 1 - 1 / max(2, len(log_mu))  # N - 1 for N, as DADApy has it

    def slope(d: float) -> float:
        """Of the mean log likelihood: log d + (n - 1) log(mu^d - 1) - ((2n - 1) d + 1) log mu."""
        return float(
            unbiased / d + np.mean(log_mu * ((1 - n) / np.expm1(-d * log_mu) - (2 * n - 1)))
        )

    return float(brentq(slope, 1e-3, 1e4)) if len(log_mu) and slope(1e4) < 0 else math.nan
