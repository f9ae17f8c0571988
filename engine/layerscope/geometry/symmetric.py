"""Candidate neighbours of all points among themselves, from half of the matrix product.

Each strip of points meets only the points up to its own end, and the earlier ones read it by
column. A point's first scores set it a limit that enough of them are below. From then on only
the few scores below their limits are kept, and those are sorted at the end.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from layerscope.geometry.backends import STRIP
from layerscope.tensors import linear

_BITS = {torch.float32: torch.int32, torch.bfloat16: torch.int16}
_FOLDS = 256
_ROWS = 64  # of scores that are sifted at once on a CPU
_SIGMAS = 3  # of room in a guessed limit
_PENDING = 1 << 22  # scores, and
_GROWTH = 2  # times the lists' size, beyond which they are sorted early to save memory


class Proposal(NamedTuple):
    found: Tensor  # [R, C] the candidates' places in the pool
    seeming: Tensor  # [R, C] the squared distances at which they seem to lie, ascending
    lengths: Tensor  # [R] the queries' distances from the centre
    blur: float = 0  # as `blur_of`, if the points were rounded


def by_symmetry(
    members: Tensor, fetch: Callable[[Tensor], Tensor], count: int, tile: int, dtype: torch.dtype
) -> Proposal:
    """For all members, with places among them.

    The distances ascend, and no point that is left out seems nearer than the last. Those that
    tie with the last may have any place, and in bfloat16 may stand for no point at all. `fetch`
    gives the centred points of some members, at most a tile of whole strips at once. Needs
    C < STRIP < M.
    """
    # In sorted data, a whole strip can beat every earlier limit; in shuffled data few points do.
    order = torch.from_numpy(np.random.default_rng(0).permutation(size := len(members)))
    lists, squares, blur = None, [], 0.0
    for first in range(0, size, tile):
        held = _lifted(x := fetch(members[order[first : first + tile]]), dtype)
        blur = max(blur, blur_of(x, held[:, :-4]))
        lists = lists or _Lists(size, count, held)
        for start in range(first, size, STRIP):
            before = min(start - first, len(held))
            x = held[before:][:STRIP]
            if not len(x):
                x = _lifted(fetch(members[order[start : start + STRIP]]), dtype)
            turned = torch.cat([-2 * x[:, :-4], x[:, -2:], x[:, -4:-2]], 1)
            scores = linear(turned, held[: before + STRIP])  # [strip, points up to its end]
            scores.diagonal(before).fill_(torch.inf)
            if not first:
                squares.append(x[:, -2:].float().sum(1))
                lists.set_limits(scores, start)
            lists.admit(scores, start, first, before)
    assert lists
    found, rough = (part.cpu() for part in lists.settle())
    back, lengths = order.argsort(), torch.cat(squares).sqrt().cpu()
    seeming = rough.view(dtype).index_select(0, back).float().clamp_min(0)
    return Proposal(order.take(found.index_select(0, back).long()), seeming, lengths[back], blur)


def blur_of(x: Tensor, rounded: Tensor) -> float:
    """The most that rounding has moved any of these points [M, D], as a share of its length."""
    if x.dtype == rounded.dtype:
        return 0.0
    length, shares = partial(torch.linalg.vector_norm, dim=1), []
    underflow = (x.shape[1] * 2.0**-126) ** 0.5  # what a length's squares may lose
    for true, near in zip(x.split(STRIP), rounded.split(STRIP), strict=True):
        shares.append((length(near.float().sub_(true)) + underflow) / length(true))
    return min(float(torch.cat(shares).max()), 2.0**-8)  # the worst that bfloat16 can do


def _lifted(x: Tensor, dtype: torch.dtype) -> Tensor:
    """[x, 1, 1, |x|^2 in two parts], so that one product is a distance, and is rounded last."""
    lifted = x.new_ones(len(x), x.shape[1] + 4, dtype=dtype)
    lifted[:, :-4] = x
    parts = lifted[:, :-4].split(STRIP)
    square = torch.cat([torch.linalg.vector_norm(part.float(), dim=1) for part in parts]).square()
    lifted[:, -2] = square
    lifted[:, -1] = square - lifted[:, -2]
    return lifted


class _Lists:
    """Scores are held as their bits: positive floats sort as those do, and much faster."""

    def __init__(self, size: int, count: int, like: Tensor) -> None:
        self.count, self.bits = count, _BITS[like.dtype]
        self.limits = like.new_full([size], torch.inf).view(self.bits)
        self.keys: list[Tensor] = []  # each score, below its point's number
        self.others: list[Tensor] = []

    def set_limits(self, scores: Tensor, start: int) -> None:
        """If C folds of a row have their minima below a limit, so have C of its scores."""
        rank = self.count
        if scores.dtype == torch.bfloat16:  # the later points will most likely make up the rest
            expected = self.count * scores.shape[1] / len(self.limits)
            rank = min(rank, int(expected + _SIGMAS * expected**0.5))
        folds = _FOLDS if 2 * self.count < _FOLDS else STRIP
        whole = scores.view(self.bits)[:, : scores.shape[1] // folds * folds]
        minima = whole.unflatten(1, (-1, folds)).amin(1)
        self.limits[start : start + STRIP] = _kth(minima, rank)

    def admit(self, scores: Tensor, start: int, first: int, before: int) -> None:
        """Rows count from `start` and columns from `first`. Those `before` read their column."""
        by_column = self.limits[first : first + scores.shape[1]].clone()
        by_column[before:].fill_(torch.iinfo(self.bits).min)
        across, down = _below(scores.view(self.bits), self.limits[start : start + STRIP], by_column)
        row, column, values = across
        self._add(start + row, first + column, values)
        row, column, values = down
        self._add(first + column, start + row, values)
        if sum(map(len, self.keys)) > max(_PENDING, _GROWTH * self.count * len(self.limits)):
            found, values = self.settle()
            self.limits = values[:, -1].clone()
            self._add(self._points().repeat(1, self.count), found, values)

    def _points(self) -> Tensor:
        return torch.arange(len(self.limits), device=self.limits.device)[:, None]

    def _add(self, points: Tensor, others: Tensor, values: Tensor) -> None:
        self.keys.append(((points << 32) + values).flatten())
        self.others.append(others.flatten().int())

    def settle(self) -> tuple[Tensor, Tensor]:
        """Takes out each point's best [N, C] and their scores. Its limit fills up a short list."""
        points = self._points()
        self._add(points[-1:] + 1, points[:1], self.limits[:1])  # so that every list has an end
        keys, others, self.keys, self.others = torch.cat(self.keys), torch.cat(self.others), [], []
        keys, order = keys.sort()
        starts = torch.searchsorted(keys, (points << 32) - (1 << 31))
        places = (starts + torch.arange(self.count, device=keys.device)).clamp_max(len(keys) - 1)
        values = (keys[places] - (points << 32)).minimum(self.limits[:, None])
        return others[order[places]], values.to(self.bits)


