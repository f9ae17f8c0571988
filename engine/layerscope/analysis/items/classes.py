"""Classes [N], numbered from 0 with -1 for none, against the classes of the items' neighbours."""

import numpy as np
import pandas as pd

from layerscope.analysis.items import lists

TOGETHER = 0.5  # of a class's neighbours are its own, once it has come together


def _meetings(near: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """For each link between two items that have a class: the `row`, its `own` and the `other`."""
    theirs = lists.of(classes, near)
    rows, ranks = np.nonzero((theirs >= 0) & (classes >= 0)[:, None])
    return pd.DataFrame({"row": rows, "own": classes[rows], "other": theirs[rows, ranks]})


def doubts(near: np.ndarray, classes: np.ndarray, counted: np.ndarray) -> pd.DataFrame:
    """By row, the most doubtful first: the commonest `other` class among its neighbours, and the
    `doubt`, which is that one's share less the share of its own. Only a doubt above 0 is listed.

    Shares are of the `counted` [N] neighbours, of which some may have no vote in `near`.
    """
    counts = _meetings(near, classes).value_counts().reset_index().set_index("row")
    is_own = counts["own"] == counts["other"]
    rivals = counts[~is_own].groupby("row").head(1).sort_index()
    lead = rivals["count"] - counts["count"][is_own].reindex(rivals.index, fill_value=0)
    found = rivals[["other"]].assign(doubt=lead / counted[rivals.index])
    return found[found["doubt"] > 0].sort_values("doubt", ascending=False, kind="stable")


def confusions(near: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """Pairs of classes, `own` and `other`, by the share of both ones' neighbours that are `mixed`:
    of the one class, and listed by the other."""
    met = _meetings(near, classes)
    listed = np.bincount(met["own"], minlength=classes.max() + 1)
    pairs = pd.DataFrame(np.sort(met[["own", "other"]], axis=1), columns=["own", "other"])
    pairs = pairs[pairs["own"] != pairs["other"]].value_counts().reset_index()
    mixed = pairs.pop("count") / (listed[pairs["own"]] + listed[pairs["other"]])
    return pairs.assign(mixed=mixed).sort_values("mixed", ascending=False, kind="stable")


def overlaps(near: np.ndarray, classes: np.ndarray) -> pd.Series:
    """By class: the share of its items' neighbours that are its own."""
    rows = np.nonzero((near >= 0) & (classes >= 0)[:, None])
    return pd.Series(classes[near[rows]] == classes[rows[0]]).groupby(classes[rows[0]]).mean()


def by_forming(table: pd.DataFrame) -> pd.DataFrame:
    """Each `class`'s `overlap` by `layer`, sorted by the first layer at which it `forms`.

    Those that never do come last, by their highest overlap.
    """
    reached = table["layer"].where(table["overlap"] >= TOGETHER)
    table = table.assign(
        forms=reached.groupby(table["class"]).transform("min").astype("Int64"),
        best=-table.groupby("class")["overlap"].transform("max"),
    )
    return table.sort_values(["forms", "best", "class", "layer"]).drop(columns="best")
