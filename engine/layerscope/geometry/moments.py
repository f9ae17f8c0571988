"""What follows from a layer's second moments: principal axes, their number, and linear CKA.

With centred layers X [N, D] and Y [N, E], CKA is |X'Y|^2 / (|X'X| |Y'Y|) in Frobenius norms, and
the participation ratio of the covariance's eigenvalues is trace(X'X)^2 / |X'X|^2.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.linalg import eigh
from torch import Tensor

from layerscope.geometry.neighbours import Points
from layerscope.tensors import full_precision, linear


@dataclass(frozen=True)
class Moments:
    points: Points

    @cached_property
    def _mean(self) -> Tensor:
        """[D] in doubles, summed about one of the points so that an offset costs no digits."""
        first = self.points.first()
        total = sum(block.sub_(first).sum(0).cpu().double() for block in self.points.blocks())
        return first.cpu().double() + total / self.points.size

    def _centred(self, index: Tensor) -> Tensor:
        """[D, M]: in this layout, X'Y is the quickest kind of product."""
        x = self.points.rows(index)
        rounded = self._mean.to(x.dtype)
        x.sub_(rounded.to(x.device)).sub_((self._mean - rounded).to(x))
        return x.float().to(self.points.device).T.contiguous()

    @cached_property
    def _whole(self) -> Tensor:
        return self._centred(self.points.everyone())

    def _blocks(self, width: int = 0) -> Iterator[Tensor]:
        spans = self.points.spans(width)
        return map(self._centred, spans) if len(spans) > 1 else iter([self._whole])

    @property
    def _is_wide(self) -> bool:
        return self.points.width > self.points.size

    def _product(self, other: "Moments") -> Tensor:
        """X'Y [D, E], in doubles."""
        blocks = self._blocks(other.points.width), other._blocks(self.points.width)
        total = torch.zeros(
            self.points.width, other.points.width, dtype=torch.float64, device="cpu"
        )
        with full_precision():
            for x, y in zip(*blocks, strict=True):
                total += linear(x, y).cpu()
        return total

    @cached_property
    def _square(self) -> Tensor:
        """X'X, or XX' if that is smaller: they have the same eigenvalues."""
        if not self._is_wide:
            return self._product(self)
        with full_precision():
            return (self._whole.T @ self._whole).cpu().double()

    def alignment(self, other: "Moments") -> float:
        """|X'Y|^2."""
        if other is self or (self._is_wide and other._is_wide):
            return float((self._square * other._square).sum())
        return float(self._product(other).square_().sum())

    def participation_ratio(self) -> float:
        return float(self._square.trace()) ** 2 / self.alignment(self)

    def principal_map(self) -> tuple[np.ndarray, float]:
        """The first two components [N, 2], and the share of the variance that they show."""
        size = len(self._square)
        values, axes = eigh(self._square.numpy(), subset_by_index=(max(0, size - 2), size - 1))
        values, axes = values[::-1].clip(0), axes[:, ::-1].copy()
        xy = np.zeros((self.points.size, 2), np.float32)
        if self._is_wide:
            xy[:, : len(values)] = axes * np.sqrt(values)
        else:
            with full_precision():
                parts = [x.T @ torch.from_numpy(axes).to(x) for x in self._blocks()]
            xy[:, : len(values)] = torch.cat(parts).cpu().numpy()
        return xy, float(values.sum() / self._square.trace().clamp_min(1e-30))


def cka(between: float, first: float, second: float) -> float:
    """From the alignment of two layers with each other, and of each with itself."""
    return float(between / first**0.5 / second**0.5)
