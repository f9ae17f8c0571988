"""Words in their context as items: a seeded sample of a corpus."""

from dataclasses import dataclass

import numpy as np

from layerscope.data import labels
from layerscope.data.dataset import TAG_SEPARATOR, Column, Dataset, distinct
from layerscope.nouns import nouns
from layerscope.options import ReadOptions
from layerscope.script import composed

DEFAULT_LIMIT = 10_000
OPEN, CLOSE = "\u27e6", "\u27e7"  # round the word, in the text of its item
_REACH = {"text": 12, "protein": 15}  # words shown on each side


@dataclass(frozen=True)
class WordSample:
    items: Dataset  # a row for each word, in the order of the corpus
    sentences: Dataset  # those that hold a word of the sample, whole
    sentence: np.ndarray  # [items] row of `sentences`
    place: np.ndarray  # [items] among that sentence's words, from 0


def sample_words(corpus: Dataset, options: ReadOptions) -> WordSample:
    """Uniform over the words of a corpus that has `words`.

    Of the options it takes `limit`, `seed`, `label` and `min_class_size`, which count words here.
    """
    ends = np.cumsum([len(each.spans) for each in corpus.words or []])
    total, limit = int(ends[-1]), options.limit or DEFAULT_LIMIT
    chosen = np.sort(np.random.default_rng(options.seed).permutation(total)[:limit])
    rows = np.searchsorted(ends, chosen, side="right")
    places = chosen - np.append(0, ends)[rows]
    items = _as_items(corpus, list(zip(rows.tolist(), places.tolist(), strict=True)))
    if limit < total:
        noun = f"{nouns(corpus.kind).word}s"
        items.notes.append(f"Drew a random sample of {limit:,} of {total:,} {noun}.")
    if options.label:
        items.label = items.column(options.label)
    if options.min_class_size:
        number = {id: row for row, id in enumerate(items.ids)}
        items = labels.without_small_classes(items, options.min_class_size)
        kept = [number[id] for id in items.ids]
        rows, places = rows[kept], places[kept]
    labels.note_unlabelled(items)
    used, sentence = np.unique(rows, return_inverse=True)
    return WordSample(items, corpus.select(used.tolist()), sentence, places)


def _as_items(corpus: Dataset, chosen: list[tuple[int, int]]) -> Dataset:
    words, tagsets = corpus.words or [], corpus.tagsets()
    forms = [words[row].form(corpus.items[row], place) for row, place in chosen]
    columns: list[tuple[str, Column]] = [
        ("word", [composed(form).lower() if corpus.kind == "text" else form for form in forms]),
        ("position", [str(place + 1) for _, place in chosen]),
        (nouns(corpus.kind).sentence, [corpus.ids[r] for r, _ in chosen]),
    ]
    for name in tagsets:
        tags = (words[row].tags[name][place] for row, place in chosen)
        columns.append((name, [tag.replace(TAG_SEPARATOR, ", ") or None for tag in tags]))
    columns += [(name, [all[row] for row, _ in chosen]) for name, all in corpus.columns.items()]
    names = distinct([name for name, _ in columns])
    return Dataset(
        corpus.kind,
        [_in_context(corpus.items[r], words[r].spans, p, _REACH[corpus.kind]) for r, p in chosen],
        [f"{corpus.ids[row]}:{place + 1}" for row, place in chosen],
        {name: values for name, (_, values) in zip(names, columns, strict=True)},
        label=names[3] if tagsets else corpus.label or "word",
        has_ids=True,
        name=corpus.name,
        notes=list(corpus.notes),
        descriptions=corpus.descriptions and [corpus.descriptions[row] for row, _ in chosen],
        corpus=corpus.corpus,
        shortened=corpus.shortened,
    )


def _in_context(text: str, spans: list[tuple[int, int]], place: int, reach: int) -> str:
    first, last = max(0, place - reach), min(len(spans) - 1, place + reach)
    start, end = spans[place]
    before = ("\u2026" if first else "") + text[spans[first][0] : start]
    after = text[end : spans[last][1]] + ("\u2026" if last < len(spans) - 1 else "")
    return f"{before}{OPEN}{text[start:end]}{CLOSE}{after}"
