"""The shuffled control: each item keeps its words or residues, and loses their order."""

import zlib
from dataclasses import replace

import numpy as np

from layerscope import script
from layerscope.data.dataset import Dataset, Words, plain_text
from layerscope.data.sentences import spaced
from layerscope.errors import InputError


def shuffled(dataset: Dataset, seed: int) -> Dataset:
    """Tags move with their words, and the words of a conversation stay in their turn."""
    if dataset.kind not in ("text", "protein", "dna"):
        raise InputError("--shuffle permutes words or residues, and this data has none. Drop it.")
    is_text = dataset.kind == "text"
    result = replace(dataset, notes=list(dataset.notes))
    if dataset.words is not None:
        pairs = zip(dataset.items, dataset.words, strict=True)
        moved = [_tagged(item, words, " " if is_text else "", seed) for item, words in pairs]
        result.items, result.words = [item for item, _ in moved], [words for _, words in moved]
    elif dataset.turns is not None:
        result.turns = [
            [turn | {"content": _text(turn["content"], seed)} for turn in turns]
            for turns in dataset.turns
        ]
        result.items = list(map(plain_text, result.turns))
    else:
        result.items = [(_text if is_text else _residues)(item, seed) for item in dataset.items]
    result.notes.append(f"Shuffled the {'words' if is_text else 'residues'} of each item.")
    same = sum(map(str.__eq__, result.items, dataset.items))
    result.note(same, "item", "Shuffling left {} unchanged.")
    return result


def word_ends(dataset: Dataset, row: int) -> list[int]:
    """Where each word or residue of an item ends, in characters."""
    item = dataset.items[row]
    if dataset.words is not None:
        return [end for _, end in dataset.words[row].spans]
    if dataset.kind == "text":
        return [end for _, end in _words(item)]
    return list(range(1, len(item) + 1))


def _words(item: str) -> list[script.Span]:
    """What stands between spaces, so that punctuation stays with its word. In a script that leaves
    none, each word of its dictionary."""
    spans: list[script.Span] = []
    for start, end in script.words(item):
        if spans and spans[-1][1] == start and not script.is_unspaced(item[start]):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def token_order(item: str, words: np.ndarray, seed: int, *, first_stays: bool) -> list[int]:
    """An order of an item's tokens that permutes whole words. words [tokens] numbers them."""
    tokens = np.split(np.arange(len(words)), np.flatnonzero(np.diff(words)) + 1)
    fixed, free = (tokens[:1], tokens[1:]) if first_stays else ([], tokens)
    return np.concatenate(fixed + [free[word] for word in _order(item, len(free), seed)]).tolist()


def _order(item: str, count: int, seed: int) -> list[int]:
    """Seeded by the item, so that copies stay copies and --limit changes no permutation."""
    content = zlib.crc32(item.encode(errors="replace"))
    return np.random.default_rng([seed, content]).permutation(count).tolist()


def _residues(item: str, seed: int) -> str:
    return "".join(item[place] for place in _order(item, len(item), seed))


def _text(item: str, seed: int) -> str:
    """The white space stays where it is."""
    spans, parts, last = _words(item), [], 0
    for (start, end), other in zip(spans, _order(item, len(spans), seed), strict=True):
        parts += [item[last:start], item[slice(*spans[other])]]
        last = end
    return "".join(parts) + item[last:]


def _tagged(item: str, words: Words, gap: str, seed: int) -> tuple[str, Words]:
    order = _order(item, len(words.spans), seed)
    forms = [words.form(item, place) for place in order]
    tags = {name: [values[place] for place in order] for name, values in words.tags.items()}
    return gap.join(forms), Words(spaced(forms, gap), tags)
