"""Vectors that were computed elsewhere, copied into the cache as a model's would be."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module

import numpy as np

from layerscope import progress
from layerscope.data.dataset import Dataset
from layerscope.pipelines.machine import estimate
from layerscope.pipelines.vectors.items import Embedded
from layerscope.store.arrays import LayerVectors, row_blocks
from layerscope.store.files import digest
from layerscope.store.workspace import Workspace


@dataclass(frozen=True)
class ImportedVectors:
    dataset: Dataset
    layers: list[int]  # the numbers that the file gave them
    read: Callable[[int, np.ndarray], np.ndarray]  # place among the layers, items -> [items, width]

    @cached_property
    def _firsts(self) -> list[np.ndarray]:
        """Each layer's first vector."""
        return [self.read(place, np.arange(1))[0] for place in range(len(self.layers))]

    @property
    def widths(self) -> list[int]:
        return list(map(len, self._firsts))

    def _blocks(self, place: int) -> Iterator[np.ndarray]:
        for items in row_blocks(len(self.dataset), len(self._firsts[place])):
            yield np.ascontiguousarray(self.read(place, items))

    @cached_property
    def key(self) -> str:
        hashes = []
        for place in progress.track(range(len(self.layers)), "Reading the arrays"):
            content = hashlib.sha256()
            for block in self._blocks(place):
                content.update(block.data)
            hashes.append([(len(self.dataset), self.widths[place]), content.hexdigest()])
        return digest("imported", hashes)

    def _copy(self, vectors: LayerVectors) -> None:
        for place, (shard, first) in enumerate(zip(vectors.shard_names, self._firsts, strict=True)):
            if not vectors.arrays.has(shard):
                name, shape = f"layer-{place}", (len(self.dataset), len(first))
                vectors.arrays.write_layer(shard, name, shape, first.dtype, self._blocks(place))

    def obtain(self, workspace: Workspace, scheduler: str | None = None) -> Embedded:
        vectors = LayerVectors(workspace.arrays(self.key), len(self.layers))
        if not vectors.complete():
            size = len(self.dataset) * sum(first.nbytes for first in self._firsts)
            estimate.require(size, 0, workspace.root)
            with ThreadPoolExecutor(1) as ahead:
                # Measuring comes next, and its imports take as long as a copy of 500 MB.
                ahead.submit(import_module, "layerscope.measures.layer")
                self._copy(vectors)
        return Embedded(
            vectors, self.dataset, self.layers, {"model": None, "tap": None, "pool": None}
        )
