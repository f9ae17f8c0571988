"""Exact Euclidean nearest neighbours. Ties break by index.

A back end proposes candidates from |x - y|^2 = |x|^2 - 2 x.y + |y|^2, which is fast but loses
digits. Their distances are then recomputed by subtraction. Where rounding could have hidden a
nearer point, the query is searched again: with more digits, about a nearer centre, or with more
candidates.

Only the vectors lie on a device. Indices and lists stay on the host, so choices cost no wait.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import starmap
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from layerscope.geometry import pairs
from layerscope.geometry.backends import BACKENDS, STRIP, merged
from layerscope.geometry.symmetric import Proposal, blur_of, by_symmetry
from layerscope.tensors import QUICK_BF16, count_to, full_precision, sent

_SPARE = 4
_ROUNDING = 2e-6  # bound on a product's error, relative to |x|^2 + |y|^2
_FAR = 10  # a query's distance from the centre over that to its neighbours, where digits go
_PROPOSED = 1 << 22  # candidates at once
_TILE = 1 << 25  # centred floats at once: no second copy of a large layer is made
_MOST_STRIPS = 16  # in a tile
_COARSE_FROM = (4 * STRIP, 256)  # points and width, below which a pass in bfloat16 cannot pay
_TRIED = 32  # queries that show how many candidates that pass needs
_SAVED = 150  # points on which it saves the cost of one more candidate


class Neighbours(NamedTuple):
    """Nearest first. Where there are too few, the index is -1 and the distance infinite."""

    index: Tensor  # type: ignore[assignment]  # [queries, k]
    distance: Tensor  # [queries, k]

    @classmethod
    def empty(cls, queries: int, k: int) -> "Neighbours":
        return cls(*(torch.full((queries, k), fill, device="cpu") for fill in (-1, torch.inf)))


class _Pass(NamedTuple):
    rows: Tensor  # [R] places among the queries
    pool: Tensor  # [M] ascending indices, with all the neighbours of those
    centre: Tensor  # [D]
    candidates: int
    coarse: int = 0  # if the product is to be in bfloat16, the candidates for that


def rounding(length: Tensor, distance: Tensor) -> Tensor:
    """A product's error in the square of this distance from a query this far from the centre."""
    return _ROUNDING * (length.square() + (length + distance).square())


def coarse_score(length: Tensor, distance: Tensor, width: int, blur: float) -> Tensor:
    """The most that a product in bfloat16 can give for the square of that distance.

    Rounding moves a point by at most `blur` times its length, and the other point's
    length is at most the query's plus the distance. The rounded points' products are exact. They
    and the squared lengths are summed in float32, which errs by at most 2^-24 of the summed sizes
    at each step, or by 2^-126 on underflow; splitting the squares loses 2^-16 of them. Last, the
    sum is rounded, by at most 2^-8 of itself.
    """
    both = 1.02 * (2 * length + distance)  # the length given is a rounded point's
    steps = 4 * (width + 4)  # of the product, the squares and the measured distance, with room
    sums = (steps * 2.0**-24 + 2.0**-16) * both.square() + steps * 2.0**-126
    return (1 + 2.0**-8) * ((distance + blur * both).square() + sums)


def twins(points: Tensor) -> Tensor | None:
    """A number [N] that only identical points [N, D] share; None if none do."""
    direction = torch.from_numpy(np.random.default_rng(0).normal(size=points.shape[1]))
    keys, order = (points @ sent(direction.to(points.dtype), points.device)).cpu().sort()
    repeats = torch.zeros_like(keys, dtype=torch.bool)
    for some in filter(len, (keys[1:] == keys[:-1]).nonzero()[:, 0].split(STRIP)):
        earlier, later = (points[sent(order[each], points.device)] for each in (some, some + 1))
        repeats[some + 1] = (earlier == later).all(1).cpu()
    return (~repeats).cumsum(0)[order.argsort()] if repeats.any() else None


def _first_few(among: Tensor, most: int, *columns: Tensor) -> Tensor:
    """Of the points among [M] that agree in all columns [N], the first few."""
    keys = [column[among].numpy() for column in columns]
    earlier = pd.Series(keys[0]).groupby(keys).cumcount().to_numpy()
    return among[torch.from_numpy(earlier < most)]


