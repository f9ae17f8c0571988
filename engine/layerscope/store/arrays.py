"""Costly, recomputable arrays: safetensors shards in a folder named by their inputs."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from layerscope.store.files import locked, write_bytes

Shard = tuple[dict[str, np.ndarray], dict[str, Any]]  # arrays, and JSON facts about them


def serialise(arrays: dict[str, np.ndarray], facts: dict[str, Any] | None = None) -> bytes:
    packed = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    return save(packed, metadata={"facts": json.dumps(facts or {})})


@dataclass(frozen=True)
class Arrays:
    folder: Path

    def _path(self, shard: str) -> Path:
        return self.folder / f"{shard}.safetensors"

    def has(self, shard: str) -> bool:
        """False also for a truncated shard, whose size disagrees with its header."""
        try:
            self.facts(shard)
        except (OSError, SafetensorError):
            return False
        return True

    def write(self, shard: str, content: Shard) -> None:
        write_bytes(self._path(shard), serialise(*content))

    def lock(self, shard: str) -> Any:
        return locked(self.folder / f"{shard}.lock")

    def ensure(self, shard: str, compute: Callable[[], Shard]) -> None:
        """Compute a missing shard. Of two processes that want it, one computes and one waits."""
        if not self.has(shard):
            with self.lock(shard):
                if not self.has(shard):
                    self.write(shard, compute())

    def names(self, shard: str) -> list[str]:
        with safe_open(self._path(shard), "np") as file:
            return list(file.keys())

    def read(self, shard: str, name: str) -> np.ndarray:
        with safe_open(self._path(shard), "np") as file:
            return np.asarray(file.get_tensor(name))

    def facts(self, shard: str) -> dict[str, Any]:
        with safe_open(self._path(shard), "np") as file:
            return dict(json.loads(file.metadata()["facts"]))


@dataclass(frozen=True)
class LayerVectors:
    """One vector for each item and layer. A shard holds `rows` and some `layer-N` arrays."""

    arrays: Arrays
    shards: int

    @property
    def shard_names(self) -> list[str]:
        return [f"vectors-{number}" for number in range(self.shards)]

    def complete(self) -> bool:
        return all(map(self.arrays.has, self.shard_names))

    def rows(self) -> np.ndarray:
        """The items that have vectors, ascending. `layer` follows this order."""
        return np.unique(np.concatenate([self.arrays.read(s, "rows") for s in self.shard_names]))

    def layer_count(self) -> int:
        return len({name for s in self.shard_names for name in self.arrays.names(s)} - {"rows"})

    def layer(self, layer: int) -> np.ndarray:  # [items, width]
        name, rows, out = f"layer-{layer}", self.rows(), None
        for shard in self.shard_names:
            if name in self.arrays.names(shard):
                part = self.arrays.read(shard, name)
                out = np.empty((len(rows), part.shape[1]), part.dtype) if out is None else out
                out[np.searchsorted(rows, self.arrays.read(shard, "rows"))] = part
        if out is None:
            raise KeyError(name)
        return out
