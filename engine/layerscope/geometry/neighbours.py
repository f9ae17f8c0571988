"""Exact Euclidean nearest neighbours.

A back end proposes candidates from |x - y|^2 = |x|^2 - 2 x.y + |y|^2, which is fast but loses
digits. Their distances are then recomputed by subtraction. Where rounding could have hidden a
nearer point, the query is searched again with more candidates. Ties break by index.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from layerscope.geometry.backends import BACKENDS, STRIP, by_symmetry
from layerscope.tensors import full_precision

_SPARE = 4
_ROUNDING = 2e-6  # bound on a product's error, relative to |x|^2 + |y|^2
_PROPOSED = 1 << 22  # candidates measured at once
_GATHERED = 1 << 20  # floats subtracted at once on a CPU, so that they stay in its cache


class Neighbours(NamedTuple):
    """Nearest first. Where there are too few, the index is -1 and the distance infinite."""

    index: Tensor  # type: ignore[assignment]  # [queries, k]
    distance: Tensor  # [queries, k]


def as_points(array: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """Vectors [N, D] in float32. True doubles move to the origin first, to keep their digits."""
    x = torch.as_tensor(array).detach()
    return (x - x.median(0).values if _has_more_digits(x) else x).float().to(device)


def _has_more_digits(x: Tensor) -> bool:
    return x.dtype == torch.float64 and not torch.equal(x.float().double(), x)


@dataclass(frozen=True)
class Space:
    """Points [N, D], and the back end that searches them."""

    points: Tensor
    backend: str = "torch"
    doubles: Tensor | None = None  # [N, D]: the same points, where float32 would lose digits

    @classmethod
    def of(
        cls, array: np.ndarray | Tensor, device: torch.device, backend: str = "torch"
    ) -> "Space":
        x = torch.as_tensor(array).detach()
        doubles = x.to("cpu" if device.type == "mps" else device) if _has_more_digits(x) else None
        return cls(as_points(x, device), backend, doubles)

    @property
    def exact(self) -> Tensor:
        return self.points if self.doubles is None else self.doubles

    def everyone(self) -> Tensor:
        return torch.arange(len(self.points), device=self.points.device)

    @cached_property
    def _centred(self) -> tuple[Tensor, Tensor]:
        """The points about their mean [N, D], and their squared lengths [N]."""
        centred = (self.exact - self.exact.mean(0)).float().to(self.points.device)
        return centred, torch.linalg.vector_norm(centred, dim=1).square()

    def search(
        self,
        k: int,
        queries: Tensor | None = None,  # [Q] indices; default all
        among: Tensor | None = None,  # [M] ascending indices; default all
        groups: Tensor | None = None,  # [N]; a point's own group is never its neighbour
    ) -> Neighbours:
        whole = queries is None and among is None and groups is None
        queries, among, groups = (
            self.everyone() if given is None else given for given in (queries, among, groups)
        )
        centred, squares = self._centred
        pool = centred if len(among) == len(centred) else centred.index_select(0, among)
        index = queries.new_full((len(queries), k), -1)
        distance = centred.new_full((len(queries), k), torch.inf)

        def proposals(pending: Tensor, count: int) -> Iterator[tuple[Tensor, ...]]:
            """Some rows of the result at a time, with their candidates."""
            step = max(1, _PROPOSED // count)
            if whole and self.backend == "torch" and k + _SPARE == count < STRIP < len(pool):
                everything = (pending, *by_symmetry(centred, count))
                yield from zip(*(part.split(step) for part in everything), strict=True)
                return
            for rows in pending.split(step):
                asked, propose = queries[rows], BACKENDS[self.backend]
                yield rows, *propose(centred[asked], pool, count, groups[asked], groups[among])

        pending, count = torch.arange(len(queries), device=queries.device), k + _SPARE
        while len(pending) and len(among):
            count, unsure = min(count, len(among)), []
            with full_precision():
                for rows, found, rough in proposals(pending, count):
                    own = squares[queries[rows]]
                    best = self._measure(queries[rows], among[found], rough.isfinite(), k)
                    index[rows, :count], distance[rows, :count] = best
                    kth = best.distance[:, -1]
                    error = _ROUNDING * (own + (own.sqrt() + kth).square())
                    horizon = rough.amax(1) + own  # no point left out seems nearer
                    unsure.append(rows[(horizon - error <= kth.square()) & horizon.isfinite()])
            pending = torch.cat(unsure) if count < len(among) else pending[:0]
            count *= 4
        return Neighbours(index, distance)

    def _measure(self, queries: Tensor, candidates: Tensor, valid: Tensor, k: int) -> Neighbours:
        """The k nearest of candidates [Q, C], by subtraction."""
        candidates, order = candidates.sort(1)
        points, device = self.exact, candidates.device
        budget = _GATHERED if points.is_cpu else _GATHERED << 7
        step = max(1, budget // (candidates.shape[1] * points.shape[1]))
        # One buffer for all steps, since fresh memory can cost more than the arithmetic.
        parts, buffer = [], points.new_empty(candidates[:step].numel(), points.shape[1])
        for rows, columns in zip(
            *(t.to(points.device).split(step) for t in (queries, candidates)), strict=True
        ):
            others = torch.index_select(points, 0, columns.flatten(), out=buffer[: columns.numel()])
            others = others.view(*columns.shape, -1).sub_(points[rows, None])
            parts.append(torch.linalg.vector_norm(others, dim=2))
        distance = torch.cat(parts).masked_fill(
            ~valid.gather(1, order).to(points.device), torch.inf
        )
        distance, order = distance.sort(dim=1, stable=True)
        distance, order = distance.float().to(device), order.to(device)
        index = candidates.gather(1, order).masked_fill(distance.isinf(), -1)
        return Neighbours(index[:, :k], distance[:, :k])

    def narrow(
        self, known: Neighbours, k: int, members: Tensor, groups: Tensor | None = None
    ) -> Neighbours:
        """The k neighbours of members [M] among themselves.

        They are read from the lists of all points, `known`. Only a member whose list runs
        out is searched again, so one pass serves every subset, label column and k.
        """
        if known.index.shape[1] < k:
            return self.search(k, members, members, groups)
        is_member = torch.zeros(len(self.points) + 1, dtype=torch.bool, device=members.device)
        is_member[members] = True  # the extra last entry answers for index -1
        index, distance = known.index[members], known.distance[members]
        allowed = is_member[index]
        if groups is not None:
            allowed &= groups[index] != groups[members, None]
        first = (~allowed).byte().argsort(dim=1, stable=True)[:, :k]
        index, distance = index.gather(1, first), distance.gather(1, first)
        short = allowed.sum(1) < k
        if short.any():
            index[short], distance[short] = self.search(k, members[short], members, groups)
        return Neighbours(index, distance)
