"""Constructions: states that follow one another far more often than chance would have it.

For a path of n states, npmi = log(p(path) / prod p(state)) / ((1 - n) log p(path)), where each
state's probability is that at its place in a path. It is 0 by chance, and 1 if they never part.
"""

import numpy as np
import pandas as pd

from layerscope.analysis.states import counts, traits

LEAST = {2: 20, 3: 8, 4: 5, 5: 5}  # occurrences of a construction, by its length
LEAST_BEYOND = 10  # occurrences that are enough where the words alone would give under half
LEAST_FILLINGS = 3  # or it is one fixed phrase
_CONTRACTED = ("s", "t", "re", "ve", "ll", "d", "m")


def npmi(paths: pd.DataFrame, count: pd.Series) -> pd.Series:
    """`paths` has a column of states for each place, and all paths of that length as rows."""
    joint = np.log(count / count.sum())
    apart = sum(np.log(count.groupby(paths[c]).transform("sum") / count.sum()) for c in paths)
    return ((joint - apart) / ((1 - paths.shape[1]) * joint)).fillna(1)


def beyond(paths: pd.DataFrame) -> pd.Series:
    """The `count` over what is `expected` from the words alone, and 1 more to damp the rare."""
    return paths["count"] / (paths["expected"] + 1)


def leading(slot: pd.Series, count: int, most: int) -> list[str]:
    """The commonest words of a slot, and "…" unless they make up the whole `count` of its path."""
    shown = slot.nlargest(most)
    return shown.index.tolist() if shown.sum() == count else [*shown.index, "…"]


def inside_word(first: pd.Series, second: pd.Series) -> pd.Series:
    """Whether two folded pieces are of one word, as in play -ing and don ' t."""
    splits = (first == "'") & second.isin(_CONTRACTED)
    return traits.continues(second) | second.str.startswith("'") | splits


def rated(transitions: pd.DataFrame, bigrams: pd.DataFrame, endings: pd.Series) -> pd.DataFrame:
    """Adds `npmi`, `beyond`, the different word `pairs`, whether it is a `varied` step between
    words, and if it is also common, a `construction`.

    `endings` is each state's share of word endings; it speaks for the bigrams that are not listed.
    """
    ends = ["source", "target"]
    pairs = bigrams.assign(**{c: counts.fold(bigrams[c]) for c in ("first", "second")})
    pairs["inside"] = pairs["count"] * inside_word(pairs["first"], pairs["second"])
    pairs["pairs"] = ~pairs.duplicated([*ends, "first", "second"])
    sums = pairs.groupby(ends)[["count", "inside", "pairs"]].sum()
    sums = transitions[ends].join(sums, on=ends).fillna(0)
    count = transitions["count"]
    unlisted = count - sums["count"]
    inside = (sums["inside"] + unlisted * transitions["target"].map(endings)) / count
    different = (sums["pairs"] + counts.unlisted_forms(unlisted)).astype(int)
    is_step = (transitions["source"] != transitions["target"]) & (inside < 0.5)
    varied = is_step & (different >= LEAST_FILLINGS)
    return transitions.assign(
        npmi=npmi(transitions[ends], count),
        beyond=beyond(transitions),
        pairs=different,
        varied=varied,
        construction=varied & (count >= LEAST[2]),
    )


def repeated(pieces: pd.DataFrame, length: int) -> pd.DataFrame:
    """Paths of two or more distinct states that recur, commonest first: a column for each place,
    `count`, `npmi`, the number of different `fillings`, and whether it is a `construction`."""
    places = list(range(length))
    folded = counts.fold(pieces["piece"])
    inside = inside_word(folded.shift(fill_value=""), folded)
    starts = np.flatnonzero(pieces["sentence"] == pieces["sentence"].shift(1 - length))
    rows = starts[:, None] + places  # [windows, length]
    windows = pd.DataFrame(pieces["state"].to_numpy()[rows])
    filling = pd.util.hash_pandas_object(pd.DataFrame(pd.factorize(folded)[0][rows]), index=False)
    windows = windows.assign(filling=filling, inside=inside.to_numpy()[rows].any(axis=1))
    table = windows.groupby(places).agg(
        count=("inside", "size"), fillings=("filling", "nunique"), inside=("inside", "mean")
    )
    table = table.reset_index()
    table["npmi"] = npmi(table[places], table["count"])
    table = table[(table["count"] > 1) & table[places].ne(table[0], axis=0).any(axis=1)]
    table["varied"] = (table.pop("inside") < 0.5) & (table["fillings"] >= LEAST_FILLINGS)
    table["construction"] = table["varied"] & (table["count"] >= LEAST[length])
    return table.sort_values("count", ascending=False, kind="stable")
