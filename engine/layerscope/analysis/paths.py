"""Sentences as paths through the states: shared stretches and frequent templates.

`pieces` has a row for each piece, in order, with `sentence`, `piece` and `state`.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view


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


def templates(pieces: pd.DataFrame, length: int, most: int = 100) -> pd.DataFrame:
    """The commonest runs of two or more distinct states: `states`, `count`, `fillings`."""
    if len(pieces) < length:
        return pd.DataFrame(columns=["states", "count", "fillings"])
    windows = sliding_window_view(pieces["state"].to_numpy(), length)
    sentence, texts = pieces["sentence"].to_numpy(), pieces["piece"].to_numpy()
    inside = sentence[: len(windows)] == sentence[length - 1 :]
    starts = np.flatnonzero(inside & (windows != windows[:, :1]).any(1))
    key = np.zeros(len(starts), np.int64)
    for column in windows[starts].T:  # renumbering at each step keeps the key from overflowing
        key = pd.factorize(key * (int(windows.max()) + 1) + column)[0]
    counts, rows = np.bincount(key), []
    for each in np.argsort(-counts, kind="stable")[: min(most, (counts > 1).sum())]:
        places = starts[key == each]
        fillings = Counter(" ".join(texts[place : place + length]) for place in places)
        shown = " | ".join(f"{text} ({n})" for text, n in fillings.most_common(6))
        rows.append((windows[places[0]].tolist(), len(places), shown))
    return pd.DataFrame(rows, columns=["states", "count", "fillings"])
