"""The neighbourhood overlaps of Valeriani et al. 2023."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from layerscope.geometry.bootstrap import mean_with_interval
from layerscope.measures.entry import Measure

if TYPE_CHECKING:
    from layerscope.measures.layer import Layer

_LABELS = ["label", "k", "overlap", "low", "high", "chance", "queries"]
_CLASSES = ["label", "k", "class", "overlap", "queries"]
_AT_ONCE = 32  # columns


def _label_tables(layer: "Layer") -> dict[str, pd.DataFrame]:
    """Every column with two classes or more, at every k."""
    stack = layer.stack
    columns = [
        name
        for name, (_, classes) in stack.classes.items()
        if len(classes) > 1 and (name == stack.label or name not in stack.properties)
    ]
    starts = () if layer.coincide else range(0, len(columns), _AT_ONCE)
    rows = [row for start in starts for row in _rows(layer, columns[start : start + _AT_ONCE])]
    table = pd.DataFrame([whole for whole, _ in rows], columns=_LABELS)
    if not rows:
        return {"label_overlap": table, "class_overlap": pd.DataFrame(columns=_CLASSES)}
    classes, means, sizes = map(np.concatenate, zip(*(each for _, each in rows), strict=True))
    keys = table.iloc[np.repeat(table.index, [len(each[0]) for _, each in rows])]
    cells = [keys["label"].array, keys["k"].array, classes, means.astype("f4"), sizes]
    by_class = pd.DataFrame(dict(zip(_CLASSES, cells, strict=True)))
    return {"label_overlap": table, "class_overlap": by_class}


def _rows(layer: "Layer", columns: list[str]) -> Iterator[tuple[list[Any], list[np.ndarray]]]:
    """For each column and k: its row, and its classes' names, overlaps and queries."""
    stack, ks = layer.stack, layer.stack.ks
    found = {name: each for name in columns if (each := layer.with_labels(name))}
    if not found:
        return
    shares = [each.shares.numpy() for each in found.values()]  # each [Q, reach]
    asked = [each.queries.numpy() for each in found.values()]
    copies = [stack.originals[queries] for queries in asked] if stack.repeated else None
    figures = {k: mean_with_interval([each[:, k - 1] for each in shares], k, copies) for k in ks}
    for place, (name, each) in enumerate(found.items()):
        codes, classes = stack.classes[name]
        present, own, sizes = np.unique(
            codes[asked[place]], return_inverse=True, return_counts=True
        )
        for k in ks:
            means = np.bincount(own, shares[place][:, k - 1]) / sizes
            row = [name, k, *figures[k][place], each.chance, len(own)]
            yield row, [classes[present], means, sizes]


MEASURES = [
    Measure(
        "overlap_next",
        "Overlap with the next layer",
        "The mean share of an item's k nearest neighbours that are still so in the next layer.",
        None,
        "neighbours",
    ),
    Measure(
        "overlap_label",
        "Overlap with the labels",
        "The mean share of an item's k nearest neighbours that carry its label.",
        None,
        "labels",
        is_across=True,
        evidence=_label_tables,
    ),
    Measure(
        "nn_accuracy",
        "1-NN accuracy",
        "The share of items whose nearest neighbour has their label.",
        None,
        "labels",
    ),
]
