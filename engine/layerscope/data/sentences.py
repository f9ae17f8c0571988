"""A corpus as sentences of words, whatever it was read from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import sentencex

from layerscope import script
from layerscope.data import code
from layerscope.data.dataset import Dataset, Words, row_ids
from layerscope.errors import InputError, counted
from layerscope.nouns import nouns

_INSIDE_A_TOKEN = re.compile(r"[!-~]{2}")  # as in obj.Get


def language_code(typed: str | None) -> str | None:
    """de, from DE or de-AT."""
    if typed is None:
        return None
    if not (found := re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", typed.lower())):
        raise InputError(f"--language is '{typed:.40}'. Use an ISO 639 code, such as de or zh.")
    return found[1]


def split_text(text: str, language: str | None = None) -> list[str]:
    """Sentences as they were written. A blank line always ends one; a wrapped line does not."""
    if code.is_code(text):
        return code.parts(text)
    found = []
    for paragraph in re.split(r"\n\s*\n", text):
        flat, cuts, end = re.sub(r"\s", " ", paragraph), [0], 0
        for sentence in sentencex.segment(language or "en", flat)[:-1]:
            end = flat.index(sentence, end) + len(sentence)
            if not _INSIDE_A_TOKEN.match(flat, end - 1):
                cuts.append(end)
        found += [paragraph[a:b].strip() for a, b in pairwise([*cuts, len(flat)])]
    return [sentence for sentence in found if sentence]


def as_sentences(dataset: Dataset, language: str | None = None) -> Dataset:
    """Raw text is split; a tagged corpus or a set of proteins already is a list of sentences."""
    dataset.corpus = dataset.content_hash()
    if dataset.words is not None or dataset.kind != "text":
        return dataset
    items = [sentence for item in dataset.items for sentence in split_text(item, language)]
    split = Dataset("text", items, row_ids(len(items)), name=dataset.name, notes=[*dataset.notes])
    split.corpus = dataset.corpus
    if len(split) != len(dataset):
        split.notes.append(f"Split {len(dataset):,} texts into {len(split):,} sentences.")
    codes = sum(map(code.is_code, dataset.items))
    split.note(codes, "text", "Read {} as code, which is divided only if it is long.")
    return split


def plain_words(kind: str, items: Iterable[str]) -> list[Words]:
    if kind == "protein":
        return [Words([(place, place + 1) for place in range(len(item))]) for item in items]
    return [Words(script.words(item)) for item in items]


def shorten(dataset: Dataset, most: int) -> None:
    """Cut each sentence after `most` words."""
    words = dataset.words or []
    long = [row for row, each in enumerate(words) if len(each.spans) > most]
    for row in long:
        spans = words[row].spans[:most]
        dataset.items[row] = dataset.items[row][: spans[-1][1]]
        kept = {name: tags[:most] for name, tags in words[row].tags.items()}
        words[row] = replace(words[row], spans=spans, tags=kept)
    dataset.shortened = len(long) / len(dataset)
    named = nouns(dataset.kind)
    dataset.note(len(long), named.sentence, f"Cut {{}} after {counted(most, named.word)}.")


def spaced(forms: Iterable[str], gap: str = " ") -> list[tuple[int, int]]:
    """The characters of each word, once they are joined by `gap`."""
    spans, start = [], 0
    for form in forms:
        spans.append((start, start + len(form)))
        start += len(form) + len(gap)
    return spans


def from_words(sentences: Sequence[tuple[list[str], dict[str, list[str]]]]) -> Dataset:
    """Words joined by spaces are the text; each word keeps its characters and its tags."""
    return tagged([(" ".join(forms), Words(spaced(forms), tags)) for forms, tags in sentences])


def tagged(sentences: Sequence[tuple[str, Words]]) -> Dataset:
    """Without the tag sets in which no word has a tag."""
    used = {name for _, each in sentences for name, values in each.tags.items() if any(values)}
    words = [
        replace(each, tags={name: each.tags[name] for name in each.tags if name in used})
        for _, each in sentences
    ]
    return Dataset("text", [text for text, _ in sentences], row_ids(len(words)), words=words)
