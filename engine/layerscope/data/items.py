"""From a table, or from plain lines, to items: which column is which, and what kind they are."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from layerscope.data import images, limits, posts, proteins
from layerscope.data.dataset import Column, Dataset, find_column, fold, row_ids
from layerscope.data.tables import ID_COLUMNS, ITEM_COLUMNS, LABEL_COLUMNS, OPAQUE, Table
from layerscope.data.text import lines
from layerscope.errors import InputError, listing
from layerscope.options import ReadOptions

_DEBRIS = re.compile(r"\x1b\[[\d;]*m|\x00")
_LABELLED = re.compile(r"(?:__label__(\S+)|(\d{1,2}))[ \t]+(\S.*)")


def known_column(table: Table, known: Sequence[str]) -> str | None:
    by_fold = {fold(name): name for name in reversed(table)}
    return next((by_fold[name] for name in known if name in by_fold), None)


def id_column(table: Table, options: ReadOptions) -> str | None:
    if options.id_column:
        return find_column(options.id_column, list(table))
    return known_column(table, ID_COLUMNS)


def from_lines(text: str, *, labelled: bool | None) -> tuple[Table, list[str]]:
    """One item a line. With `labelled` None, a label before every line is recognised."""
    limits.check(sum(1 for _ in re.finditer(r"(?m)^[^\S\n]*\S", text)), limits.ITEMS, "items")
    typed = [line.rstrip("\n") for line in lines(text)]
    plain: Table = {"text": list(typed)}
    if labelled is False:
        return plain, []
    if labelled is None and _is_wrapped(typed):
        paragraphs: Column = [" ".join(part.split()) for part in re.split(r"\n\s*\n", text)]
        note = "Joined wrapped lines into paragraphs; --format lines reads one item a line."
        return {"text": paragraphs}, [note]
    matches = [_LABELLED.fullmatch(line.strip()) for line in typed if line.strip()]
    found = [match for match in matches if match]
    labels: Column = [match[1] or match[2] for match in found]
    if labelled and len(found) < len(matches):
        raise InputError("Some lines do not start with a number as their label. Check --format.")
    if not labelled and (len(found) < max(10, len(matches)) or len(set(labels)) > len(found) / 4):
        return plain, []
    note = "Read the first word of each line as its label; --format lines keeps it as text."
    return {"text": [match[3] for match in found], "label": labels}, [note]


def _is_wrapped(typed: list[str]) -> bool:
    """Paragraphs between blank lines, whose inner lines are full and stop in mid-sentence."""
    inner = [a.rstrip() for a, b in pairwise(typed[:5000]) if a.strip() and b.strip()]
    if len(inner) < 5 or len(inner) > 40 * sum(not line.strip() for line in typed[:5000]):
        return False
    width = sorted(map(len, inner))[len(inner) * 9 // 10]
    full = [line for line in inner if 0.75 * width < len(line) < width + 10]
    unfinished = sum(line[-1] not in ".!?" for line in full)
    has_prose = sum(line.rstrip().endswith((".", "!", "?")) for line in typed[:5000]) > 1
    return (
        has_prose
        and 50 <= width <= 120
        and len(full) > 0.85 * len(inner)
        and unfinished > 0.7 * len(full)
    )


def from_table(table: Table, options: ReadOptions, notes: list[str], folder: Path) -> Dataset:
    """`folder` is where relative image paths start."""
    if not any(table.values()):
        return Dataset("text", [], [])
    item_name = _item_column(table, options, notes)
    typed = table[item_name]
    if OPAQUE in typed:
        raise InputError(
            f"Column '{item_name}' holds binary or nested data. Pass --text with a column of "
            "text or image paths."
        )
    dataset = describe({name: table[name] for name in table if name != item_name}, options)
    dataset.ids = dataset.ids or row_ids(len(typed))
    dataset.items, dataset.notes = [(item or "").strip() for item in typed], notes
    padded = sum(bool(new) and new != old for new, old in zip(dataset.items, typed, strict=True))
    dataset.note(padded, "item", "Trimmed white space around {}.")
    odd = sum(bool(_DEBRIS.search(item)) for item in dataset.items)
    dataset.note(odd, "item", "Found terminal colour codes or zero bytes in {}, and kept them.")
    dataset = without_empty(dataset)
    dataset.kind = options.kind if options.kind != "auto" else _kind(dataset.items)
    if dataset.kind == "image":
        if not dataset.has_ids:
            dataset.ids, dataset.has_ids = _as_paths(dataset.items), True
        dataset.images = [images.ImageFile(folder / item) for item in _as_paths(dataset.items)]
    elif dataset.kind in ("protein", "dna"):
        dataset = without_empty(proteins.clean(dataset, options))
    elif posts.are_posts(dataset.items) and not options.keep_headers:
        dataset.items = [posts.body(item) for item in dataset.items]
        text = "Dropped the headers, quotes and signatures of {} (see --keep-headers)."
        dataset.note(len(dataset), "post", text)
        dataset = without_empty(dataset)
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
    fitting = {name: values for name, values in table.items() if _fits_its_name(name, values)}
    if name := known_column(fitting, ITEM_COLUMNS):
        if len(fitting) > 1:
            notes.append(f"Took the items from '{name}' (see --text).")
        if f"{name}#2" not in table:
            return name
        raise InputError(f"Two columns are called '{name}'. Pass --text {name} or '{name}#2'.")
    length = {name: sum(len(v or "") for v in values) for name, values in table.items()}
    longest, *others = sorted(table, key=lambda name: -length[name])
    looks_like_a_name = len(longest) <= 30 and len(longest.split()) <= 3
    if looks_like_a_name and all(length[longest] >= 3 * length[name] for name in others):
        notes.append(f"Took the items from '{longest}', by far the longest column (see --text).")
        return longest
    raise InputError(
        f"Cannot tell which column holds the items: {listing(table)}. Pass --text COLUMN, "
        "and --header-row 0 if the table has no header."
    )


def _fits_its_name(name: str, values: Column) -> bool:
    """`filename` and `seq` often hold a source or a number beside the real text."""
    present = [value.strip() for value in values if value]
    if fold(name) in ("sequence", "seq"):
        return not all(map(str.isdecimal, present))
    return fold(name) in ("text", "sentence") or (
        fold(name) in ITEM_COLUMNS and _kind(present) == "image"
    )


def _kind(items: list[str]) -> str:
    if items and sum(map(images.has_image_suffix, items)) >= 0.9 * len(items):
        return "image"
    return "protein" if proteins.are_sequences(items) else "text"
