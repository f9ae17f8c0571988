"""Costly, recomputable arrays: safetensors shards in a folder named by their inputs."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from layerscope.store.files import locked, replacing, write_bytes

Shard = tuple[dict[str, np.ndarray], dict[str, Any]]  # arrays, and JSON facts about them

_WINDOW = 1 << 27  # bytes mapped at once, since the pages that are read count as our memory
_TYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "I64": "<i8"}


def row_blocks(rows: int, width: int) -> list[np.ndarray]:
    """The row numbers in even blocks, each of which is small beside a large layer."""
    return np.array_split(np.arange(rows), min(rows, 1 + 8 * rows * width // _WINDOW))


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

    def write_layer(
        self, shard: str, name: str, shape: tuple[int, int], dtype: np.dtype, blocks: Iterable[Any]
    ) -> None:
        """A shard of `rows` and one array, written block by block.

        safetensors' own writer takes only whole arrays. A memory-mapped one would need a second
        copy on disk, and all its pages would count as our memory while they are written.
        """
        rows = np.arange(shape[0], dtype="<i8")
        end = rows.nbytes + math.prod(shape) * dtype.itemsize
        kind = f"F{8 * dtype.itemsize}"
        entries = {
            "__metadata__": {"facts": "{}"},
            "rows": {"dtype": "I64", "shape": rows.shape, "data_offsets": [0, rows.nbytes]},
            name: {"dtype": kind, "shape": shape, "data_offsets": [rows.nbytes, end]},
        }
        header = json.dumps(entries).encode()
        header += b" " * (-len(header) % 8)
        with replacing(self._path(shard)) as file:
            file.write(len(header).to_bytes(8, "little") + header + rows.tobytes())
            for block in blocks:
                file.write(np.ascontiguousarray(block, _TYPES[kind]).data)

    def mapped(self, shard: str, name: str) -> np.ndarray:
        """An array that is read only where it is indexed. safetensors can only slice."""
        with self._path(shard).open("rb") as file:
            size = int.from_bytes(file.read(8), "little")
            entry = json.loads(file.read(size))[name]
            start = 8 + size + entry["data_offsets"][0]
            return np.memmap(file, _TYPES[entry["dtype"]], "r", start, tuple(entry["shape"]))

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

    @cached_property
    def _homes(self) -> dict[str, list[tuple[str, np.ndarray]]]:
        """Layer -> its shards, each with the places of its rows among all."""
        rows, homes = self.rows(), defaultdict(list)
        for shard in self.shard_names:
            places = np.searchsorted(rows, self.arrays.read(shard, "rows"))
            for name in self.arrays.names(shard) if len(places) else ():
                homes[name].append((shard, places))
        return dict(homes)

    @cached_property
    def _likes(self) -> dict[str, np.ndarray]:
        """Layer -> its first row [1, width]."""
        homes = {name: own[0][0] for name, own in self._homes.items() if name != "rows"}
        return {
            name: np.array(self.arrays.mapped(shard, name)[:1]) for name, shard in homes.items()
        }

    def layer(self, layer: int, places: np.ndarray | None = None) -> np.ndarray:
        """[items, width], or only the items at some distinct places."""
        homes = self._homes[name := f"layer-{layer}"]
        like = self._likes[name]
        size = 1 + max(own.max() for _, own in homes)
        places = np.arange(size) if places is None else places
        slots = np.full(size, -1)
        slots[places] = np.arange(len(places))
        out = np.empty((len(places), like.shape[1]), like.dtype)
        for shard, own in homes:
            wanted = np.flatnonzero(slots[own] >= 0)
            windows = wanted * like.nbytes // _WINDOW
            for some in np.split(wanted, np.flatnonzero(np.diff(windows)) + 1):
                if len(some):
                    out[slots[own[some]]] = self.arrays.mapped(shard, name)[some]
        return out

    def width(self, layer: int) -> int:
        return self._likes[f"layer-{layer}"].shape[1]
