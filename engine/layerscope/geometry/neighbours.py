"""Points to measure and search: in memory, or read from disk in blocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from layerscope.geometry.backends import STRIP
from layerscope.geometry.search import Neighbours as Neighbours
from layerscope.geometry.search import Search, twins
from layerscope.lanes import side_by_side
from layerscope.tensors import count_to, full_precision, sent

BLOCK = 1 << 25  # floats of a layer at once

Reader = Callable[[np.ndarray], np.ndarray]  # ascending rows -> a new array [rows, D]


def as_points(array: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """Vectors [N, D] in float32. True doubles move to the origin first, to keep their digits."""
    x = _tensor(array)
    return (x - x.median(0).values if _has_more_digits(x) else x).float().to(device)


def _tensor(array: np.ndarray | Tensor) -> Tensor:
    return array.detach() if isinstance(array, Tensor) else torch.as_tensor(array, device="cpu")


def _has_more_digits(x: Tensor) -> bool:
    return x.dtype == torch.float64 and not torch.equal(x.float().double(), x)


def _placed(x: Tensor, device: torch.device) -> Tensor:
    """MPS has no doubles, so they stay on the CPU."""
    return x.to("cpu" if device.type == "mps" and x.dtype == torch.float64 else device)


class Points(ABC):
    """N points of width D. Those whose neighbours are listed are the queries.

    The vectors go to the device. All indices, lists and groups are on the host.
    """

    size: int
    width: int
    device: torch.device
    queries: Tensor  # [Q] ascending

    @abstractmethod
    def rows(self, index: Tensor) -> Tensor:
        """A copy [M, D] of the points at ascending indices, in doubles only if they need them."""

    @abstractmethod
    def search(
        self,
        k: int,
        queries: Tensor | None = None,  # [Q] ascending indices; default all queries
        among: Tensor | None = None,  # [M] ascending indices; default all points
        groups: Tensor | None = None,  # [N] or [N, G <= 2]; no neighbour shares a point's group
    ) -> Neighbours: ...

    @property
    def is_sampled(self) -> bool:
        return len(self.queries) < self.size

    def everyone(self) -> Tensor:
        return count_to(self.size)

    def first(self) -> Tensor:
        return self.rows(self.everyone()[:1])[0]

    def spans(self, width: int = 0) -> tuple[Tensor, ...]:
        """All indices in blocks. `width` is that of anything wider that goes with each block."""
        return self.everyone().split(max(1, BLOCK // max(self.width, width)))

    def blocks(self, width: int = 0) -> Iterator[Tensor]:
        return map(self.rows, self.spans(width))

    def gather(self, index: Tensor) -> Tensor:
        """The points [..., D] of indices [...] in any order."""
        rows, places = np.unique(index.numpy(), return_inverse=True)
        x = self.rows(torch.from_numpy(rows))
        return x[sent(places.reshape(index.shape), x.device)]

    def asked(self, members: Tensor) -> Tensor:
        """The queries among members."""
        return self.queries[self._mask(members)[self.queries]]

    def _mask(self, members: Tensor) -> Tensor:
        """[N + 1]: the extra last entry answers for index -1."""
        mask = torch.zeros(self.size + 1, dtype=torch.bool, device="cpu")
        return mask.index_fill_(0, members, True)

    def narrow(
        self, known: Neighbours, k: int, members: Tensor, groups: Tensor | None = None
    ) -> Neighbours:
        """The k neighbours among members [M] of the queries among them.

        They are read from the lists of all queries, `known`. Only a query whose list runs
        out is searched again, so one pass serves every subset, label column and k.
        """
        is_member = self._mask(members)
        listed = is_member[self.queries].nonzero()[:, 0]
        asked = self.queries[listed]
        if known.index.shape[1] < k:
            return self.search(k, asked, members, groups)
        index, distance = (each.index_select(0, listed) for each in known)
        allowed = torch.from_numpy(is_member.numpy().take(index.numpy()))  # quicker than torch
        if groups is not None:
            for column in groups.view(self.size, -1).T:
                allowed &= column[index] != column[asked, None]
        if allowed[:, :k].all():
            return Neighbours(index[:, :k], distance[:, :k])
        ranks = (count_to(k) + 1).repeat(len(index), 1)
        first = torch.searchsorted(allowed.cumsum(1), ranks)  # where the nth allowed one is
        # A list that ends in -1 holds all that there are, and its last place fills up the new one.
        short = (first[:, -1] == index.shape[1]) & (index[:, -1] >= 0)
        first = first.clamp_max(index.shape[1] - 1)
        index, distance = index.gather(1, first), distance.gather(1, first)
        if short.any():
            index[short], distance[short] = self.search(k, asked[short], members, groups)
        return Neighbours(index, distance)

    def narrow_each(self, known: Neighbours, k: int, subsets: list[Tensor]) -> list[Neighbours]:
        return [self.narrow(known, k, members) for members in subsets]


class Space(Points):
    """Points [N, D] in memory, all of them queries, and the back end that searches them."""

    def __init__(self, points: Tensor, backend: str = "torch", doubles: Tensor | None = None):
        self.points, self.backend = points, backend
        # Doubles are given where float32 would lose digits.
        self.exact = (points if doubles is None else doubles).contiguous()
        self.size, self.width = points.shape
        self.device = points.device
        self.queries = self.everyone()

    @classmethod
    def of(
        cls, array: np.ndarray | Tensor, device: torch.device, backend: str = "torch"
    ) -> "Space":
        x = _tensor(array)
        doubles = _placed(x, device) if _has_more_digits(x) else None
        return cls(as_points(x, device), backend, doubles)

    def rows(self, index: Tensor) -> Tensor:
        return self.exact.index_select(0, sent(index, self.exact.device))

    @cached_property
    def _twins(self) -> Tensor | None:
        return twins(self.exact)

    def search(
        self,
        k: int,
        queries: Tensor | None = None,
        among: Tensor | None = None,
        groups: Tensor | None = None,
    ) -> Neighbours:
        queries, among = (self.queries if given is None else given for given in (queries, among))
        return Search(self.exact, k, self.backend, groups).run(queries, among, self._twins)

    def narrow_each(self, known: Neighbours, k: int, subsets: list[Tensor]) -> list[Neighbours]:
        # The lanes together hold a copy of the points.
        if not self.points.is_cpu or self.size < STRIP or self.points.numel() > BLOCK:
            return super().narrow_each(known, k, subsets)
        with full_precision():  # or lanes that each turn TF32 off and on could leave it off
            return side_by_side(partial(self.narrow, known, k), subsets)


@dataclass(frozen=True)
class Streamed(Points):
    """Points that are read a block at a time, so that memory does not grow with their number."""

    read: Reader
    size: int
    width: int
    device: torch.device
    queries: Tensor
    backend: str

    @classmethod
    def of(
        cls,
        read: Reader,
        size: int,
        device: torch.device,
        queries: np.ndarray | None = None,
        backend: str = "torch",
    ) -> "Streamed":
        asked = torch.from_numpy(np.arange(size) if queries is None else queries)
        return cls(read, size, read(np.arange(1)).shape[1], device, asked, backend)

    @cached_property
    def _dtype(self) -> torch.dtype:
        if self.read(np.arange(1)).dtype != np.float64:
            return torch.float32
        blocks = (torch.from_numpy(self.read(some.numpy())) for some in self.spans())
        return torch.float64 if any(map(_has_more_digits, blocks)) else torch.float32

    def rows(self, index: Tensor) -> Tensor:
        x = torch.from_numpy(self.read(index.numpy()))
        return _placed(x.to(self._dtype), self.device)

    def search(
        self,
        k: int,
        queries: Tensor | None = None,
        among: Tensor | None = None,
        groups: Tensor | None = None,
    ) -> Neighbours:
        queries = self.queries if queries is None else queries
        among, step = self.everyone() if among is None else among, max(1, BLOCK // self.width)
        parts = [self._search(k, some, among.split(step), groups) for some in queries.split(step)]
        return Neighbours(*map(torch.cat, zip(*parts, strict=True)))

    def _search(
        self, k: int, queries: Tensor, blocks: tuple[Tensor, ...], groups: Tensor | None
    ) -> Neighbours:
        best = Neighbours.empty(len(queries), k)
        for block in blocks:
            rows = torch.from_numpy(np.union1d(queries, block))
            x, own = self.rows(rows), None if groups is None else groups[rows]
            asked, pool = (torch.searchsorted(rows, some) for some in (queries, block))
            found = Search(x, k, self.backend, own).run(asked, pool, twins(x))
            # Earlier blocks come first, so ties still break by index.
            distance, order = torch.cat([best.distance, found.distance], 1).sort(stable=True)
            index = torch.cat([best.index, rows[found.index]], 1).gather(1, order[:, :k])
            best = Neighbours(index, distance[:, :k])
        return best
