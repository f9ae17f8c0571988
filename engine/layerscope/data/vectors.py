"""Vectors that were computed elsewhere: .npy and .npz files, never unpickled."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from layerscope.data import limits
from layerscope.data.dataset import Column
from layerscope.errors import InputError, first_line, listing

_SHAPE = "Save layers x items x width, items x width, or an .npz with one array a layer."


@dataclass
class Vectors:
    """Layers that are read one at a time, and the label columns that came with them."""

    name: str
    items: int
    readers: Sequence[Callable[[], np.ndarray]]
    columns: dict[str, Column]
    notes: list[str]

    def layer(self, number: int) -> np.ndarray:
        with _reading(self.name):
            return as_floats(self.readers[number](), f"layer {number}")


def as_floats(array: Any, what: str) -> np.ndarray:
    """A finite table [items, width] of float32, or of float64 where that holds more."""
    x = np.asarray(array.detach().cpu().double() if hasattr(array, "detach") else array)
    if x.dtype.kind not in "biuf" or x.ndim != 2 or not x.size:
        raise InputError(f"{what} holds {x.dtype} in shape {x.shape}. Give numbers, items x width.")
    x = np.array(x, np.float64 if x.dtype.itemsize > 4 or x.dtype.kind in "iu" else np.float32)
    if len(bad := np.flatnonzero(~np.isfinite(x).all(1))):
        raise InputError(
            f"Row {bad[0]} (counting from 0) of {what} holds NaN or infinity; {len(bad):,} in all "
            "do. Remove or recompute those rows."
        )
    if (size := max(x.max(), -x.min())) and not 1e-12 < size < 1e12:
        raise InputError(f"The values of {what} reach {size:.1e}. Scale them nearer to 1.")
    return x


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        pickled = "pickle" in str(error) or "Python objects" in str(error)
        cause = "it is or holds a pickle, which could run code" if pickled else first_line(error)
        raise InputError(f"Cannot read {name}: {cause}. {_SHAPE}") from error


def read_vectors(source: Any) -> Vectors:
    """`source` is a path, or an array."""
    if not isinstance(source, str | Path):
        if isinstance(source, list | tuple):
            return _from_named("arrays", {f"layer{n}": a for n, a in enumerate(source)})
        return _from_named("arrays", {"vectors": source})
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file '{source}'. Check the path.")
    with _reading(path.name):
        if not zipfile.is_zipfile(path):
            return _from_named(path.stem, {"vectors": np.load(path, "r", allow_pickle=False)})
        sizes = [member.file_size for member in zipfile.ZipFile(path).infolist()]
        limits.check(sum(sizes), limits.ARCHIVE_BYTES, "bytes when unpacked")
        room = psutil.virtual_memory().available // 2
        limits.check(max(sizes, default=0), room, "bytes in one array", "Save it as .npy.")
        return _from_named(path.stem, np.load(path, allow_pickle=False))


def _natural(name: str) -> list[Any]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _from_named(name: str, arrays: Any) -> Vectors:
    shapes = {key: np.shape(arrays[key]) for key in sorted(arrays, key=_natural)}
    tables = [key for key, shape in shapes.items() if len(shape) > 1]
    notes = []
    if len(tables) == 1 and len(shapes[tables[0]]) == 3:
        stacked = arrays[tables[0]]
        readers = [partial(stacked.__getitem__, layer) for layer in range(len(stacked))]
        items = stacked.shape[1]
        if len(readers) > items:
            raise InputError(f"{name} has shape {stacked.shape}: more layers than items. {_SHAPE}")
    elif tables and {(len(shapes[k]), shapes[k][0]) for k in tables} == {(2, shapes[tables[0]][0])}:
        readers, items = [partial(arrays.__getitem__, k) for k in tables], shapes[tables[0]][0]
        notes += [f"The layers are the arrays {listing(tables)}, in that order."] * (
            len(tables) > 1
        )
    else:
        raise InputError(f"{name} holds the shapes {listing(shapes.values())}. {_SHAPE}")
    if not readers:
        raise InputError(f"{name} holds no layers. {_SHAPE}")
    limits.check(items, limits.ITEMS, "items")
    columns: dict[str, Column] = {
        key: [None if v != v else v.decode() if isinstance(v, bytes) else str(v) for v in values]
        for key in shapes
        if shapes[key] == (items,) and (values := arrays[key].tolist())
    }
    if left := [key for key in shapes if key not in tables and key not in columns]:
        notes.append(f"Left out {listing(left)}: not one value for each of {items:,} items.")
    if "ids" in columns:
        columns["id"] = columns.pop("ids")
    return Vectors(name, items, readers, columns, notes)
