"""Whether states recur from seed to seed. Each array gives the state of the same tokens."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from layerscope.analysis.classes import best_matches

RECURS = 0.5  # the Jaccard index from which two states are partners


def recurrence(own: np.ndarray, others: Sequence[np.ndarray]) -> pd.Series:
    """Each occupied state's Jaccard index with its best partner, in the seed where it is worst."""
    worst = np.min([best_matches(own, other, int(own.max()) + 1) for other in others], axis=0)
    return pd.Series(worst).rename_axis("state").loc[np.unique(own)]


def stability(seeds: Sequence[np.ndarray]) -> dict[str, float]:
    """`ami`, a mean over pairs of seeds, and `matched`, the share of tokens whose state recurs."""
    from sklearn.metrics import adjusted_mutual_info_score

    ami = [adjusted_mutual_info_score(*pair) for pair in combinations(seeds, 2)]
    matched = [
        (recurrence(own, [*seeds[:n], *seeds[n + 1 :]]).loc[own] >= RECURS).mean()
        for n, own in enumerate(seeds)
    ]
    return {"ami": float(np.mean(ami)), "matched": float(np.mean(matched))}