def _kth(values: Tensor, rank: int) -> Tensor:
    """Of each row, counting from 0. On a CPU, NumPy is several times faster at this."""
    if values.is_cpu:
        return torch.from_numpy(np.partition(values.int().numpy(), rank)[:, rank])
    return values.kthvalue(rank + 1).values


def _below(values: Tensor, by_row: Tensor, by_column: Tensor) -> list[Sequence[Tensor]]:
    """The rows, columns and values that are below their row's limit; then below their column's."""
    if not values.is_cpu:
        places = [(values < each).nonzero(as_tuple=True) for each in (by_row[:, None], by_column)]
        return [(*own, values[own]) for own in places]
    # NumPy is quicker at this, and a few rows at a time are read from memory only once.
    scores, across, down = values.numpy(), by_row.numpy(), by_column.numpy()
    width, found, flat = len(down), [], []
    for first in range(0, len(scores), _ROWS):
        some = scores[first : first + _ROWS]
        hits = np.flatnonzero((some < across[first : first + _ROWS, None]) | (some < down))
        found.append(some.ravel()[hits])
        flat.append(hits + first * width)
    score, place = np.concatenate(found), np.concatenate(flat)
    row = place // width
    column = place - row * width
    kept = (np.flatnonzero(score < limit) for limit in (across[row], down[column]))
    return [[torch.from_numpy(each[own]) for each in (row, column, score)] for own in kept]
