"""One layer as a measure sees it. What several measures need is worked out once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
import torch

from layerscope.data.dataset import Column, find_column
from layerscope.data.numeric import as_numbers
from layerscope.geometry import copies, dimension, overlap
from layerscope.geometry.imbalance import imbalances
from layerscope.geometry.moments import Moments
from layerscope.geometry.neighbours import Neighbours, Points, Space, Streamed
from layerscope.measures.entry import Need
from layerscope.options import GeometryOptions
from layerscope.store.arrays import LayerVectors
from layerscope.tensors import choose_device

KS = (1, 2, 5, 10, 20, 30, 50)
_RANKED = 1000  # queries of the imbalance
_HELD = 1 << 27  # floats of all layers that may stay in memory between their comparisons


@dataclass(frozen=True)
class Stack:
    """The layers and their items: all that a task needs, wherever it runs."""

    vectors: LayerVectors
    numbers: list[int]  # of the layers
    size: int
    columns: dict[str, Column]
    label: str | None
    options: GeometryOptions
    version: int  # of the pipeline; it names what is cached beside the vectors

    @property
    def ks(self) -> list[int]:
        return sorted(k for k in {*KS, self.options.k} if k < self.size)

    @property
    def reach(self) -> int:
        """Neighbours in the full lists."""
        return min(self.size - 1, max(*KS, self.options.k))

    @cached_property
    def classes(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Column -> class numbers [N], -1 for none, and the classes' names."""
        return {name: pd.factorize(np.array(v, object)) for name, v in self.columns.items()}

    @cached_property
    def families(self) -> np.ndarray | None:
        """[N]: a number for each value of --exclude-same."""
        if not self.options.exclude_same:
            return None
        codes = self.classes[find_column(self.options.exclude_same, list(self.columns))][0]
        return np.where(codes < 0, self.size + np.arange(self.size), codes)

    @cached_property
    def originals(self) -> np.ndarray:
        """[N]: the first of each item's copies. It is the same at every layer, as chance is."""
        firsts = [self.layer(place).firsts for place in self.spread]
        return copies.in_most(firsts) if firsts else np.arange(self.size)

    @cached_property
    def repeated(self) -> int:
        return int((self.originals != np.arange(self.size)).sum())

    @cached_property
    def properties(self) -> dict[str, np.ndarray]:
        """Column -> values [N], NaN for none."""
        names = (find_column(name, list(self.columns)) for name in self.options.property)
        return {name: as_numbers(self.columns[name], name, []) for name in names}

    @cached_property
    def queries(self) -> np.ndarray:
        """The items whose neighbours are found, ascending."""
        return self._sample(self.size, self.options.queries or self.size)

    def _sample(self, size: int, count: int) -> np.ndarray:
        random = np.random.default_rng([self.options.seed, size])  # not the decimation's stream
        return np.sort(random.choice(size, min(size, count), replace=False))

    @cached_property
    def spread(self) -> list[int]:
        """The places of the layers whose items differ."""
        return [place for place in range(len(self.numbers)) if not self.layer(place).coincide]

    @cached_property
    def ranked(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Some queries [R], and their nearest neighbours in each spread layer [R, layers]."""
        some = self._sample(len(self.queries), _RANKED)
        nearest = [self.layer(place).neighbours.index[some, 0] for place in self.spread]
        return torch.from_numpy(self.queries[some]), torch.stack(nearest, 1)

    @cached_property
    def _held(self) -> dict[int, "Layer"]:
        places = range(len(self.numbers))
        floats = self.size * sum(self.vectors.width(place) + 4 * self.reach for place in places)
        return {place: Layer(self, place) for place in places if floats <= _HELD}

    def layer(self, place: int) -> "Layer":
        """For comparing layers. Where all fit in memory, each is read only once."""
        return self._held.get(place) or Layer(self, place)

    def cached(
        self, what: str, compute: Callable[[], dict[str, np.ndarray]], *names: str
    ) -> list[np.ndarray]:
        """The named arrays of a computation, which is kept beside the vectors."""
        shard = f"v{self.version}-{what}"
        if len(self.queries) < self.size:
            shard += f"-queries-{len(self.queries)}-{self.options.seed}"
        self.vectors.arrays.ensure(shard, lambda: (compute(), {}))
        return [self.vectors.arrays.read(shard, name) for name in names]


@dataclass(frozen=True)
class Layer:
    stack: Stack
    place: int

    @property
    def number(self) -> int:
        return self.stack.numbers[self.place]

    @property
    def device(self) -> torch.device:
        return choose_device(self.stack.options.device)

    @cached_property
    def stored(self) -> Streamed:
        """The points as they lie on disk, for whatever can go through them in blocks."""
        stack, read = self.stack, partial(self.stack.vectors.layer, self.place)
        return Streamed.of(read, stack.size, self.device, stack.queries, stack.options.neighbors)

    @cached_property
    def points(self) -> Points:
        """The points to search. With every item a query, they are best held in memory."""
        if self.stored.is_sampled:
            return self.stored
        return Space.of(self.stack.vectors.layer(self.place), self.device, self.stored.backend)

    @cached_property
    def groups(self) -> torch.Tensor | None:
        """[N, G]: items that share one are not neighbours in a measure of labels."""
        stack = self.stack
        columns = [] if stack.families is None else [stack.families]
        if stack.repeated:
            columns.append(stack.originals)
        return torch.from_numpy(np.column_stack(columns)) if columns else None

    @cached_property
    def coincide(self) -> bool:
        return copies.all_coincide(self.stored)

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.stored)

    def has(self, need: Need) -> bool:
        return need == "vectors" or (
            not self.coincide and (need == "neighbours" or self.stack.label is not None)
        )

    @cached_property
    def neighbours(self) -> Neighbours:  # [queries, reach]
        def search() -> dict[str, np.ndarray]:
            index, distance = self.points.search(self.stack.reach)
            return {"index": index.int().numpy(), "distance": distance.numpy()}

        what = f"neighbours-{self.place}-{self.stack.reach}"
        index, distance = map(
            torch.from_numpy, self.stack.cached(what, search, *Neighbours._fields)
        )
        return Neighbours(index.long(), distance)

    @cached_property
    def repeats(self) -> copies.Copies:
        def find() -> dict[str, np.ndarray]:
            found = copies.find(self.points, self.neighbours)
            return {name: pairs.numpy() for name, pairs in found._asdict().items()}

        what = f"copies-{self.place}-{self.stack.reach}"
        pairs = self.stack.cached(what, find, *copies.Copies._fields)
        return copies.Copies(*map(torch.from_numpy, pairs))

    @property
    def firsts(self) -> np.ndarray:
        """[N]: the first of the points that count as one in this layer."""
        return self.repeats.firsts(self.stack.size, near=self.stack.options.dedupe)

    @cached_property
    def dimension(self) -> dimension.Dimension:
        if self.coincide:
            return dimension.Dimension(1, self.stack.size - 1)
        settings = self.stack.options.pick("kept_fraction", "dedupe", "seed")
        return dimension.estimate(self.points, self.neighbours, self.repeats, **settings)

    @cached_property
    def _strangers(self) -> Neighbours:
        """The neighbours [Q, reach] that share no group with their query."""
        everyone = self.stored.everyone()
        return self.stored.narrow(self.neighbours, self.stack.reach, everyone, self.groups)

    def with_labels(self, column: str) -> overlap.LabelOverlap | None:
        labels = torch.from_numpy(self.stack.classes[column][0])
        return overlap.with_labels(self.stored, self._strangers, labels, self.groups)

    def predicted(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """The queries' values of a property [Q], and the means of their k neighbours [Q, reach]."""
        values = self.stack.properties[column]
        return overlap.with_values(self.stored, self._strangers, values, self.groups)

    @cached_property
    def imbalances(self) -> dict[int, float]:
        """Layer number -> the information imbalance from that layer to this."""
        stack = self.stack
        if self.coincide:
            return {}

        def rank() -> dict[str, np.ndarray]:
            if len(stack.spread) == 1:  # its own nearest neighbours have rank 1
                return {"from": np.array([2 / stack.size])}
            return {"from": imbalances(self.stored, *stack.ranked)}

        [values] = stack.cached(f"imbalance-{self.place}-{stack.options.seed}", rank, "from")
        return {stack.numbers[p]: float(v) for p, v in zip(stack.spread, values, strict=True)}
