"""One layer as a measure sees it. What several measures need is worked out once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch

from layerscope.data.dataset import Column, find_column
from layerscope.geometry import dimension
from layerscope.geometry.copies import all_coincide
from layerscope.geometry.neighbours import Neighbours, Space
from layerscope.measures.entry import Need
from layerscope.options import GeometryOptions
from layerscope.store.arrays import LayerVectors, Shard
from layerscope.tensors import choose_device

KS = (1, 2, 5, 10, 20, 30, 50)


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
    def groups(self) -> np.ndarray | None:
        """[N]: items of one group are not each other's neighbours."""
        if not self.options.exclude_same:
            return None
        codes = self.classes[find_column(self.options.exclude_same, list(self.columns))][0]
        return np.where(codes < 0, self.size + np.arange(self.size), codes)

    def cached(self, what: str) -> str:
        return f"v{self.version}-{what}"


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
    def vectors(self) -> np.ndarray:  # [N, D], as stored
        return self.stack.vectors.layer(self.place)

    @cached_property
    def space(self) -> Space:
        return Space.of(self.vectors, self.device, self.stack.options.neighbors)

    @cached_property
    def coincide(self) -> bool:
        return all_coincide(self.space.exact)

    def has(self, need: Need) -> bool:
        return need == "vectors" or (
            not self.coincide and (need == "neighbours" or self.stack.label is not None)
        )

    @cached_property
    def neighbours(self) -> Neighbours:  # [N, reach]
        def search() -> Shard:
            index, distance = self.space.search(self.stack.reach)
            return {"index": index.int().cpu().numpy(), "distance": distance.cpu().numpy()}, {}

        arrays = self.stack.vectors.arrays
        shard = self.stack.cached(f"neighbours-{self.place}-{self.stack.reach}")
        arrays.ensure(shard, search)
        index, distance = (torch.from_numpy(arrays.read(shard, n)) for n in Neighbours._fields)
        return Neighbours(index.to(self.device).long(), distance.to(self.device))

    @cached_property
    def dimension(self) -> dimension.Dimension:
        if self.coincide:
            return dimension.Dimension(1, self.stack.size - 1)
        settings = self.stack.options.pick("kept_fraction", "dedupe", "seed")
        return dimension.estimate(self.space, self.neighbours, **settings)
