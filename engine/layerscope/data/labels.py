"""Label columns: joining a side table, merging spellings and dropping small classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from layerscope.data.dataset import Column, Dataset, fold
from layerscope.data.tables.cells import Table
from layerscope.data.tables.items import describe, id_column
from layerscope.errors import InputError, listing
from layerscope.options import ReadOptions

_WORD = re.compile(r"[^\W_]+")


def label_of(dataset: Dataset, properties: Sequence[str] = ()) -> str | None:
    """The data's own, or else the only column with several classes, some of which items share."""
    quantities = set(map(dataset.column, properties))
    usable = [
        name
        for name, values in dataset.columns.items()
        if name not in quantities
        and 1 < len(set(values) - {None}) < len(values) - values.count(None)
    ]
    return dataset.label or (usable[0] if len(usable) == 1 else None)


def join(dataset: Dataset, table: Table, options: ReadOptions) -> None:
    """Add the table's columns, matched on id. Without an id column, its first column is one."""
    key = id_column(table, options) or next(iter(table), None)
    if key is None:
        raise InputError("The label table is empty. Give it an id column and a label column.")
    side = describe(table, replace(options, id_column=key))
    ours = next((dataset.columns[c] for c in dataset.columns if fold(c) == fold(key)), None)
    ids = dataset.ids if ours is None else [(id or "").strip() for id in ours]
    if ours is None and not dataset.has_ids:
        raise InputError(
            f"The data has no ids to match the label table's '{key}'. Give it such a column."
        )
    found = rows_for(ids, side, "the label table")
    dataset.note(found.count(None), "item", "The label table has no row for {}.")
    dataset.note(len(set(side.columns) & set(dataset.columns)), "column", "It replaces {}.")
    for name, values in side.columns.items():
        dataset.columns[name] = picked(values, found)
    only = next(iter(side.columns)) if len(side.columns) == 1 else None
    dataset.label = side.label or only or dataset.label


def rows_for(ids: list[str], side: Dataset, what: str) -> list[int | None]:
    first: dict[str, int] = {}
    for row, id in enumerate(side.ids):
        if any(c[first.setdefault(id, row)] != c[row] for c in side.columns.values()):
            raise InputError(f"In {what}, id '{id}' has two different rows. Keep one.")
    found = matching_rows(ids, side.ids)
    if all(row is None for row in found):
        raise InputError(
            f"No id of {what} ({listing(side.ids, 3)}) is an id of the data "
            f"({listing(ids, 3)}). Pass --id-column, or make the ids agree."
        )
    return found


def picked(values: Column, rows: list[int | None]) -> Column:
    return [None if row is None else values[row] for row in rows]


def matching_rows(ids: Sequence[str], theirs: Sequence[str]) -> list[int | None]:
    """Where each id is among `theirs`. Either side may write P12345 as sp|P12345|NAME, or give
    the folders of an image, as long as the short form is one row's only."""
    exact = {id: row for row, id in reversed(list(enumerate(theirs)))}
    short: dict[str, int | None] = {}
    for id, row in exact.items():
        for form in _short_forms(id):
            short[form] = None if form in short else row

    def find(id: str) -> int | None:
        forms = (form for form in (id, *_short_forms(id)) if form in exact)
        return next((exact[form] for form in forms), short.get(id))

    return list(map(find, ids))


def _short_forms(id: str) -> list[str]:
    accession = id.split("|")[1:2] if id.startswith(("sp|", "tr|")) else []
    return accession + id.rsplit("/", 1)[1:]


def tidy(dataset: Dataset) -> None:
    """One label that was typed in several ways takes its commonest spelling."""
    for name, values in dataset.columns.items():
        counts = Counter(value for value in values if value and value.strip())
        words = {word for value in counts for word in _WORD.findall(value)}
        commonest: dict[str, str] = {}
        spelling = {
            value: commonest.setdefault(_as_meant(value, words), value.strip())
            for value, _ in counts.most_common()
        }
        changed = sum(count for value, count in counts.items() if spelling[value] != value)
        dataset.note(changed, "label", f"Evened out the case or padding of {{}} in '{name}'.")
        dataset.columns[name] = [spelling.get(value or "") for value in values]
        if name == dataset.label:
            looks = {label: fold(label).rstrip(".") for label in commonest.values()}
            shared = Counter(looks.values())
            if alike := sorted((each for each in looks if shared[looks[each]] > 1), key=fold):
                dataset.notes.append(f"In '{name}', {listing(alike, 6)} are different labels.")


def _as_meant(label: str, words: set[str]) -> str:
    """Case is an accident in Yes and Positive. It is meant in Co, CAT, mRNA and Brca1.

    Capitals may be a code, as in the human ACTB beside the mouse's Actb, unless the column's
    `words` have them in lower case too.
    """

    def evened(match: re.Match[str]) -> str:
        word = unicodedata.normalize("NFKC", match[0])
        is_plain = len(word) >= 3 and (word.islower() or word.istitle())
        is_shouted = len(word) >= 4 and word.isupper() and word.lower() in words
        return word.lower() if word.isalpha() and (is_plain or is_shouted) else match[0]

    return _WORD.sub(evened, unicodedata.normalize("NFC", " ".join(label.split())))


def drop_placeholders(dataset: Dataset) -> None:
    """Among class codes, -1 and -100 mean no label. Beside only 0 and 1, -1 may be a class."""
    name = dataset.label
    codes = set(filter(None, dataset.columns[name])) if name else set()
    marks = codes & {"-1", "-100"}
    if not name or not marks or not all(map(str.isdecimal, codes - marks)):
        return
    if "-100" not in marks and codes != marks and codes <= {"-1", "0", "1"}:
        if "0" in codes:
            dataset.notes.append(f"In '{name}', -1 is a class. If it means no label, empty it.")
        return
    dataset.columns[name] = [None if code in marks else code for code in dataset.columns[name]]
    dataset.notes.append(f"In '{name}', read {' and '.join(sorted(marks))} as no label.")
    if codes == marks:
        dataset.label = None


def without_small_classes(dataset: Dataset, least: int) -> Dataset:
    if dataset.label is None:
        raise InputError("--min-class-size needs labels. Name their column with --label.")
    labels = dataset.columns[dataset.label]
    sizes = Counter(label for label in labels if label is not None)
    kept = dataset.select(row for row, label in enumerate(labels) if sizes[label or ""] >= least)
    if not len(kept):
        largest = max(sizes.values(), default=0)
        raise InputError(f"No class has {least} items. Use --min-class-size {largest} or less.")
    text = f"Dropped {{}} without a '{dataset.label}' class of at least {least}."
    kept.note(len(dataset) - len(kept), "item", text)
    return kept


def note_unlabelled(dataset: Dataset) -> None:
    if dataset.label:
        text = f"No '{dataset.label}' for {{}}: counted for the ID, not for label overlap."
        dataset.note(dataset.columns[dataset.label].count(None), "item", text)
