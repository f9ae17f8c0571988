"""A corpus as sentences of words, whatever it was read from."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import sentencex

from layerscope.data.dataset import Dataset, Words, row_ids

# Each Chinese or Japanese character is a word here, since those scripts leave no spaces.
HAN = "\u3040-\u30ff\u3400-\u9fff"
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
_LETTERS = rf"[^\W{HAN}](?:[^\W{HAN}]|[{_MARKS}])*"  # \w lacks accents and vowel signs
_WORD = re.compile(rf"[{HAN}]|{_LETTERS}(?:['\u2019]{_LETTERS})*|\S")


def split_text(text: str) -> list[str]:
    """Sentences, with single spaces. A blank line always ends one; a wrapped line does not."""
    paragraphs = (" ".join(part.split()) for part in re.split(r"\n\s*\n", text))
    found = (s.strip() for part in paragraphs if part for s in sentencex.segment("en", part))
    return [sentence for sentence in found if sentence]


def as_sentences(dataset: Dataset) -> Dataset:
    """Raw text is split; a tagged corpus or a set of proteins already is a list of sentences."""
    dataset.corpus = dataset.content_hash()
    if dataset.words is not None or dataset.kind != "text":
        return dataset
    items = [sentence for item in dataset.items for sentence in split_text(item)]
    split = Dataset("text", items, row_ids(len(items)), name=dataset.name, notes=[*dataset.notes])
    split.corpus = dataset.corpus
    if len(split) != len(dataset):
        split.notes.append(f"Split {len(dataset):,} texts into {len(split):,} sentences.")
    return split


def plain_words(kind: str, items: Iterable[str]) -> list[Words]:
    if kind == "protein":
        return [Words([(place, place + 1) for place in range(len(item))]) for item in items]
    return [Words([match.span() for match in _WORD.finditer(item)]) for item in items]


def shorten(dataset: Dataset, most: int) -> None:
    """Cut each sentence after `most` words."""
    words = dataset.words or []
    long = [row for row, each in enumerate(words) if len(each.spans) > most]
    for row in long:
        spans = words[row].spans[:most]
        dataset.items[row] = dataset.items[row][: spans[-1][1]]
        words[row] = Words(spans, {name: tags[:most] for name, tags in words[row].tags.items()})
    dataset.shortened = len(long) / len(dataset)
    dataset.note(len(long), "sentence", f"Cut {{}} after {most} words.")


def spaced(forms: Iterable[str], gap: str = " ") -> list[tuple[int, int]]:
    """The characters of each word, once they are joined by `gap`."""
    spans, start = [], 0
    for form in forms:
        spans.append((start, start + len(form)))
        start += len(form) + len(gap)
    return spans


def from_words(sentences: Sequence[tuple[list[str], dict[str, list[str]]]]) -> Dataset:
    """Words joined by spaces are the text; each word keeps its characters and its tags."""
    used = {name for _, tags in sentences for name, values in tags.items() if any(values)}
    words = [
        Words(spaced(forms), {name: tags[name] for name in tags if name in used})
        for forms, tags in sentences
    ]
    items = [" ".join(forms) for forms, _ in sentences]
    return Dataset("text", items, row_ids(len(items)), words=words)
