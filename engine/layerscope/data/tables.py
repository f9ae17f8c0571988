"""A table of cells as typed, and the readers of spreadsheets, Parquet files and DataFrames."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from layerscope.data import limits
from layerscope.data.dataset import Column, add_note, distinct, find_column, fold
from layerscope.data.text import read_bytes
from layerscope.errors import InputError, first_line, listing
from layerscope.options import ReadOptions

Table = dict[str, Column]
Row = tuple[int, list[str]]  # its number in the file, and its cells

_NAME = re.compile(r"[A-Za-z_]\w*")
ITEM_COLUMNS = ("text", "sentence", "sequence", "seq", "path", "image", "file", "filename")
ID_COLUMNS = ("id", "entry", "accession", "idx", "index")
LABEL_COLUMNS = ("label", "labels", "class", "category", "target")
OPAQUE = "(binary or nested data)"  # stands for a cell that is not text
HEADER_REACH = 50  # rows in which the header is sought


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def names_a_column(cells: Sequence[str], options: ReadOptions) -> bool:
    given = (options.text, options.label, options.id_column)
    known = {*ITEM_COLUMNS, *ID_COLUMNS, *LABEL_COLUMNS, *(fold(name) for name in given if name)}
    return any(fold(cell) in known for cell in cells)


def header_place(rows: Sequence[Row], options: ReadOptions) -> int:
    """The first row that is about as full as the table is wide; titles above it are not."""
    if options.header_row:
        return next((i for i, row in enumerate(rows) if row[0] >= options.header_row), len(rows))
    top = [cells for _, cells in rows[:HEADER_REACH]]
    counts = sorted(map(filled, top))
    usual = counts[len(counts) * 2 // 3]
    full = [i for i, cells in enumerate(top) if filled(cells) >= max(min(2, usual), usual - 1)]
    named = [i for i, cells in enumerate(top) if names_a_column(cells, options)]
    bare = [all(_NAME.fullmatch(cell.strip()) for cell in cells) for cells in top]
    if bare[full[0]]:  # below a row of plain names, a cell that reads "image" is data
        named = [place for place in named if place <= full[0] or bare[place]]
    # A known name marks the header, unless a run of data has begun above it.
    for place in named:
        above = sum(filled(cells) >= filled(top[place]) for cells in top[:place])
        if (place in full and above <= 3 and usual > 1) or place == 0 == usual - 1:
            return place
        if filled(top[place]) > usual or (place == 0 and len(top[0]) == 1 == filled(top[-1])):
            return place
    return full[0]


def from_rows(numbered: Iterable[Row], options: ReadOptions, notes: list[str]) -> Table:
    rows, blank = [], 0
    for row in numbered:
        if filled(row[1]):
            rows.append(row)
            limits.check(len(rows), limits.ITEMS, "rows")
            limits.check(len(row[1]), limits.COLUMNS, "columns")
        else:
            blank += 1
    add_note(notes, blank, "blank row", "Skipped {}.")
    if not rows:
        return {}
    if options.header_row == 0:
        header = [""] * max(len(cells) for _, cells in rows)
    else:
        place = header_place(rows, options)
        if place >= len(rows):
            raise InputError(f"The table has no row {options.header_row}. Check --header-row.")
        add_note(notes, place, "row", "Skipped {} above the header (see --header-row).")
        header, rows = rows[place][1], rows[place + 1 :]
    body = [row for row in rows if row[1] != header]
    add_note(notes, len(rows) - len(body), "repeat", "Skipped {} of the header row.")
    return _columns(header, body, notes)


def _columns(header: list[str], rows: list[Row], notes: list[str]) -> Table:
    for number, cells in rows:
        if filled(cells[len(header) :]):
            raise InputError(
                f"Row {number} has {len(cells)} cells and the header has {len(header)}. Put "
                "quotes around text that holds the separator, or pass --delimiter or --header-row."
            )
    named = max((place + 1 for place, name in enumerate(header) if name.strip()), default=0)
    short = sum(len(cells) < named for _, cells in rows)
    add_note(notes, short, "row", "Found {} with too few cells; the last ones count as empty.")
    typed = [name.strip() or f"column{place}" for place, name in enumerate(header, 1)]
    names = distinct(typed)
    add_note(notes, len(typed) - len(set(typed)), "repeated column name", "Numbered {}.")
    table: Table = {}
    for place, name in enumerate(names):
        values = [(cells[place] or None) if place < len(cells) else None for _, cells in rows]
        if header[place].strip() or any(values):
            table[name] = values
    return table


def from_frame(frame: pd.DataFrame) -> Table:
    names = distinct([str(name).strip() for name in frame.columns])
    return {
        name: [_cell(value) for value in frame.iloc[:, place].tolist()]
        for place, name in enumerate(names)
    }


def _cell(value: Any) -> str | None:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # pandas turns whole numbers into floats beside a missing one
    if isinstance(value, list | tuple | np.ndarray):  # as in JSON: tokens join with spaces
        return " ".join(filter(None, map(_cell, value)))
    if isinstance(value, dict | bytes):
        return OPAQUE
    return str(value)


def read_parquet(path: Path) -> Table:
    try:
        file = pq.ParquetFile(io.BytesIO(read_bytes(path)))
        limits.check(file.metadata.num_rows, limits.ITEMS, "rows")
        table: Table = {name.strip(): [] for name in file.schema_arrow.names}
        size = 0
        for batch in file.iter_batches(256):  # dictionary pages can unpack to far more than stated
            limits.check(size := size + batch.nbytes, limits.TEXT_BYTES, "bytes when unpacked")
            for values, column in zip(table.values(), batch.columns, strict=False):
                values += map(_cell, column.to_pylist())
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path.name} is not a readable Parquet file ({first_line(error)}). Export it again."
        ) from error
    return table


def read_workbook(path: Path, options: ReadOptions, notes: list[str]) -> Table:
    import openpyxl

    try:
        content = io.BytesIO(read_bytes(path))
        size = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
        limits.check(size, limits.TEXT_BYTES, "bytes when unpacked")
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size, which would drop rows
        used = [s.title for s in book.worksheets if any(map(any, s.iter_rows(values_only=True)))]
        if options.sheet and fold(options.sheet) not in map(fold, used):
            raise InputError(f"There is no sheet '{options.sheet}'. Use {listing(used)}.")
        tables = [title for title in used if _has_header(book[title], options)]
        if len(used) > 1 and len(tables) == 1 and not options.sheet:
            notes.append(f"Read sheet '{tables[0]}' of {listing(used)} (see --sheet).")
            used = tables
        if len(used) > 1 and not options.sheet:
            raise InputError(f"{path.name} has the sheets {listing(used)}. Pick one with --sheet.")
        if not used:
            return {}
        sheet = book[find_column(options.sheet, used) if options.sheet else used[0]]
        rows = [list(map(_shown, row)) for row in limits.capped(sheet.rows, limits.ITEMS, "rows")]
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise InputError(
            f"{path.name} is not a readable .xlsx workbook ({first_line(error)}). "
            "Save it again as .xlsx or CSV."
        ) from error
    width = max(map(len, rows))
    padded = (row + [""] * (width - len(row)) for row in rows)
    return from_rows(enumerate(padded, 1), options, notes)


def _has_header(sheet: Any, options: ReadOptions) -> bool:
    top = sheet.iter_rows(max_row=HEADER_REACH, values_only=True)
    return any(names_a_column([str(cell) for cell in row], options) for row in top)


def _shown(cell: Any) -> str:
    """A number with a format such as 000 or 0.00 reads as the sheet shows it."""
    if type(cell.value) in (int, float) and re.fullmatch(r"0+(\.0+)?", cell.number_format):
        decimals = len(cell.number_format.partition(".")[2])
        return f"{cell.value:0{len(cell.number_format)}.{decimals}f}"
    return (_cell(cell.value) or "").replace("_x000D_", "").replace("\r\n", "\n")
