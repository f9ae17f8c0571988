"""The one way in: a path, a built-in name, a list of strings or a DataFrame becomes a Dataset."""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from layerscope.data import builtin, conll, images, items, labels, limits, proteins, tables
from layerscope.data.dataset import Dataset, distinct, find_column, row_ids
from layerscope.data.delimited import read_delimited
from layerscope.data.records import read_json
from layerscope.data.text import PACKED_SUFFIXES, read_text, unpacked, unpacker
from layerscope.errors import InputError, first_line, listing
from layerscope.options import ReadOptions

_SUFFIXES = {
    "csv": ".csv",
    "tsv": ".tsv .tab",
    "json": ".json .jsonl .ndjson",
    "parquet": ".parquet .pq",
    "xlsx": ".xlsx .xlsm .xls .ods",
    "fasta": ".fa .fasta .faa .fas .fna .ffn .pep .afa .a2m .a3m",
    "conllu": ".conllu",
    "columns": ".conll .iob .iob2 .bio",
    "images": ".zip .tar .tgz",
}
_FORMATS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_TABLES = ("csv", "tsv", "json", "parquet", "xlsx")


def read(data: Any, options: ReadOptions, downloads: Path, *, verify: bool = True) -> Dataset:
    """`downloads` receives built-in data sets and unpacked tars. `verify` opens each image."""
    dataset = _read_source(data, options, downloads)
    if not len(dataset):
        found = "".join(f" {note}" for note in dataset.notes)
        raise InputError(f"'{dataset.name}' has no items.{found} Check the file, and --text.")
    dataset = prepare(dataset, options)
    return images.verified(dataset) if dataset.images and verify else dataset


