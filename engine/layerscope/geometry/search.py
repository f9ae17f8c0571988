"""Exact Euclidean nearest neighbours. Ties break by index.

A back end proposes candidates from |x - y|^2 = |x|^2 - 2 x.y + |y|^2, which is fast but loses
digits. Their distances are then recomputed by subtraction. Where rounding could have hidden a
nearer point, the query is searched again: about a nearer centre, or with more candidates.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from layerscope.geometry.backends import BACKENDS, STRIP, by_symmetry, merged
from layerscope.tensors import full_precision

_SPARE = 4
_ROUNDING = 2e-6  # bound on a product's error, relative to |x|^2 + |y|^2
_FAR = 10  # a query's distance from the centre over that to its neighbours, where digits go
_PROPOSED = 1 << 22  # candidates at once
_TILE = 1 << 25  # centred floats at once: no second copy of a large layer is made
_MOST_STRIPS = 16  # in a tile
_GATHERED = 1 << 20  # floats subtracted at once on a CPU: in its cache, yet worth waking a thread


class Neighbours(NamedTuple):
    """Nearest first. Where there are too few, the index is -1 and the distance infinite."""

    index: Tensor  # type: ignore[assignment]  # [queries, k]
    distance: Tensor  # [queries, k]

    @classmethod
    def empty(cls, queries: int, k: int, device: torch.device) -> "Neighbours":
        return cls(*(torch.full((queries, k), fill, device=device) for fill in (-1, torch.inf)))


class _Pass(NamedTuple):
    rows: Tensor  # [R] places among the queries
    pool: Tensor  # [M] ascending indices, with all the neighbours of those
    centre: Tensor  # [D]
    candidates: int


def rounding(length: Tensor, distance: Tensor) -> Tensor:
    """A product's error in the square of this distance from a query this far from the centre."""
    return _ROUNDING * (length.square() + (length + distance).square())


def twins(points: Tensor, device: torch.device) -> Tensor | None:
    """A number [N] that only identical points [N, D] share; None if none do."""
    direction = torch.from_numpy(np.random.default_rng(0).normal(size=points.shape[1]))
    keys, order = (points @ direction.to(points)).sort()
    repeats = torch.zeros_like(keys, dtype=torch.bool)
    for some in (keys[1:] == keys[:-1]).nonzero()[:, 0].split(STRIP):
        repeats[some + 1] = (points[order[some]] == points[order[some + 1]]).all(1)
    return (~repeats).cumsum(0)[order.argsort()].to(device) if repeats.any() else None


def _first_few(among: Tensor, most: int, *columns: Tensor) -> Tensor:
    """Of the points among [M] that agree in all columns [N], the first few."""
    keys = [column[among].cpu().numpy() for column in columns]
    earlier = pd.Series(keys[0]).groupby(keys).cumcount().to_numpy()
    return among[torch.from_numpy(earlier < most).to(among.device)]


