"""Parquet and Arrow: one file, or a folder of shards as the Hugging Face Hub keeps them.

pyarrow.dataset cannot open the streams that `save_to_disk` writes, and reads a shard that has
other columns as rows of nothing.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from natsort import natsorted

from layerscope.data import limits, sense
from layerscope.data.dataset import Column, distinct, fold
from layerscope.data.files import InputFile, Member
from layerscope.data.images.files import ImageFile, is_image
from layerscope.data.tables.cells import ITEM_COLUMNS, OPAQUE, Picture, Table, cell
from layerscope.data.text import reading
from layerscope.errors import InputError, listing

SUFFIXES = ".parquet .pq .arrow .feather"
_BATCH = 256  # rows; dictionary pages can unpack to far more than a file states


class Shards:
    """Files with the same columns, read a column at a time."""

    def __init__(self, source: InputFile) -> None:
        self.source, self.files = source, {source.path.name: Member(source.plain)}
        if source.is_folder:  # `datasets` leaves the results of map() beside its shards
            names = (n for n in source.named(SUFFIXES) if not re.search(r"(^|/)cache-", n))
            self.files = {name: source.members[name] for name in natsorted(names)}
        if not self.files:
            raise InputError(f"{source.path.name} holds no shards of data. Name a file.")
        self.rows: list[int] = []
        for name in self.files:
            with self._opened(name) as file:
                if isinstance(file, pq.ParquetFile):
                    schema, rows = file.schema_arrow, file.metadata.num_rows
                else:
                    schema, rows = file.schema, sum(map(len, _batches(file)))
                if not self.rows:
                    self.schema: pa.Schema = schema
                if schema.names != self.schema.names:
                    raise InputError(
                        f"{name} has the columns {listing(schema.names)}, and the first shard "
                        f"{listing(self.schema.names)}. Name one file, or a folder of like files."
                    )
            self.rows.append(rows)
            limits.check(sum(self.rows), limits.ITEMS, "rows")
        limits.check(len(self.schema), limits.COLUMNS, "columns")
        self.names = distinct([name.strip() for name in self.schema.names])

    @contextmanager
    def _opened(self, name: str) -> Iterator[Any]:
        with reading(name):
            file = self.files[name].file()
            is_path = isinstance(file, Path)
            with pa.memory_map(str(file)) if is_path else pa.PythonFile(file, "r") as content:
                mark, _ = content.read(4), content.seek(0)
                readers = {b"ARRO": pa.ipc.open_file, b"\xff" * 4: pa.ipc.open_stream}
                yield readers.get(mark, pq.ParquetFile)(content)

    def chunks(self, column: str) -> Iterator[pa.Array]:
        place = self.names.index(column)
        typed = self.schema.names[place]
        # Parquet picks columns by name, and takes a dot for nesting.
        alone = self.schema.names.count(typed) == 1 and "." not in typed
        for name in self.files:
            with self._opened(name) as file:
                for batch in _batches(file, [typed] if alone else None):
                    whole = batch.column(typed if alone else place)
                    whole.validate(full=True)  # or a damaged offset reads any memory
                    yield from (whole[at : at + _BATCH] for at in range(0, len(whole), _BATCH))

    def first(self, column: str) -> Any:
        values = (value.as_py() for chunk in self.chunks(column) for value in chunk)
        return next((value for value in values if value is not None), None)

    def table(self, columns: list[str]) -> Table:
        table: Table = {name: [] for name in columns}
        size = 0
        for name in columns:
            for stored in self.chunks(name):
                chunk = (
                    stored.dictionary_decode() if pa.types.is_dictionary(stored.type) else stored
                )
                limits.check(size := size + chunk.nbytes, limits.TEXT_BYTES, "bytes when unpacked")
                table[name] += map(cell, chunk.to_pylist())
            if len(table[name]) != sum(self.rows):
                raise InputError(f"Column '{name}' lacks some of its rows. Save the file again.")
        return table


def _batches(file: Any, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    if isinstance(file, pq.ParquetFile):
        return iter(file.iter_batches(_BATCH, columns=columns))
    if isinstance(file, pa.ipc.RecordBatchFileReader):
        return map(file.get_batch, range(file.num_record_batches))
    return iter(file)


def read(source: InputFile) -> Table:
    shards, options = Shards(source), source.options
    types = dict(zip(shards.names, shards.schema.types, strict=True))
    nested = [n for n, t in types.items() if pa.types.is_struct(t) or "binary" in str(t)]
    pictures = [name for name in nested if is_image(_content(shards.first(name)))]
    table = shards.table([name for name in shards.names if name not in pictures])
    has_text = any(fold(name) in ITEM_COLUMNS[:4] for name in table) and options.kind != "image"
    for name in pictures:
        wanted = fold(options.text) == fold(name) if options.text else not has_text
        table[name] = _pictures(shards, name) if wanted else [OPAQUE] * sum(shards.rows)
    table = {name: table[name] for name in shards.names}
    if source.is_folder:
        source.notes.append(f"Read the shards {listing(shards.files, 3)} as one table.")
        splits = [_split(name) for name in shards.files]
        if len(set(splits)) > 1 and "split" not in table:
            table["split"] = [s for s, n in zip(splits, shards.rows, strict=True) for _ in range(n)]
            source.notes.append("The shards are of several splits, which column 'split' names.")
    for name, classes in _class_names(shards.schema).items():
        if name in table:
            table[name] = [None if code == "-1" else code for code in table[name]]
            said = f"In '{name}', the codes from 0 stand for {listing(classes, 20)}"
            source.notes.append(f"{said}, and -1 for no label.")
    return table


def _content(value: Any) -> Any:
    return value.get("bytes") if isinstance(value, dict) else value


def _pictures(shards: Shards, column: str) -> Column:
    """The images go end to end into one file, from which each can be read alone."""

    def values() -> Iterator[Any]:
        return (value.as_py() for chunk in shards.chunks(column) for value in chunk)

    digest, end, found = hashlib.sha256(), 0, []
    for row, value in enumerate(values(), 1):
        content = _content(value) or b""
        name = (isinstance(value, dict) and value.get("path")) or f"image {row}"
        found.append((Picture(name) if content else None, (end, len(content))))
        digest.update(content)
        limits.check(end := end + len(content), limits.ARCHIVE_BYTES, "bytes when unpacked")
    path = shards.source.keep(digest.hexdigest(), ".images", (_content(v) or b"" for v in values()))
    for picture, extent in found:
        if picture:
            picture.file = ImageFile(path, extent=extent)
    return [picture for picture, _ in found]


def _split(name: str) -> str | None:
    parts = (part for each in PurePosixPath(name).parts for part in re.split(r"[-.]", each))
    return next((part for part in parts if sense.is_split(part) and part != "data"), None)


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {name: each["names"] for name, each in features.items() if "names" in each}
    except (TypeError, KeyError, ValueError, AttributeError):
        return {}
