"""The word that each piece lies in, as it was written, and counts by such words."""

import numpy as np
import pandas as pd

from layerscope import script
from layerscope.analysis.states import counts
from layerscope.analysis.states.quality import ONE_WORD

PARTS = ["before", "lit", "after"]


def places(table: pd.DataFrame, edge: str) -> np.ndarray:
    """One number for each row's sentence and its `start` or `end`, in the order of the corpus."""
    return (table["sentence"].to_numpy(np.int64) << 32) + table[edge].to_numpy()


def as_written(words: pd.DataFrame, sentences: pd.DataFrame) -> pd.DataFrame:
    """The spans of words. A treebank sets clitics apart, and here they join their hosts again."""
    texts, spans = sentences["text"].tolist(), words[["sentence", "start", "end"]]
    joins = np.append(False, places(spans, "start")[1:] == places(spans, "end")[:-1])
    rows = zip(spans["sentence"][joins].tolist(), spans["start"][joins].tolist(), strict=True)
    joins[joins] = [not script.is_seam(texts[number], at) for number, at in rows]
    return spans.groupby((~joins).cumsum()).agg({"sentence": "first", "start": "min", "end": "max"})


def bounds(pieces: pd.DataFrame, words: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Where the words that each piece touches start and end. White space lies in none."""
    first = np.searchsorted(places(words, "end"), places(pieces, "start"), "right")
    after = np.searchsorted(places(words, "start"), places(pieces, "end"))
    opens, closes = np.append(words["start"], 0)[first], words["end"].to_numpy()[after - 1]
    start, end = pieces["start"].to_numpy(), pieces["end"].to_numpy()
    touches = (after > first) & (end > start)
    return (
        np.where(touches, np.minimum(opens, start), start),
        np.where(touches, np.maximum(closes, end), end),
    )


def of_pieces(pieces: pd.DataFrame, words: pd.DataFrame, sentences: pd.DataFrame) -> pd.DataFrame:
    """Each piece's word: the letters `before` its state's stretch, those `lit`, and those `after`.

    Of a state's pieces in one word, one `leads`, so that the word counts once.
    """
    opens, closes = bounds(pieces, as_written(words, sentences))
    keys = pieces[["sentence", "state"]].assign(opens=opens, closes=closes)
    stretch = pieces.groupby(keys.ne(keys.shift()).any(axis=1).cumsum())
    start, end = stretch["start"].transform("min"), stretch["end"].transform("max")
    texts = sentences["text"].tolist()
    own = [texts[number] for number in pieces["sentence"].tolist()]
    edges = [each.tolist() for each in (opens, start, end, closes)]
    table = pieces[["state", "piece", "validation"]].assign(leads=~keys.duplicated())
    for at, name in enumerate(PARTS):
        spans = zip(own, edges[at], edges[at + 1], strict=True)
        table[name] = pd.array([script.composed(text[a:b]) for text, a, b in spans], dtype="str")
    return table.assign(lit=table["lit"].mask(table["lit"].str.strip() == "", table["piece"]))


def counted(pieces: pd.DataFrame, words: pd.DataFrame, sentences: pd.DataFrame) -> pd.DataFrame:
    """The table `whole_words`."""
    groups = of_pieces(pieces, words, sentences).groupby(["state", "piece", *PARTS, "leads"])
    table = groups["validation"].agg(count="size", validation_count="sum").reset_index()
    return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def listed(table: pd.DataFrame) -> pd.DataFrame:
    """Rows of `whole_words` by state and `word`, whatever its case, as it is most often lit."""
    table = table[table["leads"]]
    table = table.assign(word=table["before"] + table["lit"] + table["after"])
    groups = table.groupby(["state", counts.fold(table["word"]).rename("folded")], sort=False)
    found = groups.agg(dict.fromkeys(["word", *PARTS], "first") | {"count": "sum"}).reset_index()
    found = found.drop(columns="folded")
    return found.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def spelt_out(words: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """A folded `state_words`, in which a piece that cannot be read alone is `shown` in its usual
    word, with the rest of that in brackets."""
    usual = table.assign(piece=counts.fold(table["piece"])).drop_duplicates(["state", "piece"])
    before, after = (("(" + usual[c] + ")").replace("()", "") for c in ("before", "after"))
    usual = usual[["state", "piece"]].assign(word=before + usual["lit"] + after, n=usual["count"])
    found = words.merge(usual, how="left")
    # One word may stand for a member of a class, but for a whole state only if it is most of it.
    is_member = found["count"] < ONE_WORD * found.groupby("state")["count"].transform("sum")
    fits = is_member | (2 * found["n"] >= found["count"])
    fits &= counts.needs_its_word(found["piece"]) & found["word"].notna()
    return words.assign(shown=found["word"].where(fits, found["shown"]))
