"""Vectors that were computed elsewhere, copied into the cache as a model's would be."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from layerscope import progress
from layerscope.data.dataset import Dataset
from layerscope.pipelines.running import estimate
from layerscope.pipelines.vectors.items import Embedded
from layerscope.store.arrays import LayerVectors
from layerscope.store.files import digest
from layerscope.store.workspace import Workspace


@dataclass(frozen=True)
class ImportedVectors:
    dataset: Dataset
    layers: list[int]  # the numbers that the file gave them
    read: Callable[[int], np.ndarray]  # place among the layers -> [items, width]

    @cached_property
    def _hashes(self) -> tuple[list[Any], int]:
        """Of each layer, and the bytes of all."""
        hashes, size = [], 0
        for place in progress.track(range(len(self.layers)), "Reading the arrays"):
            x = np.ascontiguousarray(self.read(place))
            hashes.append([x.shape, hashlib.sha256(x.data).hexdigest()])
            size += x.nbytes
        return hashes, size

    @property
    def key(self) -> str:
        return digest("imported", self._hashes[0])

    def obtain(self, workspace: Workspace, scheduler: str | None = None) -> Embedded:
        vectors, size = LayerVectors(workspace.arrays(self.key), len(self.layers)), self._hashes[1]
        if not vectors.complete():
            estimate.require(size, 4 * size / len(self.layers), workspace.root)
        rows = np.arange(len(self.dataset))
        for place, shard in enumerate(vectors.shard_names):
            if not vectors.arrays.has(shard):
                content = {"rows": rows, f"layer-{place}": self.read(place)}
                vectors.arrays.write(shard, (content, {}))
        return Embedded(vectors, self.dataset, self.layers, None)