def prepare(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Settle the labels and ids, and choose the items."""
    if options.labels_from:
        labels.join(dataset, read_table(options.labels_from, options, dataset.notes), options)
    ids = distinct(dataset.ids)
    dataset.note(sum(map(str.__ne__, ids, dataset.ids)), "repeated id", "Numbered {} with #2 on.")
    dataset.ids = ids
    labels.tidy(dataset)
    if options.label:
        dataset.label = dataset.column(options.label)
    if options.min_class_size:
        dataset = labels.without_small_classes(dataset, options.min_class_size)
    dataset = dataset.sample(options.limit, options.seed)
    labels.note_unlabelled(dataset)
    return dataset


def read_table(
    source: Any, options: ReadOptions, notes: list[str], *, own: bool = False
) -> tables.Table:
    """A table that describes items. Options on parsing apply only if they are its `own`."""
    if isinstance(source, pd.DataFrame):
        return tables.from_frame(source)
    path = existing(source)
    plain = ReadOptions(**options.pick("text", "label", "id_column"))
    options = options if own else plain
    format = options.format if options.format != "auto" else _format_by_name(path)
    return _table(path, format if format in _TABLES else "csv", options, notes)


def column_names(source: str, options: ReadOptions) -> list[str]:
    """Of a table file, so that a form can offer them; empty for other data."""
    if source in builtin.SOURCES:
        return []
    path = existing(source)
    format = format_of(path, options)
    return list(_table(path, format, options, [])) if format in _TABLES else []


def vector_items(table: tables.Table, count: int, options: ReadOptions) -> Dataset:
    """The items of imported vectors: row n of the table describes vector n."""
    rows = len(next(iter(table.values()), range(count)))
    if rows != count:
        raise InputError(
            f"There are {count:,} vectors in each layer and {rows:,} rows of items. "
            "Give one row for each vector, in the same order, below a header row."
        )
    table = dict(table)
    shown = options.text or items.known_column(table, tables.ITEM_COLUMNS)
    content = table.pop(find_column(shown, list(table))) if shown else [None] * count
    dataset = items.describe(table, options)
    dataset.kind, dataset.items = "vectors", [item or "" for item in content]
    dataset.ids = dataset.ids or row_ids(count)
    return dataset


def _read_source(data: Any, options: ReadOptions, downloads: Path) -> Dataset:
    name = "data"
    if isinstance(data, str) and data in builtin.SOURCES and not Path(data).is_file():
        name, data = data, builtin.fetch(data, downloads)
        options = replace(options, quotes="literal")
    if isinstance(data, str | Path):
        path = existing(data)
        try:
            dataset = _read_file(path, options, downloads)
        except OSError as error:
            raise InputError(f"Cannot read '{data}': {first_line(error)}. Check it.") from error
        stem = re.sub(r"(\.[A-Za-z]\w{1,6})?(\.gz|\.bz2|\.xz)?$", "", path.resolve().name)
        dataset.name = stem if name == "data" else name
        return dataset
    if not isinstance(data, pd.DataFrame):
        texts = list(data) if isinstance(data, Iterable) and not isinstance(data, dict) else [data]
        if not all(isinstance(text, str) for text in texts):
            raise InputError("Give the data as a path, a list of strings or a DataFrame.")
        data = pd.DataFrame({"text": texts})
    dataset = items.from_table(tables.from_frame(data), options, [], Path())
    dataset.name, dataset.label = name, "era" if name == "sotu" else dataset.label
    return dataset


def is_source(name: str) -> bool:
    """Whether a string names data, rather than being an item itself."""
    has_suffix = bool(re.fullmatch(r"\S+\.[a-z]\w{1,6}", name))
    return name in builtin.SOURCES or has_suffix or os.path.exists(name)  # noqa: PTH110


def existing(source: str | Path) -> Path:
    path = Path(source).expanduser()
    if not str(source) or not os.path.exists(path):  # noqa: PTH110 - a long name must not raise
        raise InputError(
            f"There is no file or folder '{str(source)[:200]}'. Check the path, or use a "
            f"built-in name: {listing(builtin.SOURCES)}."
        )
    return path


def format_of(path: Path, options: ReadOptions) -> str:
    named = options.format if options.format != "auto" else _format_by_name(path)
    return named or _format_by_content(read_text(path, options.encoding, []), options)


def _format_by_name(path: Path) -> str | None:
    if path.is_dir() or images.has_image_suffix(path.name):
        return "images"
    bare = path.with_suffix("") if path.suffix.lower() in PACKED_SUFFIXES else path
    if bare.suffix.lower() in (".npy", ".npz"):
        raise InputError(f"{path.name} holds vectors, not items. Use `layerscope import`.")
    return _FORMATS.get(bare.suffix.lower())


def _format_by_content(text: str, options: ReadOptions) -> str:
    top = [line for line in text[:100_000].split("\n")[:200] if line.strip()]
    if proteins.looks_like_fasta(text):
        return "fasta"
    if conll.looks_like_conllu(text):
        return "conllu"
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return "json"
    if options.tag or conll.looks_like_columns(top):
        return "columns"
    for separator, format in (("\t", "tsv"), (",", "csv"), (";", "csv")):
        cells = [cell.strip('"') for cell in "".join(top[:1]).split(separator)]
        short = all(len(cell.split()) <= 2 for cell in cells)
        # A header of unknown names is bare words, with no space after a separator.
        bare = len(top) > 5 and all(re.fullmatch(r"[A-Za-z_]\w*", cell) for cell in cells)
        even = bare and sum(separator in line for line in top) > 0.9 * len(top)
        if len(cells) > 1 and short and (even or tables.names_a_column(cells, options)):
            return format
    if len(top) > 5 and all("\t" in line.strip() for line in top[:-1]):
        raise InputError(
            "Every line of this file holds a tab, so it may be a table or a tagged corpus. "
            "Pass --format tsv, columns, labelled-lines or lines."
        )
    return "csv" if options.delimiter else "auto"


def _table(path: Path, format: str, options: ReadOptions, notes: list[str]) -> tables.Table:
    if format == "parquet":
        return tables.read_parquet(path)
    if format == "xlsx":
        return tables.read_workbook(path, options, notes)
    text = read_text(path, options.encoding, notes)
    if format == "json":
        return read_json(text, notes)
    return read_delimited(text, "\t" if format == "tsv" else ",", options, notes)


def _read_file(path: Path, options: ReadOptions, downloads: Path) -> Dataset:
    notes: list[str] = []
    format = format_of(path, options)
    if format == "images":
        packed = path.is_file() and unpacker(path)
        return images.read_images(_unpacked_tar(path, downloads) if packed else path)
    if format in _TABLES:
        return items.from_table(_table(path, format, options, notes), options, notes, path.parent)
    text = read_text(path, options.encoding, notes)
    parallel = path.with_name(path.name.replace("tokens", "labels"))
    if format == "fasta":
        dataset = proteins.read_fasta(text, notes)
        dataset = (
            replace(dataset, kind="text")
            if options.kind == "text"
            else proteins.clean(dataset, options)
        )
    elif format == "conllu" or (format == "columns" and _is_plain_conllu(text, options)):
        dataset = conll.read_conllu(text, notes)
    elif format == "columns":
        dataset = conll.read_columns(text, options.tag, notes)
    elif format == "auto" and parallel != path and parallel.is_file():
        dataset = conll.read_parallel(text, read_text(parallel, options.encoding, []))
        notes.append("Read a label for each word from the file beside it (see --format lines).")
    else:
        labelled = {"lines": False, "labelled-lines": True}.get(format)
        table, said = items.from_lines(text, labelled=labelled)
        return items.from_table(table, options, notes + said, path.parent)
    dataset.notes = notes
    return items.without_empty(dataset)


def _is_plain_conllu(text: str, options: ReadOptions) -> bool:
    return options.format == "auto" and not options.tag and conll.looks_like_conllu(text)


def _unpacked_tar(path: Path, downloads: Path) -> Path:
    """A compressed tar cannot be read out of order, so a plain copy is kept."""
    with path.open("rb") as file:
        plain = downloads / f"{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}.tar"
    if not plain.exists():
        partial = plain.with_suffix(f".{uuid.uuid4().hex}.partial")
        downloads.mkdir(parents=True, exist_ok=True)
        room = min(limits.ARCHIVE_BYTES, shutil.disk_usage(downloads).free // 2)
        try:
            with unpacked(path) as source, partial.open("wb") as target:
                while block := source.read(1 << 22):
                    limits.check(target.tell(), room, "bytes when unpacked")
                    target.write(block)
            partial.replace(plain)
        finally:
            partial.unlink(missing_ok=True)
    return plain
