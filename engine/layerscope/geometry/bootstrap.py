"""The bootstrap interval of a mean overlap, without drawing."""

from collections.abc import Sequence

import numpy as np

_SIGMAS = 8  # of a resampled sum on each side of its mean, beyond which nothing lies
_NOTHING = 1e-18


def mean_with_interval(
    shares: Sequence[np.ndarray], k: int, groups: Sequence[np.ndarray] | None = None
) -> np.ndarray:
    """From R rows of shares of k neighbours to their means and 95% bootstrap intervals [R, 3].

    Shares are whole counts over k, so the law of a resampled sum is a convolution power of their
    histogram, and nothing needs drawing. The convolution is circular, on a window round the mean.
    Queries of one of a row's `groups` are no independent evidence, which widens its interval.
    """
    tallies = np.stack([np.bincount(np.rint(row * k).astype(int), None, k + 1) for row in shares])
    queries, counts = tallies.sum(1, keepdims=True), np.arange(k + 1)  # [R, 1], [k + 1]
    sums = tallies @ counts
    variance = (tallies * (counts - sums[:, None] / queries) ** 2).sum(1)  # of a resampled sum
    size = 1 << int(2 * _SIGMAS * (variance.max() ** 0.5 + k)).bit_length()
    spectra = np.fft.rfft(tallies / queries, size)
    row, wave = np.nonzero(abs(spectra) > _NOTHING ** (1 / queries))  # complex powers are slow
    turns = (size // 2 - sums)[row] * wave % size / size  # the mean goes to the middle
    powers = np.zeros_like(spectra)
    powers[row, wave] = spectra[row, wave] ** queries[row, 0] * np.exp(-2j * np.pi * turns)
    below = np.fft.irfft(powers).cumsum(1)
    steps = np.stack([(below < level).sum(1) - size // 2 for level in (0.025, 0.975)], 1)
    mean = np.array([[each.mean(dtype=float)] for each in shares])
    if groups is not None:
        steps = steps * np.array([[_widening(*row)] for row in zip(shares, groups, strict=True)])
    return np.hstack([mean, (mean + steps / (k * queries)).clip(0, 1)])


def _widening(shares: np.ndarray, groups: np.ndarray) -> float:
    """The spread of a mean [Q] when whole groups [Q] are resampled, over that for queries."""
    errors = shares - shares.mean(dtype=float)
    return float(np.linalg.norm(np.bincount(groups, errors)) / (np.linalg.norm(errors) or 1))
