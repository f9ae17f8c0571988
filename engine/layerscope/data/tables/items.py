"""From a table to items: which column is which, and what kind of items they are."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from layerscope.data import code, sense
from layerscope.data.dataset import Column, Dataset, find_column, fold, plain_text, row_ids
from layerscope.data.images.files import ImageFile, has_image_suffix
from layerscope.data.sequences import residues
from layerscope.data.tables import chats
from layerscope.data.tables.cells import (
    ID_COLUMNS,
    ITEM_COLUMNS,
    LABEL_COLUMNS,
    OPAQUE,
    Chat,
    Picture,
    Table,
)
from layerscope.errors import InputError, listing
from layerscope.options import ReadOptions


def as_frame(values: list[Any]) -> pd.DataFrame:
    if not all(isinstance(v, str) or (isinstance(v, list) and chats.as_turns(v)) for v in values):
        raise InputError(
            "Give the data as a path, a list of strings or of conversations, or a DataFrame."
        )
    return pd.DataFrame({"text": values})


def known_column(table: Table, known: Sequence[str]) -> str | None:
    by_fold = {fold(name): name for name in reversed(table)}
    return next((by_fold[name] for name in known if name in by_fold), None)


def id_column(table: Table, options: ReadOptions) -> str | None:
    if options.id_column:
        return find_column(options.id_column, list(table))
    return known_column(table, ID_COLUMNS)


def from_table(table: Table, options: ReadOptions, notes: list[str], folder: Path) -> Dataset:
    """`folder` is where relative image paths start."""
    if not any(table.values()):
        return Dataset("text", [], [])
    item_name = _item_column(table, options, notes)
    typed = _with_chats(table[item_name])
    if any(OPAQUE in item for item in typed if item):
        raise InputError(
            f"Column '{item_name}' holds binary or nested data. Pass --text with a column of "
            "text or image paths."
        )
    dataset = describe({name: table[name] for name in table if name != item_name}, options)
    dataset.ids = dataset.ids or row_ids(len(typed))
    dataset.items, dataset.notes = [code.trimmed(item or "") for item in typed], notes
    if _holds(typed, Chat):
        return _conversations(dataset, typed)
    if _holds(typed, Picture):
        dataset.kind = "image"
        dataset.images = [getattr(item, "file", None) for item in typed]
        return without_empty(dataset)
    padded = sum(bool(new) and new != old for new, old in zip(dataset.items, typed, strict=True))
    dataset.note(padded, "item", "Trimmed white space around {}.")
    dataset = without_empty(dataset)
    dataset.kind = options.kind if options.kind != "auto" else _kind(dataset.items)
    if dataset.kind == "image":
        if not dataset.has_ids:
            dataset.ids, dataset.has_ids = _as_paths(dataset.items), True
        dataset.images = [ImageFile(folder / item) for item in _as_paths(dataset.items)]
    elif dataset.kind in ("protein", "dna"):
        dataset = without_empty(residues.clean(dataset, options))
    return dataset


def _holds(values: Column, kind: type) -> bool:
    return any(isinstance(value, kind) for value in values)


def _with_chats(values: Column) -> Column:
    """A text table holds a conversation as the text of a list."""
    return [
        (Chat.of(chats.parsed(v)) or v) if v and v.startswith("[{") and v.endswith("]") else v
        for v in values
    ]


def _conversations(dataset: Dataset, typed: Column) -> Dataset:
    dataset.turns = [
        item.turns if isinstance(item, Chat) else [{"role": "user", "content": text}]
        for item, text in zip(typed, dataset.items, strict=True)
    ]
    dataset.items = [
        text and plain_text(turns) for text, turns in zip(dataset.items, dataset.turns, strict=True)
    ]
    dataset.notes.append(
        "The items are conversations. In their text, a blank line joins the turns."
    )
    dataset = without_empty(dataset)
    silent = sum(not turn["content"] for turns in dataset.turns or [] for turn in turns)
    dataset.note(silent, "turn", "Found no text in {}, such as a tool call or an image.")
    return dataset


def describe(table: Table, options: ReadOptions) -> Dataset:
    """The ids, label columns and default label of a table, in a Dataset that has no items yet."""
    ids = id_column(table, options)
    columns = {name: values for name, values in table.items() if name != ids}
    label = known_column(columns, LABEL_COLUMNS)
    if ids and options.label and fold(options.label) == fold(ids):
        columns[ids] = table[ids]
    named = [(id or "").strip() or f"row {n}" for n, id in enumerate(table[ids], 1)] if ids else []
    return Dataset("text", [], named, columns, label, has_ids=bool(ids))


def without_empty(dataset: Dataset) -> Dataset:
    kept = dataset.select(row for row, item in enumerate(dataset.items) if item)
    kept.note(len(dataset) - len(kept), "empty item", "Skipped {}.")
    return kept


def _as_paths(items: list[str]) -> list[str]:
    return [item.replace("\\", "/") for item in items]


def _item_column(table: Table, options: ReadOptions, notes: list[str]) -> str:
    if options.text:
        return find_column(options.text, list(table))
    pictures = {name: values for name, values in table.items() if _holds(values[:99], Picture)}
    table = pictures or table  # their paths may stand beside them
    fitting = {name: values for name, values in table.items() if _fits_its_name(name, values)}
    if name := known_column(fitting, ITEM_COLUMNS):
        if len(fitting) > 1:
            notes.append(f"Took the items from '{name}' (see --text).")
        if f"{name}#2" not in table:
            return name
        raise InputError(f"Two columns are called '{name}'. Pass --text {name} or '{name}#2'.")
    rich = [n for n, v in table.items() if _holds(v, Picture) or _holds(_with_chats(v[:9]), Chat)]
    prose = [name for name, values in table.items() if _is_prose(values)]
    rivals = rich or [name for name in table if not (prose and _are_links(table[name]))]
    length = {name: sum(len(value or "") for value in table[name]) for name in rivals}
    longest, *others = sorted(rivals, key=lambda name: -length[name])
    has_a_name = len(longest) <= 30 and len(longest.split()) <= 3
    stands_out = has_a_name and all(length[longest] >= 3 * length[name] for name in others)
    alike = rich or (prose if longest in prose else [])
    if len(alike) > 1 or not (rich or stands_out):
        raise InputError(
            f"Cannot tell which column holds the items: {listing(alike if alike[1:] else table)}. "
            "Pass --text COLUMN, and --header-row 0 if the table has no header."
        )
    notes.append(f"Took the items from '{longest}' (see --text).")
    return longest


def _is_prose(values: Column) -> bool:
    """Several words each, and seldom the same: no names, dates or classes."""
    some = sense.sample(values)
    words = sum(len(re.findall(r"[^\W\d]{2,}", v[:200])) for v in some if " " in v)
    return words >= 3 * len(some) > 0 and len(set(some)) > len(some) / 2 and not _are_links(values)


def _are_links(values: Column) -> bool:
    return sense.are_addresses(values) and _kind(sense.sample(values)) != "image"


def _fits_its_name(name: str, values: Column) -> bool:
    """`filename` and `seq` often hold a source or a number beside the real text."""
    present = [value.strip() for value in values if value]
    if fold(name) in ("sequence", "seq"):
        return not all(map(str.isdecimal, present))
    return fold(name) in ("text", "sentence") or (
        fold(name) in ITEM_COLUMNS and _kind(present) == "image"
    )


def _kind(items: list[str]) -> str:
    if items and sum(map(has_image_suffix, items)) >= 0.9 * len(items):
        return "image"
    return "protein" if residues.are_sequences(items) else "text"