@dataclass(frozen=True)
class Search:
    points: Tensor  # [N, D], float32 or float64
    k: int
    backend: str
    groups: Tensor | None  # [N] or [N, G]; points that share a group are never neighbours

    def run(self, queries: Tensor, among: Tensor, twins: Tensor | None) -> Neighbours:
        result = Neighbours.empty(len(queries), self.k, queries.device)
        if not len(queries) or not len(among):
            return result
        work = self._first_passes(queries, among, twins)
        with full_precision():
            while work:
                work += self._attempt(work.pop(), queries, result)
        return result

    def _first_passes(self, queries: Tensor, among: Tensor, twins: Tensor | None) -> list[_Pass]:
        rows, count = torch.arange(len(queries), device=queries.device), self.k + _SPARE
        parts = [rows]
        if twins is not None:
            pool = self._without_surplus(among, twins)
            count += int(twins[pool].bincount()[twins[pool]].median()) - 1  # they tie
            if torch.equal(queries, among):  # so that the pool can still search itself
                parts = [rows[inside := torch.isin(queries, pool)], rows[~inside]]
            among = pool
        # A median is not pulled away by an outlier, and of two clusters it serves one.
        some = torch.linspace(0, len(among) - 1, 33, device=among.device).long()
        centre = self._take(among[some]).median(0).values
        return [_Pass(part, among, centre, count) for part in parts if len(part)]

    def _without_surplus(self, among: Tensor, twins: Tensor) -> Tensor:
        """Of identical points, only the first few can be anyone's neighbours."""
        if self.groups is None:
            return _first_few(among, self.k + 1, twins)
        columns = self.groups.view(len(twins), -1).T
        among = _first_few(among, self.k, twins, *columns)  # a query's group now bars at most k
        if len(columns) == 1:
            return _first_few(among, 2 * self.k, twins)
        first, second = columns
        among = _first_few(_first_few(among, 2 * self.k, twins, first), 2 * self.k, twins, second)
        return _first_few(among, 5 * self.k, twins)  # each of its two groups bars at most 2k

    def _groups_of(self, index: Tensor) -> Tensor:
        """[M, G]. Without groups, each point is its own."""
        return (index if self.groups is None else self.groups[index]).view(len(index), -1)

    def _take(self, index: Tensor) -> Tensor:
        return self.points.index_select(0, index.to(self.points.device))

    def _centred(self, centre: Tensor, index: Tensor) -> Tensor:
        return self._take(index).sub_(centre).float().to(index.device)

    def _distances(self, centre: Tensor, index: Tensor) -> Tensor:
        parts = (self._centred(centre, some) for some in index.split(STRIP))
        return torch.cat([torch.linalg.vector_norm(part, dim=1) for part in parts])

    def _attempt(self, given: _Pass, queries: Tensor, result: Neighbours) -> list[_Pass]:
        """Fills in the rows that are sure, and returns the passes for the others."""
        pool, count = given.pool, min(given.candidates, len(given.pool))
        unsure, k = [], min(self.k, count)
        for rows, found, rough in self._proposals(given, queries, count):
            own = self._distances(given.centre, queries[rows])
            seeming, order = (rough + own[:, None].square()).sort(1)  # squared distances
            kth = seeming[:, k - 1].clamp_min(0)
            error = rounding(own, kth.sqrt())
            could_be = seeming.isfinite() & (seeming <= (kth + 2 * error)[:, None])
            sure = ~could_be[:, -1] | (count == len(pool))  # no point left out seems nearer
            unsure.append([part[~sure] for part in (rows, own, (kth + 2 * error).sqrt())])
            if sure.any():
                needed = order[sure, : max(k, int(could_be[sure].sum(1).max()))]
                found, rough = found[sure].gather(1, needed), rough[sure].gather(1, needed)
                best = self._measure(queries[rows[sure]], pool[found], rough.isfinite())
                result.index[rows[sure], :k], result.distance[rows[sure], :k] = best
        rows, own, reach = map(torch.cat, zip(*unsure, strict=True))
        far = own > _FAR * reach
        again = list(self._nearer_centres(given, queries, rows[far], own[far], reach[far]))
        return again if far.all() else [*again, _Pass(rows[~far], pool, given.centre, 4 * count)]

    def _nearer_centres(
        self, given: _Pass, queries: Tensor, rows: Tensor, own: Tensor, reach: Tensor
    ) -> Iterator[_Pass]:
        """A pass for each cluster of queries, among the points within their reach."""
        while len(rows):
            centre = self._take(queries[rows[:1]])[0]
            away = self._distances(centre, queries[rows])
            near = away <= own / 4
            radius = 1.001 * (away + reach)[near].max()
            pool = given.pool[self._distances(centre, given.pool) <= radius]
            yield _Pass(rows[near], pool, centre, given.candidates)
            rows, own, reach = rows[~near], own[~near], reach[~near]

    def _proposals(self, given: _Pass, queries: Tensor, count: int) -> Iterator[tuple[Tensor, ...]]:
        """Some rows at a time, with their candidates' places in the pool and scores [R, C]."""
        pool, fetch = given.pool, partial(self._centred, given.centre)
        tile = STRIP * min(max(1, _TILE // STRIP // self.points.shape[1]), _MOST_STRIPS)
        step = max(1, _PROPOSED // count)
        is_plain = self.groups is None and self.backend == "torch" and count < STRIP < len(pool)
        if is_plain and torch.equal(queries[given.rows], pool):
            everything = (given.rows, *by_symmetry(pool, fetch, count, tile))
            yield from zip(*(part.split(step) for part in everything), strict=True)
            return
        tile = max(tile, count)
        for rows in given.rows.split(min(step, tile)):
            asked, x = queries[rows], fetch(queries[rows])

            def propose(first: int, asked: Tensor = asked, x: Tensor = x) -> tuple[Tensor, Tensor]:
                some = pool[first : first + tile]
                own, groups = map(self._groups_of, (asked, some))
                wanted = min(count, len(some))
                found, rough = BACKENDS[self.backend](x, fetch(some), wanted, own, groups)
                return first + found, rough

            yield rows, *reduce(merged, map(propose, range(0, len(pool), tile)))

    def _measure(self, queries: Tensor, candidates: Tensor, valid: Tensor) -> Neighbours:
        """The k nearest of candidates [Q, C], by subtraction."""
        candidates, order = candidates.sort(1)
        points, device = self.points, candidates.device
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
        barred = ~valid.gather(1, order).to(points.device)
        distance, order = torch.cat(parts).masked_fill(barred, torch.inf).sort(dim=1, stable=True)
        distance, order = distance.float().to(device), order.to(device)
        index = candidates.gather(1, order).masked_fill(distance.isinf(), -1)
        return Neighbours(index[:, : self.k], distance[:, : self.k])
