"""Joins word pieces to words and their tags, by character offsets."""

from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from layerscope.analysis.function_words import is_function

if TYPE_CHECKING:
    from layerscope.pipelines.vectors.tokens import Pieces

BLANK = "\u2423"  # how a piece that is only a space shows


def word_tables(
    pieces: "Pieces", validation: np.ndarray, listed: frozenset[str] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each piece, and one for each word with the number of its `first` piece.

    validation is [sentences]. Words that got no piece are left out, and counted in the notes.
    """
    corpus = pieces.sentences
    words = corpus.words or []
    sizes = np.array([len(item) + 1 for item in corpus.items])
    origin = sizes.cumsum() - sizes  # of each sentence, if all stood in one text
    text = " ".join(corpus.items)

    in_sentence = np.repeat(np.arange(len(corpus)), pieces.lengths)
    start, end = (pieces.spans + origin[in_sentence, None]).T.copy()
    start += [len(s := text[a:b]) - len(s.lstrip()) for a, b in zip(start, end, strict=True)]

    of_sentence = np.repeat(np.arange(len(corpus)), [len(each.spans) for each in words])
    spans = np.array([span for each in words for span in each.spans]) + origin[of_sentence, None]
    table = pd.DataFrame({"sentence": of_sentence, "word": [text[a:b].lower() for a, b in spans]})
    table["validation"] = validation[of_sentence]
    for name in corpus.tagsets():
        tags = [t for each in words for t in each.tags.get(name) or repeat(None, len(each.spans))]
        table[f"tag:{name}"] = pd.array(tags, dtype="str")

    solid = np.flatnonzero(end > start)
    first = solid[np.searchsorted(end[solid], spans[:, 0], side="right").clip(max=len(solid) - 1)]
    reached = (start[first] < spans[:, 1]) & (end[first] > spans[:, 0])
    corpus.note(int((~reached).sum()), "word", "Left out {} that the model cut off or ignores.")
    word_of = np.searchsorted(spans[:, 1], start, side="right").clip(max=len(spans) - 1)
    is_text = corpus.kind == "text"
    function = is_function(table, listed).to_numpy(bool) if is_text else np.zeros(len(table), bool)

    shown = [
        _shown(text, a, b, is_text and a > word_start)
        for a, b, word_start in zip(start, end, spans[word_of, 0], strict=True)
    ]
    by_piece = pd.DataFrame(
        {
            "sentence": in_sentence.astype(np.int32),
            "start": (start - origin[in_sentence]).astype(np.int32),
            "end": (end - origin[in_sentence]).astype(np.int32),
            "piece": [piece.lower() for piece in shown] if pieces.facts["uncased"] else shown,
            "function": function[word_of],
            "validation": validation[in_sentence],
        }
    )
    return by_piece, table.assign(first=first)[reached].reset_index(drop=True)


def _shown(text: str, start: int, end: int, inside_word: bool) -> str:
    """A piece as it stands in the text, with a hyphen if it continues a word: play, -ing."""
    if start >= end:
        return BLANK
    continues = inside_word and text[start - 1 : start + 1].isalnum()
    return f"-{text[start:end]}" if continues else text[start:end]
