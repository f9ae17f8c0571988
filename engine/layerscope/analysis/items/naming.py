"""Names for groups of items, from their words or their labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from layerscope import script
from layerscope.analysis.function_words import ENGLISH

_FEWEST, _SHARE, _LIFT = 3, 0.1, 3  # of the group's texts that hold a word that is typical of it
_MOST_WORDS = 3
_CLASS_SHARE = 1 / 3


def content_words(text: str) -> list[str]:
    """Each once."""
    words = dict.fromkeys(script.plain(text[a:b]) for a, b in script.words(text))
    return [word for word in words if script.is_wordlike(word) and word not in ENGLISH]


def by_words(groups: np.ndarray, words: Sequence[list[str]]) -> pd.Series:
    """By group: the words with the highest p log (p / q), where a share p of its items hold a word
    and q of the others. A group without a typical word is left out."""
    table = pd.DataFrame({"group": groups, "word": words}).explode("word").value_counts()
    table = table.reset_index()
    size = table["group"].map(pd.Series(groups).value_counts())
    elsewhere = table.groupby("word")["count"].transform("sum") - table["count"]
    p, q = table["count"] / size, (elsewhere + 0.5) / (len(groups) - size + 1)
    table["worth"] = p * np.log((p / q).astype(float))
    table = table[(table["count"] >= _FEWEST) & (p >= _SHARE) & (p >= _LIFT * q)]
    best = table.sort_values(["worth", "word"], ascending=[False, True]).groupby("group")
    return best.head(_MOST_WORDS).groupby("group")["word"].agg(", ".join)


def by_labels(groups: np.ndarray, labels: pd.Series) -> pd.Series:
    """By group: the classes that make up a third of it or more, or else that it is mixed."""

    def name(own: pd.Series) -> str | None:
        shares = own.value_counts(normalize=True)
        large = " and ".join(shares.index[shares >= _CLASS_SHARE])
        return large or (f"mixed: {', '.join(shares.index[:2])}, …" if len(shares) else None)

    return labels.groupby(groups).agg(name)
