"""CSV and TSV: which separator, and what the quotation marks mean.

The rows are Python's `csv`. The readers of pandas and pyarrow join the rows between two stray
quotation marks without a word, and pandas' takes a title for the width of the table, on which
`csv.Sniffer` fails too.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from layerscope.data import limits
from layerscope.data.dataset import add_note
from layerscope.data.files import InputFile
from layerscope.data.tables.cells import Table
from layerscope.data.tables.header import (
    HEADER_REACH,
    Row,
    filled,
    from_rows,
    header_place,
    names_a_column,
)
from layerscope.data.text import lines
from layerscope.errors import InputError
from layerscope.options import ReadOptions

_SEPARATORS = ",\t;|"


def is_tsv(source: InputFile) -> bool:
    return _has_header(source, "\t")


def is_csv(source: InputFile) -> bool:
    return bool(source.options.delimiter) or _has_header(source, ",") or _has_header(source, ";")


def _has_header(source: InputFile, separator: str) -> bool:
    top = source.top
    cells = [cell.strip('"') for cell in "".join(top[:1]).split(separator)]
    short = all(len(cell.split()) <= 2 for cell in cells)
    # A header of unknown names is bare words, with no space after a separator.
    bare = len(top) > 5 and all(re.fullmatch(r"[A-Za-z_]\w*", cell) for cell in cells)
    even = bare and sum(separator in line for line in top) > 0.9 * len(top)
    return len(cells) > 1 and short and (even or names_a_column(cells, source.options))


def read(source: InputFile, usual: str) -> Table:
    """`usual` is the separator that the file's name suggests."""
    text, options, notes = source.text, source.options, source.notes
    csv.field_size_limit(limits.TEXT_BYTES)
    given = {"tab": "\t", "\\t": "\t"}.get(options.delimiter or "", options.delimiter)
    if given and (len(given) != 1 or given in '"\n\r'):
        raise InputError(f"--delimiter is '{given}'. Use one character, or the word tab.")
    stated = re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE)
    text = text[stated.end() :] if stated else text
    separator = given or (stated[1] if stated else _separator(text, usual, options))
    quoted = options.quotes != "literal"
    if options.quotes == "auto" and separator == "\t" and '"' in text and not _is_quoted(text):
        notes.append("Read quotation marks as ordinary text (see --quotes).")
        quoted = False
    if text.count("\n") >= limits.ITEMS:
        _count(_rows(text, separator, quoted=quoted), options)
    rows = _rows(text, separator, quoted=quoted)
    table = from_rows(((number + bool(stated), cells) for number, cells in rows), options, notes)
    spanning = sum("\n" in cell for column in table.values() for cell in column if cell)
    add_note(notes, spanning, "quoted cell", "Read line breaks inside {} (see --quotes).")
    return table


def _count(rows: Iterator[Row], options: ReadOptions) -> None:
    """A quick refusal, which holds no rows."""
    top = [row for row in islice(rows, HEADER_REACH) if filled(row[1])]
    body = top[header_place(top, options) + 1 :] if top and options.header_row != 0 else top
    limits.check(len(body) + sum(any(cells) for _, cells in rows), limits.ITEMS, "rows")


def _rows(text: str, separator: str, *, quoted: bool, strict: bool = True) -> Iterator[Row]:
    reader = csv.reader(
        lines(text),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=quoted and separator in ",;|",
        strict=strict,
    )
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"The row that starts on line {start} has a stray quotation mark. Mend it, or "
            "pass --quotes literal if quotation marks in this file are ordinary text."
        ) from error


def _separator(text: str, usual: str, options: ReadOptions) -> str:
    """The one that shows a known column name and splits the first rows most evenly."""

    def merit(separator: str) -> tuple[bool, bool, float]:
        found = _rows(text[:1_000_000], separator, quoted=separator != "\t", strict=False)
        top = [cells for _, cells in islice(found, 4 * HEADER_REACH) if filled(cells)]
        widths = Counter(len(cells) for cells in top if len(cells) > 1)
        named = any(len(cells) > 1 and names_a_column(cells, options) for cells in top[:8])
        evenness = max(widths.values(), default=0) / max(1, len(top))
        return named and evenness > 0.1, evenness > 0.6, evenness + 0.05 * (separator == usual)

    first = text.lstrip().partition("\n")[0].strip('" ')
    if names_a_column([first], options):
        return usual  # a single column, whatever its texts hold
    best = max(_SEPARATORS, key=merit)
    return best if any(merit(best)[:2]) else usual


def _is_quoted(text: str) -> bool:
    """Whether a TSV quotes as a spreadsheet does. Most do not quote at all."""
    try:  # how many rows have each width
        quoted = Counter(len(cells) for _, cells in _rows(text, "\t", quoted=True))
    except InputError:
        return False
    literal = Counter(len(cells) for _, cells in _rows(text, "\t", quoted=False))
    width = max(quoted)
    if max(literal) > width:
        return True  # quotes protect tabs
    if quoted.total() == literal.total():  # a writer that quotes leaves no mark in another cell
        return not re.search(r'(?m)(^|\t)[^"\t\n]+"', text)
    # Real line breaks cut rows into parts. Stray marks would swallow rows that are whole.
    return literal[width] <= quoted[width]
