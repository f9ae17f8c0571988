"""One sheet of an .xlsx workbook.

pandas drops the format of a cell, so the id that a sheet shows as 007 would be 7.
"""

import re
import zipfile
from typing import Any

from layerscope.data import limits
from layerscope.data.dataset import fold
from layerscope.data.files import InputFile
from layerscope.data.tables import cells
from layerscope.data.tables.cells import Table
from layerscope.data.tables.header import HEADER_REACH, from_rows, names_a_column
from layerscope.data.text import reading
from layerscope.errors import InputError, listing


def read(source: InputFile) -> Table:
    import openpyxl

    path = source.plain
    with reading(source.path.name, "Save it again as .xlsx or CSV."), path.open("rb") as file:
        size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limits.check(size, limits.TEXT_BYTES, "bytes when unpacked")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size, which would drop rows
        used = [each for each in book.worksheets if any(map(any, each.values))]
        found = _chosen(used, source).rows if used else ()
        rows = [list(map(_shown, row)) for row in limits.capped(found, limits.ITEMS, "rows")]
    width = max(map(len, rows), default=0)
    padded = (row + [""] * (width - len(row)) for row in rows)
    return from_rows(enumerate(padded, 1), source.options, source.notes)


def _chosen(sheets: list[Any], source: InputFile) -> Any:
    """The one that --sheet names, or the only one, or the only one with a known column name."""
    options, titles = source.options, listing(each.title for each in sheets)

    def fits(sheet: Any) -> bool:
        if options.sheet:
            return fold(sheet.title) == fold(options.sheet)
        top = sheet.iter_rows(max_row=HEADER_REACH, values_only=True)
        return len(sheets) == 1 or any(names_a_column([*map(str, row)], options) for row in top)

    fitting = list(filter(fits, sheets))
    if len(fitting) != 1:
        raise InputError(f"{source.path.name} has the sheets {titles}. Pick one with --sheet.")
    if len(sheets) > 1 and not options.sheet:
        source.notes.append(f"Read sheet '{fitting[0].title}' of {titles} (see --sheet).")
    return fitting[0]


def _shown(cell: Any) -> str:
    """A number with a format such as 000 or 0.00 reads as the sheet shows it."""
    if type(cell.value) in (int, float) and re.fullmatch(r"0+(\.0+)?", cell.number_format):
        decimals = len(cell.number_format.partition(".")[2])
        return f"{cell.value:0{len(cell.number_format)}.{decimals}f}"
    return (cells.cell(cell.value) or "").replace("_x000D_", "").replace("\r\n", "\n")
