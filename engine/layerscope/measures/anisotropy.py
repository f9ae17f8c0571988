"""Anisotropy: the mean cosine between two different items, uncentred (Ethayarajh 2019).

With unit vectors u, the sum of u_i . u_j over i != j is |sum u|^2 - sum |u|^2.
"""

from typing import TYPE_CHECKING

import numpy as np

from layerscope.measures.entry import Measure

if TYPE_CHECKING:
    from layerscope.measures.layer import Layer


def anisotropy(layer: "Layer") -> float | None:
    """A zero vector has no direction, so it is in no pair."""
    total, count = np.zeros(layer.stored.width), 0
    for block in layer.stored.blocks():  # [rows, D]
        lengths = block.norm(dim=1, keepdim=True)
        total += block.div_(lengths.where(lengths > 0, 1)).sum(0).cpu().numpy()
        count += int((lengths > 0).sum())
    return float(total @ total - count) / (count * (count - 1)) if count > 1 else None


MEASURES = [
    Measure(
        "anisotropy",
        "Anisotropy",
        "The mean cosine between the uncentred vectors of two different items: 0 when they point "
        "in all directions, and 1 when they all point one way.",
        anisotropy,
    )
]
