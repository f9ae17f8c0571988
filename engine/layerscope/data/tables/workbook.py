"""One sheet of an .xlsx workbook."""

import io
import re
import zipfile
from typing import Any

from layerscope.data import limits
from layerscope.data.dataset import find_column, fold
from layerscope.data.source import Source
from layerscope.data.tables import cells
from layerscope.data.tables.cells import Table
from layerscope.data.tables.header import HEADER_REACH, from_rows, names_a_column
from layerscope.data.text import read_bytes
from layerscope.errors import InputError, first_line, listing
from layerscope.options import ReadOptions


def read(source: Source) -> Table:
    import openpyxl

    path, options, notes = source.path, source.options, source.notes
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
    return (cells.cell(cell.value) or "").replace("_x000D_", "").replace("\r\n", "\n")
