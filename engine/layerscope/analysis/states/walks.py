"""The words that fill a walk through the states."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def commonest_filling(pieces: pd.DataFrame, rows: np.ndarray, length: int) -> tuple[list[str], int]:
    """Of the stretches that start at these rows: their commonest pieces, and how many have them."""
    words = {step: pieces["piece"].iloc[rows + step].to_numpy() for step in range(length)}
    fillings = pd.DataFrame(words).value_counts()
    return list(fillings.index[0]), int(fillings.iloc[0])


def chained(words: Sequence[dict[str, int]], pairs: Sequence[pd.DataFrame]) -> list[str]:
    """The likeliest words of a walk where no sentence is at hand, by the Viterbi algorithm.

    words[i] counts the pieces of step i, and pairs[i] the bigrams from step i to step i + 1.
    A chain with fewer unseen bigrams always wins; then the product of the counts decides.
    """
    best = {word: (0, 0.0, [word]) for word in words[0]}  # last word: (seen, log count, chain)
    for counts, bigrams in zip(words[1:], pairs, strict=True):
        seen, weight, chain = max(best.values(), key=lambda each: each[:2])
        following = {word: (seen, weight, [*chain, word]) for word in counts}
        for first, second, count in bigrams[["first", "second", "count"]].itertuples(index=False):
            if first in best and second in following:
                seen, weight, chain = best[first]
                joined = (seen + 1, weight + float(np.log(count)), [*chain, second])
                following[second] = max(following[second], joined, key=lambda each: each[:2])
        best = following
    return max(best.values(), key=lambda each: each[:2])[2]
