"""Vectors in a table: a column of lists, or a column for each coordinate."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from layerscope.data.arrays.array import Array, Arrays, check_room
from layerscope.data.dataset import Column
from layerscope.data.files import InputFile
from layerscope.data.formats import Format
from layerscope.data.numeric import is_number
from layerscope.data.tables import arrow
from layerscope.data.tables.cells import Table, from_frame
from layerscope.data.tables.header import counts_up
from layerscope.errors import InputError

_BETWEEN = re.compile(r"[\s,;\[\]()]+")


def read(source: InputFile, format: Format) -> tuple[Arrays, Table]:
    """The vectors, and the other columns."""
    if format.read is arrow.read:
        return _from_shards(arrow.Shards(source))
    if format.name in ("csv", "tsv") and source.options.header_row is None:
        first = "".join(source.top[:1]).strip()
        cells = _BETWEEN.split(first)
        if len(cells) > 2 and all(map(is_number, cells[1:])) and not counts_up(cells):
            spaces = None if re.search(r"[,;\t]", first) else " "  # numpy.savetxt's separator
            delimiter = source.options.delimiter or spaces
            source.options = replace(source.options, header_row=0, delimiter=delimiter)
    return _from_text(format.read(source), source.notes)


def from_dataframe(frame: pd.DataFrame) -> tuple[Arrays, Table]:
    if all(map(pd.api.types.is_numeric_dtype, frame.dtypes)):
        return {"vectors": Array.of(frame)}, {}
    lists = [name for name in frame if len(frame) and np.ndim(frame[name].iloc[0])]
    lists = [name for name in lists if np.asarray(frame[name].iloc[0]).dtype.kind == "f"]
    arrays = {str(name): Array.of(_stacked(frame[name], str(name))) for name in lists}
    table = from_frame(frame.drop(columns=lists))
    return (arrays, table) if arrays else _from_text(table, [])


def _from_shards(shards: arrow.Shards) -> tuple[Arrays, Table]:
    @lru_cache(maxsize=1)
    def whole(name: str, shape: tuple[int, ...]) -> np.ndarray:
        check_room(8 * int(np.prod(shape)), "one column")
        parts, row = [], 0
        for chunk in shards.chunks(name):
            values = getattr(chunk, "storage", chunk)
            for size in shape[1:]:
                sizes = pc.list_value_length(values).fill_null(0).to_numpy()
                if len(odd := np.flatnonzero(sizes != size)):
                    raise _uneven(name, row + odd[0] * len(chunk) // len(sizes))
                values = values.flatten()
            parts.append(values.to_numpy(zero_copy_only=False).reshape(-1, *shape[1:]))
            row += len(chunk)
        return np.concatenate(parts)

    def take(name: str, shape: tuple[int, ...], at: Any) -> np.ndarray:
        return whole(name, shape)[at]

    arrays = {}
    for name, type in zip(shards.names, shards.schema.types, strict=True):
        if re.fullmatch(r"(\w*list<\w+: )+(halffloat|float|double)\b.*", str(type)):
            shape, first = (sum(shards.rows),), shards.first(name)
            while isinstance(first, list):
                shape, first = (*shape, len(first)), next(iter(first), None)  # type: ignore[assignment]
            arrays[name] = Array(shape, "f", partial(take, name, shape))
    table = shards.table([name for name in shards.names if name not in arrays])
    return (arrays, table) if arrays else _from_text(table, shards.source.notes)


def _from_text(table: Table, notes: list[str]) -> tuple[Arrays, Table]:
    lists = [name for name, values in table.items() if _is_list(next(filter(None, values), ""))]
    if lists:
        rows = {name: (_numbers(_parts(v or ""), name) for v in table[name]) for name in lists}
        arrays = {name: Array.of(_stacked(rows[name], name)) for name in lists}
        return arrays, {name: table[name] for name in table if name not in lists}
    stems = defaultdict(list)  # dim_0, dim_1 and so on
    for name, values in table.items():
        if name[-1:].isdigit() and any(map(_is_fraction, filter(None, values))):
            stems[name.rstrip("0123456789")].append(name)
    stem = max(stems, key=lambda each: len(stems[each]), default="")
    numbered = [name for name in table if name[-1:].isdigit() and name.rstrip("0123456789") == stem]
    if len(stems[stem]) < 2:
        return {}, table
    # Whole numbers at either end of a table without a header are ids or class codes.
    first, last = (numbered.index(stems[stem][end]) for end in (0, -1))
    names = numbered[first : last + 1] if stem == "column" else numbered
    notes.append(f"The vectors are the {len(names):,} columns '{names[0]}' to '{names[-1]}'.")
    x = np.stack([_numbers(table[name], name) for name in names], axis=1)
    return {"vectors": Array.of(x)}, {name: table[name] for name in table if name not in names}


def _parts(cell: str) -> Column:
    return [part for part in _BETWEEN.split(cell) if part]


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and not cell.strip().lstrip("+-").isdecimal()


def _is_list(cell: str) -> bool:
    parts = [part or "" for part in _parts(cell) if part != "..."]
    return len(parts) > 1 and all(map(is_number, parts)) and "." in cell


def _numbers(cells: Column, name: str) -> np.ndarray:
    try:
        return np.array([cell or "nan" for cell in cells], float)
    except ValueError as error:
        raise InputError(
            f"Column '{name}' holds more than numbers ({str(error)[:80]}). If vectors were cut "
            "short in printing, save them as Parquet or .npy."
        ) from error


def _stacked(vectors: Iterable[np.ndarray], name: str) -> np.ndarray:
    rows = list(vectors)
    if odd := [row for row, each in enumerate(rows) if np.shape(each) != np.shape(rows[0])]:
        raise _uneven(name, odd[0])
    return np.stack(rows)


def _uneven(name: str, row: int) -> InputError:
    return InputError(
        f"Row {row} (counting from 0) of column '{name}' is empty or of another size than the "
        "first. Give each row one vector of the same width, pooled over its tokens."
    )
