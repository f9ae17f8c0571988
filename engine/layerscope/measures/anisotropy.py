"""Anisotropy: the mean cosine between two different items, uncentred (Ethayarajh 2019).

With unit vectors u, the sum of u_i . u_j over i != j is |sum u|^2 - sum |u|^2.
"""

from typing import TYPE_CHECKING

from layerscope.measures.entry import Measure

if TYPE_CHECKING:
    from layerscope.pipelines.profile.layer import Layer

_ROWS = 4096  # in doubles at once


def anisotropy(layer: "Layer") -> float | None:
    """A zero vector has no direction, so it is in no pair."""
    import torch

    total, count = torch.zeros(layer.vectors.shape[1], dtype=torch.float64), 0
    for part in torch.from_numpy(layer.vectors).split(_ROWS):  # [rows, D]
        lengths = part.double().norm(dim=1)
        total += (1 / lengths[lengths > 0]) @ part[lengths > 0].double()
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
