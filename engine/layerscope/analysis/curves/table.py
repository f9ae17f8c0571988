"""A profile's stored tables as one table of curves, with a row for each layer."""

from itertools import pairwise

import pandas as pd

PROPERTY = "property:"  # and its column's name: the curve of one property


def depths(layers: pd.Series) -> pd.Series:
    first = min(0, layers.iloc[0])
    return (layers - first) / max(1, layers.iloc[-1] - first)


def overlaps(
    layers: pd.Series, pairs: pd.DataFrame, labelled: pd.DataFrame, k: int, items: int
) -> pd.DataFrame:
    """The overlaps at k, each with its 95% interval and chance level.

    `pairs` holds the overlaps between layers, and `labelled` those with one label.
    """
    is_next = pairs["other"] == pairs["layer"].map(dict(pairwise(layers)))
    sources = {
        "overlap_next": pairs[is_next & (pairs["k"] == k)].assign(chance=None),
        "overlap_label": labelled[labelled["k"] == k],
        "nn_accuracy": labelled[labelled["k"] == 1],
    }
    suffixes = {"overlap": "", "low": "_low", "high": "_high", "chance": "_chance"}
    columns = {
        name + suffix: layers.map(source.set_index("layer")[column]).astype(float)
        for name, source in sources.items()
        for column, suffix in suffixes.items()
    }
    return pd.DataFrame(columns).fillna({"overlap_next_chance": k / (items - 1)})


def predictions(layers: pd.Series, properties: pd.DataFrame, k: int) -> pd.DataFrame:
    """A column for each property: how well k neighbours predict it."""
    columns = {
        f"{PROPERTY}{name}": layers.map(rows[rows["k"] == k].set_index("layer")["spearman"])
        for name, rows in properties.groupby("property", sort=False)
    }
    return pd.DataFrame(columns, dtype=float)
