"""Rows of cells to a table: where its header is, and whether it has one."""

import re
from collections.abc import Iterable, Sequence

from layerscope.data import limits
from layerscope.data.dataset import add_note, distinct, fold
from layerscope.data.numeric import is_number
from layerscope.data.sequences.residues import are_sequences
from layerscope.data.tables.cells import ID_COLUMNS, ITEM_COLUMNS, LABEL_COLUMNS, Table
from layerscope.errors import InputError, listing
from layerscope.options import ReadOptions

Row = tuple[int, list[str]]  # its number in the file, and its cells

HEADER_REACH = 50  # rows in which the header is sought
_TOTALS = ("Total", "TOTAL", "Grand Total")
_NAME = re.compile(r"[A-Za-z_]\w*")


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
    limits.check(len(body), limits.ITEMS, "rows")
    if options.header_row is None and _is_data(header, [c for _, c in rows[:1000]], options):
        raise InputError(
            f"The first row, {listing(header, 3)}, looks like data. Pass --header-row 0 if the "
            "table has no header, or --header-row 1 if that row names the columns."
        )
    add_note(notes, len(rows) - len(body), "repeat", "Skipped {} of the header row.")
    if len(header) > 1 and body and _is_footer(body[-1][1]):
        notes.append(f"Skipped the last row, {listing(body.pop()[1], 3)}, which is no item.")
    return _columns(header, body, notes)


def _is_footer(cells: list[str]) -> bool:
    """A spreadsheet's totals, or the end of a Markdown fence."""
    first, *rest = (cell.strip() for cell in cells if cell.strip())
    return first == "```" or (first in _TOTALS and bool(rest) and all(map(is_number, rest)))


def counts_up(cells: Sequence[str]) -> bool:
    """pandas names columns 0, 1, 2 and so on."""
    numbers = [cell.strip() for cell in cells if is_number(cell)]
    return len(numbers) > 1 and numbers == list(map(str, range(len(numbers))))


def _is_data(header: list[str], rows: list[list[str]], options: ReadOptions) -> bool:
    """Whether a cell of the supposed header is just like those below it."""
    rows = [cells for cells in rows if cells != header]
    if len(rows) < 5 or names_a_column(header, options) or counts_up(header):
        return False
    has_a_name = any(_NAME.fullmatch(name) and name.islower() for name in header)
    for place, name in enumerate(header):
        below = [cells[place] for cells in rows if place < len(cells) and cells[place].strip()]
        numbers = not has_a_name and below and all(map(is_number, [name, *below]))
        sequences = len(name) > 8 and name.isalpha() and name.isupper() and "SEQ" not in name
        if numbers or below.count(name) > 1 or (sequences and are_sequences(below)):
            return True
    return False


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
