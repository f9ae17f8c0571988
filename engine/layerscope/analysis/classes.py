"""Classes of items: their order, and how two divisions into classes match."""

import re

import numpy as np
import pandas as pd

# A number, perhaps with more after it: 3, -0.5, 1790-1860, 1990s, 5 stars. Not 1.2.3 or 1abc2.
_NUMBERED = re.compile(r"[<>≤≥~ ]*([-+]?\d*\.?\d+(?:e[-+]?\d+)?)(?:[-/: \u2013].*|\D*)", re.I)


def ordered(values: pd.Series) -> list[str] | None:
    """The classes from low to high if all are numbers or begin with one, as eras and scores do."""
    found = {value: _NUMBERED.fullmatch(value) for value in values.dropna().unique()}
    places = [
        (float(match[1]), value[0] not in "<≤", value) for value, match in found.items() if match
    ]
    return [value for *_, value in sorted(places)] if len(places) == len(found) > 1 else None


def in_order(values: pd.Series) -> list[str]:
    """Ordered classes from low to high; any others from the largest down."""
    return ordered(values) or values.value_counts().index.tolist()


def best_matches(ours: np.ndarray, theirs: np.ndarray, count: int) -> np.ndarray:
    """[count]: for each of our classes [N], the highest Jaccard index with one of theirs [N]."""
    size = int(theirs.max()) + 1
    pairs, shared = np.unique(ours.astype(np.int64) * size + theirs, return_counts=True)
    a, b = np.divmod(pairs, size)
    best = np.zeros(count)
    np.maximum.at(best, a, shared / (np.bincount(ours)[a] + np.bincount(theirs)[b] - shared))
    return best
