"""Arrays that are read only when indexed, and the vectors that they make up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import psutil

from layerscope.data import limits
from layerscope.data.dataset import Column
from layerscope.data.text import reading
from layerscope.errors import InputError

SHAPES = "Save layers x items x width, items x width, or one array for each layer or item."


@dataclass(frozen=True)
class Array:
    shape: tuple[int, ...]
    kind: str  # NumPy's letter for its type; O is a pickle
    take: Callable[[Any], np.ndarray]  # by an index, as in square brackets

    @classmethod
    def of(cls, value: Any) -> Self:
        if hasattr(value, "detach"):
            kind = "f" if value.is_floating_point() else "c" if value.is_complex() else "i"
            return cls(tuple(value.shape), kind, lambda at: _from_torch(value[at]))
        x = np.asarray(value)
        if x.dtype.kind == "O" and x.ndim == 1:  # in memory, so nothing is unpickled
            x = x.astype(str)
        return cls(x.shape, x.dtype.kind, x.__getitem__)


Arrays = dict[str, Array]


@dataclass
class Vectors:
    """Layers that are read one at a time, and the label columns that came with them."""

    items: int
    numbers: list[int]  # that the file gave its layers
    readers: Sequence[Callable[[np.ndarray], np.ndarray]]  # ascending rows -> [rows, width]
    columns: dict[str, Column] = field(default_factory=dict)
    named: bool = False  # each item is an array with its id as a name, so their order means nothing
    name: str = "arrays"

    def layer(self, place: int, rows: np.ndarray | None = None) -> np.ndarray:
        """[rows, width]. Where the format allows, no other row is read."""
        rows = np.arange(self.items) if rows is None else rows
        with reading(self.name):
            x = _floats(self.readers[place](rows), f"layer {self.numbers[place]}")
        _check(x, rows, f"layer {self.numbers[place]}", is_whole=len(rows) >= min(self.items, 20))
        return x

    def width(self, place: int) -> int:
        with reading(self.name):
            return int(self.readers[place](np.arange(1)).shape[1])


def as_floats(array: Any, what: str) -> np.ndarray:
    """A finite table [items, width] of float32, or of float64 where that holds more."""
    x = _floats(np.array(_from_torch(array) if hasattr(array, "detach") else array), what)
    _check(x, np.arange(len(x)), what, is_whole=True)
    return x


def _from_torch(tensor: Any) -> np.ndarray:
    return np.asarray(tensor.detach().cpu().double())


def _floats(x: np.ndarray, what: str) -> np.ndarray:
    if x.dtype.kind not in "biuf" or x.ndim != 2 or not x.size:
        raise InputError(f"{what} holds {x.dtype} in shape {x.shape}. Give numbers, items x width.")
    wide = x.dtype.itemsize > 4 or x.dtype.kind in "iu"
    return np.require(x, np.float64 if wide else np.float32, ["C", "W", "E"])


def _check(x: np.ndarray, rows: np.ndarray, what: str, *, is_whole: bool) -> None:
    size = np.maximum(x.max(), -x.min())
    if not np.isfinite(size):
        bad = rows[~np.isfinite(x).all(1)]
        raise InputError(
            f"Row {bad[0]} (counting from 0) of {what} holds NaN or infinity; {len(bad):,} of the "
            f"{len(rows):,} rows read do. Remove or recompute those rows."
        )
    if size >= 1e12 or (is_whole and 0 < size <= 1e-12):
        raise InputError(f"The values of {what} reach {size:.1e}. Scale them nearer to 1.")


def check_room(size: int, what: str, remedy: str = "Save an .npy, which is read in parts.") -> None:
    limits.check(size, psutil.virtual_memory().available // 2, f"bytes in {what}", remedy)
