"""--tags-from: a tag for each residue or word, from a FASTA-like file or a table column."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from layerscope.data import labels, read
from layerscope.data.dataset import NO_TAG, Dataset, fold
from layerscope.data.sentences import plain_words
from layerscope.data.sequences import fasta
from layerscope.data.tables import items
from layerscope.data.tables.cells import ITEM_COLUMNS
from layerscope.errors import InputError, listing
from layerscope.options import ReadOptions


def with_tags(
    corpus: Dataset, sources: Sequence[str], options: ReadOptions, downloads: Path
) -> Dataset:
    """`sources` are NAME=FILE. Files of one NAME add up, as for training and validation data."""
    files: dict[str, list[str]] = {}
    for source in sources:
        name, _, file = source.partition("=")
        if not (name and file):
            raise InputError(f"--tags-from is '{source}'. Use NAME=FILE, such as ss3=ss3.fasta.")
        files.setdefault(name, []).append(file)
    if not files:
        return corpus
    words = corpus.words or plain_words(corpus.kind, corpus.items)
    tagged = replace(corpus, words=words, notes=list(corpus.notes))
    for name, group in files.items():
        if name in corpus.tagsets():
            raise InputError(f"The data has a tag set '{name}'. Give --tags-from another name.")
        found = _joined(corpus, name, group, options, downloads)
        tagged.note(found.count(None), "item", f"Found no '{name}' tags for {{}}.")
        words = [
            replace(each, tags=each.tags | {name: _tags(typed, len(each.spans), name, id)})
            for each, typed, id in zip(words, found, corpus.ids, strict=True)
        ]
    return replace(tagged, words=words)


def _joined(
    corpus: Dataset, name: str, files: list[str], options: ReadOptions, downloads: Path
) -> list[str | None]:
    found: dict[int, str] = {}
    seen: list[str] = []
    for file in files:
        keys, typed, by_id = _records(file, name, options, downloads)
        if by_id and not corpus.has_ids:
            raise InputError(f"The data has no ids to match those of '{file}'. Give it some.")
        seen += keys[:2]
        first: dict[str, str] = {}
        for key, each in zip(keys, typed, strict=True):
            if first.setdefault(key, each) != each:
                raise InputError(f"'{file}' has two records for '{key:.60}'. Keep one.")
        for row, at in enumerate(labels.matching_rows(corpus.ids if by_id else corpus.items, keys)):
            if at is not None and typed[at] and found.setdefault(row, typed[at]) != typed[at]:
                raise InputError(f"Two files give '{corpus.ids[row]}' '{name}' tags. Keep one.")
    if not found:
        raise InputError(
            f"No id of the '{name}' tags ({listing(seen, 3)}) is an id of '{corpus.name}' "
            f"({listing(corpus.ids, 3)}). Make the ids agree, or add --tags-from {name}=FILE "
            "with the tags of that data."
        )
    return [found.get(row) for row in range(len(corpus))]


def _records(
    file: str, name: str, options: ReadOptions, downloads: Path
) -> tuple[list[str], list[str], bool]:
    """Keys, the tags as typed, and whether the keys are ids. If not, they are the items."""
    with read.opened(file, read.beside(options), downloads) as source:
        if read.table_format(source).name == "fasta":
            found = fasta.records(source.text, [])
            lines = slice(1, 2) if fasta.is_annotated(found) else slice(None)
            return [each.id for each in found], [" ".join(r.lines[lines]) for r in found], True
        table = read.read_table(source)
    ids = items.id_column(table, options)
    key = ids or items.known_column(table, ITEM_COLUMNS) or next(iter(table), "")
    others = [each for each in table if each != key]
    named = [each for each in others if fold(each) == fold(name)]
    columns = named or [each for each in others if fold(each) not in ITEM_COLUMNS]
    if len(columns) != 1:
        raise InputError(
            f"Cannot tell which column of '{file}' holds the tags: {listing(table)}. Use its "
            "name as the NAME of --tags-from."
        )
    keys, typed = ([(cell or "").strip() for cell in table[c]] for c in (key, columns[0]))
    return keys, typed, fold(key) not in ITEM_COLUMNS


def _tags(typed: str | None, count: int, name: str, id: str) -> list[str]:
    """A character each, or words between spaces or commas."""
    if typed is None:
        return [NO_TAG] * count
    tags = re.findall(r"[^\s,]+", typed)
    if len(tags) != count and (len(tags) == 1 or sum(map(len, tags)) == count):
        tags = list("".join(tags))
    if len(tags) != count:
        raise InputError(
            f"'{id}' has {count:,} residues or words, and {len(tags):,} '{name}' tags. Give one "
            "tag for each, without alignment gaps."
        )
    return tags
