"""How well an item's neighbours predict a number, such as a year or a melting point."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from layerscope.measures.entry import Measure

if TYPE_CHECKING:
    from layerscope.measures.layer import Layer


def _spearman(x: np.ndarray, y: np.ndarray) -> float:
    """Undefined where either is constant. Means that differ by round-off alone tie."""
    if len(x) < 3 or not np.ptp(x):
        return np.nan
    y = ((y - x.mean()) / np.ptp(x)).round(10)
    return pd.Series(x).rank().corr(pd.Series(y).rank()) if np.ptp(y) else np.nan


def _table(layer: "Layer") -> dict[str, pd.DataFrame]:
    rows = []
    for name in () if layer.coincide else layer.stack.properties:
        own, means = layer.predicted(name)
        rows += [(name, k, _spearman(own, means[:, k - 1]), len(own)) for k in layer.stack.ks]
    return {"properties": pd.DataFrame(rows, columns=["property", "k", "spearman", "queries"])}


MEASURES = [
    Measure(
        "properties",
        "Property",
        "Spearman's correlation between an item's value and the mean of its k nearest "
        "neighbours' values; chance is 0.",
        None,
        "neighbours",
        is_across=True,
        evidence=_table,
    )
]
