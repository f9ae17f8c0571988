"""A walk through the states: its steps, and the words that fill it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def commonest_filling(pieces: pd.DataFrame, rows: np.ndarray, length: int) -> list[str]:
    words = {step: pieces["piece"].iloc[rows + step].to_numpy() for step in range(length)}
    return list(pd.DataFrame(words).value_counts().index[0])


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


def stepped(walk: list[int], at: int, state: int, side: int, longest: int) -> tuple[list[int], int]:
    """The walk, and the place in it, after a step back (side -1) or on (1) from place `at`."""
    if 0 <= at + side < len(walk) and walk[at + side] == state:
        return walk, at + side
    if side < 0:
        return [state, *walk[at:]][:longest], 0
    longer = [*walk[: at + 1], state][-longest:]
    return longer, len(longer) - 1
