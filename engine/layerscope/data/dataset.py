"""Items with their ids, label columns and, for a tagged corpus, words and tags."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from layerscope.errors import InputError, counted, listing

Column = list[str | None]  # None: no label
Turns = list[dict[str, str]]  # a conversation: each turn has a role and its content
BETWEEN_TURNS = "\n\n"  # in the plain text of a conversation
NO_TAG = ""  # a word that was tagged "no entity" or "no label"
TAG_SEPARATOR = "\t"  # between the tags of a word that has several


@dataclass(frozen=True)
class Words:
    """The words of one sentence."""

    spans: list[tuple[int, int]]  # characters in the item
    tags: dict[str, list[str]] = field(default_factory=dict)
    fused: dict[int, str] = field(default_factory=dict)  # by place: in and dem, which share "im"

    def form(self, item: str, place: int) -> str:
        return self.fused.get(place) or item[slice(*self.spans[place])]


@dataclass
class Dataset:
    kind: str  # text, protein, dna, image or vectors
    items: list[str]  # for images, their names
    ids: list[str]
    columns: dict[str, Column] = field(default_factory=dict)
    label: str | None = None  # the column that is used if none is named
    words: list[Words] | None = None
    images: list[Any] | None = None  # an ImageFile for each item
    has_ids: bool = False  # otherwise the ids are row numbers
    name: str = "data"
    notes: list[str] = field(default_factory=list)
    turns: list[Turns] | None = None  # of each item, if they are conversations
    descriptions: list[str] | None = None  # what follows each id in a FASTA header
    corpus: str | None = None  # of sentences and words: the hash of all that they are drawn from
    shortened: float | None = None  # the share of sentences that --max-words cut

    def __len__(self) -> int:
        return len(self.items)

    def note(self, count: int, noun: str, text: str) -> None:
        """Count something that was skipped, cut or changed. `text` has {} for the count."""
        add_note(self.notes, count, noun, text)

    def select(self, rows: Iterable[int]) -> "Dataset":
        chosen = list(rows)

        def pick(values: Sequence[Any]) -> list[Any]:
            return [values[row] for row in chosen]

        return replace(
            self,
            items=pick(self.items),
            ids=pick(self.ids),
            columns={name: pick(values) for name, values in self.columns.items()},
            words=None if self.words is None else pick(self.words),
            images=None if self.images is None else pick(self.images),
            turns=None if self.turns is None else pick(self.turns),
            descriptions=None if self.descriptions is None else pick(self.descriptions),
            notes=list(self.notes),
        )

    def sample(self, limit: int | None, seed: int, noun: str = "items") -> "Dataset":
        if limit is None or limit >= len(self):
            return self
        rows = np.random.default_rng(seed).permutation(len(self))[:limit]
        sample = self.select(sorted(rows.tolist()))
        sample.notes.append(f"Drew a random sample of {limit:,} of {len(self):,} {noun}.")
        return sample

    def content_hash(self) -> str:
        """Of what a model sees: not of the file, the ids or the labels."""
        content = [image.hash for image in self.images] if self.images else self.turns or self.items
        return hashlib.sha256(json.dumps([self.kind, content]).encode()).hexdigest()[:16]

    def column(self, name: str) -> str:
        return find_column(name, list(self.columns))

    def tagsets(self) -> list[str]:
        return list(dict.fromkeys(name for words in self.words or [] for name in words.tags))


def add_note(notes: list[str], count: int, noun: str, text: str) -> None:
    if count:
        notes.append(text.replace("{}", counted(count, noun), 1))


def plain_text(turns: Turns) -> str:
    return BETWEEN_TURNS.join(turn["content"] for turn in turns)


def row_ids(count: int) -> list[str]:
    return [str(row) for row in range(1, count + 1)]


def fold(name: str) -> str:
    return " ".join(name.split()).casefold()


def find_column(name: str, names: Sequence[str]) -> str:
    """Whatever its case and padding."""
    matches = [name] if name in names else [each for each in names if fold(each) == fold(name)]
    if len(matches) != 1:
        raise InputError(f"There is no column '{name}'. The columns are: {listing(names)}.")
    return matches[0]


def distinct(names: Sequence[str]) -> list[str]:
    """A repeated name gets #2, #3 and so on."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        new = name
        if seen[name] > 1:
            while (new := f"{name}#{seen[name]}") in taken:
                seen[name] += 1
            taken.add(new)
        result.append(new)
    return result