@dataclass(frozen=True)
class Search:
    points: Tensor  # [N, D], float32 or float64
    k: int
    backend: str
    groups: Tensor | None  # [N] or [N, G]; points that share a group are never neighbours

    def run(self, queries: Tensor, among: Tensor, twins: Tensor | None) -> Neighbours:
        result = Neighbours.empty(len(queries), self.k)
        if not len(queries) or not len(among):
            return result
        with full_precision():
            work = [self._coarse(one, queries) for one in self._first_passes(queries, among, twins)]
            while work:
                work += self._attempt(work.pop(), queries, result)
        return result

    def _first_passes(self, queries: Tensor, among: Tensor, twins: Tensor | None) -> list[_Pass]:
        rows, count = count_to(len(queries)), self.k + _SPARE
        parts = [rows]
        if twins is not None:
            pool = self._without_surplus(among, twins)
            count += int(twins[pool].bincount()[twins[pool]].median()) - 1  # they tie
            if torch.equal(queries, among):  # so that the pool can still search itself
                parts = [rows[inside := torch.isin(queries, pool)], rows[~inside]]
            among = pool
        # A median is not pulled away by an outlier, and of two clusters it serves one.
        some = torch.linspace(0, len(among) - 1, 33, device="cpu").long()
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

    def _is_symmetric(self, given: _Pass, queries: Tensor, count: int) -> bool:
        is_plain = self.groups is None and self.backend == "torch"
        is_large = count < STRIP < len(given.pool)
        return is_plain and is_large and torch.equal(queries[given.rows], given.pool)

    def _coarse(self, given: _Pass, queries: Tensor) -> _Pass:
        """The pass in bfloat16, if a few queries show that its error lets in few candidates."""
        size, width = len(given.pool), self.points.shape[1]
        most = given.candidates + min(size // _SAVED, 2 * given.candidates)
        is_large = size >= _COARSE_FROM[0] and width >= _COARSE_FROM[1]
        can_pay = QUICK_BF16 and self.points.is_cpu and is_large
        if not (can_pay and self._is_symmetric(given, queries, most)):
            return given
        tried = given._replace(rows=given.rows[:: size // _TRIED])
        _, (_, seeming, own, _) = next(self._proposals(tried, queries, most))
        x = self._centred(given.centre, queries[tried.rows])
        highest = coarse_score(own, seeming[:, self.k - 1].sqrt(), width, blur_of(x, x.bfloat16()))
        needed = (seeming <= highest[:, None]).sum(1).float().quantile(0.9)
        count = int(needed + (needed - self.k) / 2) + _SPARE
        return given._replace(coarse=count) if count <= most else given

    def _groups_of(self, index: Tensor) -> Tensor:
        """[M, G]. Without groups, each point is its own."""
        groups = index if self.groups is None else self.groups[index]
        return sent(groups.view(len(index), -1), self.points.device)

    def _take(self, index: Tensor) -> Tensor:
        return self.points.index_select(0, sent(index, self.points.device))

    def _centred(self, centre: Tensor, index: Tensor) -> Tensor:
        return self._take(index).sub_(centre).float()

    def _distances(self, centre: Tensor, index: Tensor) -> Tensor:
        parts = (self._centred(centre, some) for some in index.split(STRIP))
        return torch.cat([torch.linalg.vector_norm(part, dim=1) for part in parts]).cpu()

    def _attempt(self, given: _Pass, queries: Tensor, result: Neighbours) -> list[_Pass]:
        """Fills in the rows that are sure, and returns the passes for the others."""
        pool, count = given.pool, min(given.coarse or given.candidates, len(given.pool))
        k = min(self.k, count)

        def check(rows: Tensor, proposal: Proposal) -> list[Tensor]:
            found, seeming, own, blur = proposal

            def highest(distance: Tensor) -> Tensor:
                """[R, 1]: the largest score of a point within a distance [R]."""
                if given.coarse:
                    return coarse_score(own, distance, self.points.shape[1], blur)[:, None]
                return (distance.square() + 2 * rounding(own, distance))[:, None]

            asked, found, real = queries[rows], pool.take(found), seeming.isfinite()
            has_all = ~real[:, -1:] | (count == len(pool))
            reach = highest(seeming[:, k - 1].sqrt())
            hopeful, first = has_all | (seeming[:, -1:] > reach), count_to(count) < k
            distance = self._measure(asked, found, real & hopeful & first)
            # The k that seem nearest are measured, and so bound the distance of the true k.
            could_be = real & (seeming <= highest(distance[:, :k].amax(1)))
            sure = has_all | ~could_be[:, -1:]  # no point left out can be nearer
            distance = distance.minimum(self._measure(asked, found, could_be & sure & ~first))
            sure = sure[:, 0]
            best = _nearest(found[sure], distance[sure], k)
            result.index[rows[sure], :k], result.distance[rows[sure], :k] = best
            return [part[~sure] for part in (rows, own, reach[:, 0].sqrt())]

        unsure = starmap(check, self._proposals(given, queries, count))
        rows, own, reach = map(torch.cat, zip(*unsure, strict=True))
        if given.coarse:
            return [given._replace(rows=rows, coarse=0)] if len(rows) else []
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

    def _proposals(
        self, given: _Pass, queries: Tensor, count: int
    ) -> Iterator[tuple[Tensor, Proposal]]:
        """Some rows [R] at a time, with their candidates."""
        pool, fetch = given.pool, partial(self._centred, given.centre)
        tile = STRIP * min(max(1, _TILE // STRIP // self.points.shape[1]), _MOST_STRIPS)
        step = max(1, _PROPOSED // count)
        if self._is_symmetric(given, queries, count):
            dtype = torch.bfloat16 if given.coarse else torch.float32
            found, seeming, own, blur = by_symmetry(pool, fetch, count, tile, dtype)
            for part in (slice(first, first + step) for first in range(0, len(pool), step)):
                yield given.rows[part], Proposal(found[part], seeming[part], own[part], blur)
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

            found, rough = reduce(merged, map(propose, range(0, len(pool), tile)))
            own = torch.linalg.vector_norm(x, dim=1)
            seeming, order = (rough + own[:, None].square()).clamp_min(0).sort(1)
            yield rows, Proposal(found.gather(1, order).cpu(), seeming.cpu(), own.cpu())

    def _measure(self, queries: Tensor, candidates: Tensor, wanted: Tensor) -> Tensor:
        """Distances to the candidates [Q, C] that are wanted, by subtraction; else infinity."""
        distance = torch.full(wanted.shape, torch.inf, device="cpu")
        row, column = wanted.nonzero(as_tuple=True)
        if len(row):
            found = pairs.distances(self.points, candidates[row, column], queries[row])
            distance[row, column] = found
        return distance


def _nearest(candidates: Tensor, distance: Tensor, k: int) -> Neighbours:
    """Of candidates [Q, C]. Positive floats sort as their bits do, so one key breaks ties too."""
    keys = (distance.view(torch.int32).long() << 32) + candidates
    keys = torch.from_numpy(np.sort(keys.numpy())[:, :k])
    distance = (keys >> 32).int().view(torch.float32)
    return Neighbours((keys & 0xFFFFFFFF).masked_fill(distance.isinf(), -1), distance)
