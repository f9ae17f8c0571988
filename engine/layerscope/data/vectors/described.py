"""The items of imported vectors: from the file of the vectors, or from one beside it."""

from collections.abc import Sequence
from dataclasses import replace

from layerscope.data import labels, read
from layerscope.data.arrays.array import Vectors
from layerscope.data.dataset import Column, Dataset, find_column, row_ids
from layerscope.data.files import InputFile
from layerscope.data.formats import BY_NAME
from layerscope.data.tables import items
from layerscope.data.tables.cells import ITEM_COLUMNS, Table
from layerscope.data.tables.header import names_a_column
from layerscope.data.text import reading
from layerscope.data.vectors.layout import as_column
from layerscope.errors import InputError, listing
from layerscope.options import ReadOptions


def from_table(table: Table, count: int, options: ReadOptions) -> Dataset:
    """Unlike a model's input, a row without text is kept: it has its vector."""
    table = dict(table)
    shown = options.text or items.known_column(table, ITEM_COLUMNS)
    content = table.pop(find_column(shown, list(table))) if shown else [None] * count
    dataset = items.describe(table, options)
    dataset.kind, dataset.items = "vectors", [str(item or "") for item in content]
    dataset.ids = dataset.ids or row_ids(count)
    return dataset


def rows_in(table: Table) -> int:
    return len(next(iter(table.values()), ()))


def readings(source: InputFile) -> list[Dataset]:
    """Of a file of items, the likeliest first. The number of vectors will choose among them."""
    format, options = read.table_format(source), source.options
    if format.gives == "items":
        dataset = read.read_items(source, format)
        return [replace(dataset, kind="vectors", words=None, images=None)]
    if format.gives == "vectors":
        with reading(source.path.name):
            arrays = format.read(source)
            if any(array.kind == "O" for array in arrays.values()):
                raise InputError(
                    f"{source.path.name} holds objects, a pickle, which could run code. Save it "
                    "with .astype(str)."
                )
            flat = (n for n, a in arrays.items() if a.shape and a.shape[1:] in ((), (1,)))
            table = {"id" if n == "ids" else n: as_column(arrays[n]) for n in flat}
        if len(set(map(len, table.values()))) != 1:
            raise InputError(f"{source.path.name} does not hold a value for each item. Check it.")
        return [
            _from_list(table["vectors"], options) if "vectors" in table else _of(table, options)
        ]
    found = []
    typed = _plain_lines(source) if format.name in ("csv", "tsv", "lines") else []
    try:
        parsed = replace(source, notes=[])
        table = (BY_NAME["csv"] if format.gives == "lines" else format).read(parsed)
        found.append(replace(_of(table, options), notes=parsed.notes))
    except InputError:
        if not typed:  # a list need not parse as a table
            raise
    note = f"Read {source.path.name} as one value a line, with no header."
    for values in (typed, [value for value in typed if value]) if typed else ():
        found.append(replace(_from_list([*values], options), notes=[note]))
    return found


def _of(table: Table, options: ReadOptions) -> Dataset:
    return from_table(table, rows_in(table), options)


def _plain_lines(source: InputFile) -> Column:
    """Empty if the file has a header or several columns."""
    options, top = source.options, source.top
    separator = {".csv": ",", ".tsv": "\t", ".tab": "\t"}.get(source.suffix)
    is_table = separator and any(separator in line for line in top)
    has_header = top and names_a_column(top[0].replace("\t", ",").split(","), options)
    if options.format != "lines" and (is_table or has_header or options.header_row is not None):
        return []
    return [line.strip() or None for line in source.text.rstrip("\n").split("\n")]


def _from_list(values: Column, options: ReadOptions) -> Dataset:
    repeats = len(set(values)) <= len(values) / 2
    return _of({"label" if repeats else "text": values}, replace(options, text=None))


def merged(vectors: Vectors, own: Dataset, found: list[Dataset], options: ReadOptions) -> Dataset:
    """Join on id where both sides have ids, and otherwise row by row."""
    given = next((each for each in found if len(each) == vectors.items), found[0])
    if own.has_ids and not given.has_ids:
        given = next(filter(None, (_keyed(each, own.ids) for each in [given, *found])), given)
    if own.has_ids and given.has_ids and own.ids != given.ids:
        given = _joined(own.ids, given)
    elif vectors.named and not given.has_ids and not _count_up(own.ids):
        raise InputError(
            f"The vectors are stored by id ({listing(own.ids, 2)}), in no order, and the items "
            "have no column of those ids. Add one, or name it with --id-column."
        )
    elif len(given) != vectors.items:
        raise InputError(
            f"There are {vectors.items:,} vectors in each layer and {len(given):,} rows of items. "
            "Give one row for each vector, in the same order. If the table has no header, pass "
            "--header-row 0."
        )
    return replace(
        given,
        items=given.items if any(given.items) else own.items,
        ids=own.ids if own.has_ids else given.ids,
        columns=own.columns | given.columns,
        label=given.label or own.label,
        has_ids=own.has_ids or given.has_ids,
    )


def _count_up(ids: list[str]) -> bool:
    return ids in (row_ids(len(ids)), ["0", *row_ids(len(ids) - 1)])


def _keyed(given: Dataset, ids: list[str]) -> Dataset | None:
    """With the column that holds the vectors' ids as its ids, whatever that is called."""
    if _count_up(ids):
        return None
    offered: dict[str, Sequence[str | None]] = {"": given.items, **given.columns}
    for name, values in offered.items():
        theirs = [value or "" for value in values]
        if labels.matching_rows(ids, theirs).count(None) < len(ids) / 2:
            columns = {each: given.columns[each] for each in given.columns if each != name}
            return replace(given, ids=theirs, columns=columns, has_ids=True)
    return None


def _joined(ids: list[str], given: Dataset) -> Dataset:
    rows = labels.rows_for(ids, given, "the items")
    joined = replace(
        given,
        items=["" if row is None else given.items[row] for row in rows],
        ids=ids,
        columns={name: labels.picked(values, rows) for name, values in given.columns.items()},
        notes=[*given.notes, "Joined the items to the vectors on id."],
    )
    joined.note(rows.count(None), "vector", "The items have no row for {}.")
    joined.note(len(set(given.ids)) - len({*rows} - {None}), "item", "There is no vector for {}.")
    return joined
