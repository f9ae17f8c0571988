"""Joins word pieces to words and their tags, by character offsets."""

from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from layerscope import script
from layerscope.nouns import nouns

if TYPE_CHECKING:
    from layerscope.pipelines.vectors.tokens import Pieces

_VISIBLE = str.maketrans({" ": "\u2423", "\n": "\u21b5", "\r": "\u240d", "\t": "\u21e5"})


def word_tables(pieces: "Pieces", validation: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each piece, and one for each word with the number of its `first` piece.

    validation is [sentences]. Words that got no piece are left out, and counted in the notes.
    """
    corpus, is_text = pieces.sentences, pieces.sentences.kind == "text"
    words = corpus.words or []
    sizes = np.array([len(item) + 1 for item in corpus.items])
    origin = sizes.cumsum() - sizes  # of each sentence, if all stood in one text
    text = "\0".join(corpus.items)

    in_sentence = np.repeat(np.arange(len(corpus)), pieces.lengths)
    start, end, solid = _whole_characters(text, pieces.spans + origin[in_sentence, None])

    of_sentence = np.repeat(np.arange(len(corpus)), [len(each.spans) for each in words])
    within = np.array([span for each in words for span in each.spans], np.int32)
    opens, closes = (within + origin[of_sentence, None]).T
    forms = [
        script.composed(each.form(item, place)).lower()
        for item, each in zip(corpus.items, words, strict=True)
        for place in range(len(each.spans))
    ]
    table = pd.DataFrame({"sentence": of_sentence, "word": forms})
    table = table.assign(start=within[:, 0], end=within[:, 1], validation=validation[of_sentence])
    for name in corpus.tagsets():
        tags = [t for each in words for t in each.tags.get(name) or repeat(None, len(each.spans))]
        table[f"tag:{name}"] = pd.array(tags, dtype="str")

    # The first piece that starts in the word, or else the one that reaches into it.
    own = solid[np.searchsorted(start[solid], opens).clip(max=len(solid) - 1)]
    touching = solid[np.searchsorted(end[solid], opens, "right").clip(max=len(solid) - 1)]
    first = np.where((start[own] >= opens) & (start[own] < closes), own, touching)
    reached = (start[first] < closes) & (end[first] > opens)
    said = "Left out {} that the model cut off or ignores."
    corpus.note(int((~reached).sum()), nouns(corpus.kind).word, said)

    word_of = np.searchsorted(closes, start, side="right").clip(max=len(closes) - 1)
    inside = (start > opens[word_of]) & is_text
    parts = _parts(start, end, solid)
    shown = [
        _shown(text, a, b, is_inside) + parts.get(row, "")
        for row, (a, b, is_inside) in enumerate(
            zip(start.tolist(), end.tolist(), inside, strict=True)
        )
    ]
    by_piece = pd.DataFrame(
        {
            "sentence": in_sentence.astype(np.int32),
            "start": (start - origin[in_sentence]).astype(np.int32),
            "end": (end - origin[in_sentence]).astype(np.int32),
            "piece": [piece.lower() for piece in shown] if pieces.facts["uncased"] else shown,
            "validation": validation[in_sentence],
        }
    )
    return by_piece, table.assign(first=first)[reached].reset_index(drop=True)


def word_numbers(pieces: pd.DataFrame, words: pd.DataFrame) -> np.ndarray:
    """[pieces] a number for the form of the first word that each overlaps; -1 if there is none."""
    room = int(max(pieces["end"].max(), words["end"].max())) + 1
    start, end, opens, closes = (
        table["sentence"].to_numpy(np.int64) * room + table[edge].to_numpy()
        for table in (pieces, words)
        for edge in ("start", "end")
    )
    row = np.searchsorted(closes, start, "right").clip(max=len(words) - 1)
    overlaps = (opens[row] < end) & (closes[row] > start)
    return np.where(overlaps, pd.factorize(words["word"])[0][row], -1)


def in_function_words(
    pieces: pd.DataFrame, words: pd.DataFrame, is_function: pd.Series | None
) -> np.ndarray:
    """[pieces] from is_function [words]. White space counts as punctuation does."""
    if is_function is None:
        return np.zeros(len(pieces), bool)
    of_first = is_function.groupby(words["first"]).first()
    is_blank = pieces["piece"].str.strip("".join(_VISIBLE.values())) == ""
    return (of_first.reindex(pieces.index, method="ffill").fillna(False) | is_blank).to_numpy(bool)


def shown_after_a_word(spelt: str, kind: str) -> str:
    """A piece that a model predicts, as the pieces of a corpus are shown."""
    is_spaced = spelt.startswith(" ") and not spelt.isspace()
    return _shown(f"a{spelt}", 2 if is_spaced else 1, len(spelt) + 1, kind == "text")


def _whole_characters(text: str, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each piece's start and end, without the space before it and with no grapheme cut; and the
    numbers of the pieces that are more than white space."""
    start, end = spans.T.copy()
    bare = np.array([len(text[a:b].lstrip()) for a, b in spans.tolist()])
    solid, edges = np.flatnonzero(bare), np.array(script.grapheme_edges(text))
    start[solid] = edges[np.searchsorted(edges, (end - bare)[solid], "right") - 1]
    end[solid] = edges[np.searchsorted(edges, end[solid])]
    return start, end, solid


def _parts(start: np.ndarray, end: np.ndarray, solid: np.ndarray) -> dict[int, str]:
    """For the pieces that share a character with others: which of how many each is."""
    start, end = start[solid], end[solid]
    follows = np.append(False, start[1:] < end[:-1])
    shared = np.where(follows, start, end - 1)
    first, after = np.searchsorted(end, shared, "right"), np.searchsorted(start, shared, "right")
    return {
        int(solid[at]): f"\u27e8{at - first[at] + 1}/{after[at] - first[at]}\u27e9"
        for at in np.flatnonzero(after - first > 1)
    }


def _shown(text: str, start: int, end: int, inside_word: bool) -> str:
    """A piece as it stands in the text, with a hyphen if it continues a word: play, -ing."""
    piece = script.composed(text[start:end] or " ").translate(_VISIBLE)
    continues = inside_word and end > start and script.are_joined(text[start - 1 : start + 1])
    return f"-{piece}" if continues else piece
