"""The one way in: a path, a built-in name, a list of strings or a DataFrame becomes a Dataset."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from layerscope.data import builtin, labels, sense
from layerscope.data.dataset import Dataset, distinct
from layerscope.data.files import InputFile
from layerscope.data.formats import BY_NAME, Format, format_of
from layerscope.data.images.files import verified
from layerscope.data.tables import items
from layerscope.data.tables.cells import Table, from_frame
from layerscope.errors import InputError, first_line, listing
from layerscope.options import ReadOptions


def read(data: Any, options: ReadOptions, downloads: Path, *, verify: bool = True) -> Dataset:
    """`downloads` receives built-in data sets and what is unpacked. `verify` opens each image."""
    if options.axes or options.keys:
        raise InputError(
            "--axes and --keys apply to vectors, and a model reads items. Drop them, or give the "
            "vectors to `layerscope import`."
        )
    dataset = _read_any(data, options, downloads)
    if not len(dataset):
        found = "".join(f" {note}" for note in dataset.notes)
        raise InputError(f"'{dataset.name}' has no items.{found} Check the file, and --text.")
    sense.check(dataset, options, from_file=isinstance(data, str | Path))
    dataset = prepare(dataset, options, downloads)
    return verified(dataset) if dataset.images and verify else dataset


def prepare(dataset: Dataset, options: ReadOptions, downloads: Path) -> Dataset:
    """Settle the labels and ids, and choose the items."""
    if isinstance(options.labels_from, pd.DataFrame):
        labels.join(dataset, from_frame(options.labels_from), options)
    elif options.labels_from:
        with opened(options.labels_from, beside(options), downloads) as source:
            labels.join(dataset, read_table(source), options)
        dataset.notes += source.notes
    ids = distinct(dataset.ids)
    dataset.note(sum(map(str.__ne__, ids, dataset.ids)), "repeated id", "Numbered {} with #2 on.")
    dataset.ids = ids
    if options.label:
        dataset.label = dataset.column(options.label)
    labels.tidy(dataset)
    labels.drop_placeholders(dataset)
    sense.check_label(dataset)
    if options.min_class_size:
        dataset = labels.without_small_classes(dataset, options.min_class_size)
    dataset = dataset.sample(options.limit, options.seed)
    labels.note_unlabelled(dataset)
    return dataset


@contextmanager
def opened(name: str | Path, options: ReadOptions, downloads: Path) -> Iterator[InputFile]:
    path = Path(name).expanduser()
    if not str(name) or not os.path.exists(path):  # noqa: PTH110 - a long name must not raise
        raise InputError(
            f"There is no file or folder '{str(name)[:200]}'. Check the path, or use a "
            f"built-in name: {listing(builtin.SOURCES)}."
        )
    try:
        yield InputFile(path, options, downloads)
    except OSError as error:
        raise InputError(f"Cannot read '{name}': {first_line(error)}. Check it.") from error


def beside(options: ReadOptions) -> ReadOptions:
    """For a second file, to which the options on parsing do not apply."""
    return ReadOptions(**options.pick("text", "label", "id_column"))


def table_format(source: InputFile) -> Format:
    """Of a file that should be a table: text of no known kind is CSV."""
    format = format_of(source)
    is_plain = source.options.format == "auto" and format.name in ("lines", "concepts")
    return BY_NAME["csv"] if is_plain else format


def read_table(source: InputFile) -> Table:
    format = table_format(source)
    if format.gives != "table":
        raise InputError(f"{source.path.name} is {format.name}, not a table. Give a CSV file.")
    table: Table = format.read(source)
    return table


def read_items(source: InputFile, format: Format) -> Dataset:
    if format.gives == "vectors":
        raise InputError(f"{source.path.name} holds vectors, not items. Use `layerscope import`.")
    found = format.read(source)
    if isinstance(found, Dataset):
        return items.without_empty(replace(found, notes=source.notes + found.notes))
    return items.from_table(found, source.options, source.notes, source.path.parent)


def column_names(name: str, options: ReadOptions, downloads: Path) -> list[str]:
    """Of a table file, so that a form can offer them; empty for other data."""
    if name in builtin.SOURCES:
        return []
    with opened(name, options, downloads) as source:
        format = format_of(source)
        return list(format.read(source)) if format.gives == "table" else []


def holds_vectors(data: Any, options: ReadOptions, downloads: Path) -> bool:
    if not isinstance(data, str | Path) or data in builtin.SOURCES:
        return False
    with opened(data, options, downloads) as source:
        return format_of(source).gives == "vectors"


def is_source(name: str) -> bool:
    """Whether a string names data, rather than being an item itself."""
    has_suffix = bool(re.fullmatch(r"\S+\.[a-z]\w{1,6}", name))
    return name in builtin.SOURCES or has_suffix or os.path.exists(name)  # noqa: PTH110


def _read_any(data: Any, options: ReadOptions, downloads: Path) -> Dataset:
    name, notes = "data", list[str]()
    if isinstance(data, str) and data in builtin.SOURCES and not Path(data).is_file():
        name, data = data, builtin.fetch(data, downloads, notes, keep_headers=options.keep_headers)
        options = replace(options, quotes="literal")
    if isinstance(data, str | Path):
        with opened(data, options, downloads) as source:
            dataset = read_items(source, format_of(source))
        stem = re.sub(r"(\.[A-Za-z]\w{1,6})?(\.gz|\.bz2|\.xz)?$", "", source.path.resolve().name)
        dataset.name = stem if name == "data" else name
        return dataset
    if not isinstance(data, pd.DataFrame):
        listed = isinstance(data, Iterable) and not isinstance(data, dict)
        data = items.as_frame(list(data) if listed else [data])
    dataset = items.from_table(from_frame(data), options, notes, Path())
    dataset.name, dataset.label = name, "era" if name == "sotu" else dataset.label
    return dataset
