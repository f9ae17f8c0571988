"""Sentences as paths through the states: shared stretches, and where a path occurs.

`pieces` has a row for each piece, in order, with `sentence`, `piece` and `state`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from layerscope.analysis.states.counts import fold


def shared_stretches(
    pieces: pd.DataFrame, path: Sequence[int], most: int, skip: int | None = None
) -> pd.DataFrame:
    """The sentences that share the longest stretch of `path`: `sentence`, `length`, `last` row."""
    states, sentence = pieces["state"].to_numpy(), pieces["sentence"].to_numpy()
    continues = np.r_[False, sentence[1:] == sentence[:-1]]
    best, run = np.zeros(len(states), np.int32), np.zeros(len(states), np.int32)
    ends = np.empty(0, int)
    for state in path:  # run[i]: the length of the match that ends at piece i and at this state
        hits = np.flatnonzero(states == state)
        lengths = 1 + run[hits - 1] * continues[hits]
        run[ends], ends = 0, hits
        run[hits] = lengths
        best[hits] = np.maximum(best[hits], lengths)
    last = np.flatnonzero((best >= 2) & (sentence != skip))
    found = pd.DataFrame({"sentence": sentence[last], "length": best[last], "last": last})
    found = found.sort_values("length", ascending=False, kind="stable")
    return found.drop_duplicates("sentence").head(most)


def starts(pieces: pd.DataFrame, path: Sequence[object], column: str = "state") -> np.ndarray:
    """The rows at which a sentence goes through the whole of `path`."""
    values, sentence = pieces[column].to_numpy(), pieces["sentence"].to_numpy()
    found = np.flatnonzero(values[: max(0, len(values) - len(path) + 1)] == path[0])
    for step, value in enumerate(path):
        found = found[(values[found + step] == value) & (sentence[found + step] == sentence[found])]
    return found


def typicality(pieces: pd.DataFrame) -> pd.Series:
    """How well each token's word and its neighbours' states foretell its state, as a log."""
    state = pieces["state"]

    def foretold(by: pd.Series) -> pd.Series:
        together = state.groupby([by, state]).transform("size")
        return np.log(together / (state.groupby(by).transform("size") + 2))

    beside = [state.groupby(pieces["sentence"]).shift(n, fill_value=-1) for n in (1, -1)]
    return foretold(fold(pieces["piece"])) + sum(map(foretold, beside)) / 4
