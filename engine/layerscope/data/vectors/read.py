"""The way in for vectors: files or arrays, with what is known of their items."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerscope.data import read
from layerscope.data.arrays import stores
from layerscope.data.arrays.array import SHAPES, Array, Arrays, Vectors
from layerscope.data.dataset import Dataset
from layerscope.data.files import InputFile
from layerscope.data.tables.cells import Table, from_frame
from layerscope.data.text import reading
from layerscope.data.vectors import described, tabular
from layerscope.data.vectors.layout import arranged
from layerscope.errors import InputError, listing
from layerscope.options import ReadOptions


@dataclass(frozen=True)
class Imported:
    vectors: Vectors
    dataset: Dataset  # the chosen items
    rows: np.ndarray  # [items] of the vectors, ascending


def read_vectors(
    data: Any, items: Any, options: ReadOptions, downloads: Path, load_torch: Callable[..., Any]
) -> Imported:
    """Options on parsing apply to `items` if it is given, and otherwise to `data`."""
    name, notes, found = "arrays", list[str](), []
    if isinstance(data, str | Path):
        with read.opened(data, options if items is None else ReadOptions(), downloads) as source:
            source.load_torch = load_torch
            arrays, table = _from_file(source)
        name, notes = source.path.resolve().stem, source.notes
    else:
        with reading("the arrays"):
            arrays, table = _from_memory(data)
    if isinstance(items, pd.DataFrame):
        found = [described.from_table(from_frame(items), len(items), options)]
    elif items is not None:
        with read.opened(items, options, downloads) as source:
            source.load_torch = load_torch
            found = described.readings(source)
        notes += source.notes
    counts = {described.rows_in(table)} if table else set(map(len, found))
    with reading(name):
        vectors = replace(arranged(arrays, name, counts, options, notes), name=name)
    own = replace(options, text=None, id_column=None) if found else options
    whole = described.from_table(table | vectors.columns, vectors.items, own)
    if found:
        whole = described.merged(vectors, whole, found, options)
    whole.name, whole.notes = name, notes + whole.notes
    dataset = read.prepare(whole, options, downloads)
    place = {id: row for row, id in enumerate(whole.ids)}
    return Imported(vectors, dataset, np.array([place[id] for id in dataset.ids]))


def _from_file(source: InputFile) -> tuple[Arrays, Table]:
    format, name = read.table_format(source), source.path.name
    if format.gives == "vectors":
        with reading(name):
            return format.read(source), {}
    arrays, table = tabular.read(source, format) if format.gives == "table" else ({}, {})
    if not arrays:
        held = f"no vectors in its columns {listing(table, 5)}" if table else "no vectors"
        raise InputError(
            f"{name} holds {held}. To compute some, use `layerscope profile`. {SHAPES}"
        )
    return arrays, table


def _from_memory(data: Any) -> tuple[Arrays, Table]:
    if isinstance(data, pd.DataFrame):
        return tabular.from_dataframe(data)
    if not isinstance(data, list | tuple):
        return dict(stores.flattened(data, "")), {}
    arrays = {f"layer{n}": Array.of(each) for n, each in enumerate(data)}
    if arrays and all(len(each.shape) == 1 for each in arrays.values()):
        return {"vectors": Array.of(np.stack([each.take(...) for each in arrays.values()]))}, {}
    return arrays, {}
