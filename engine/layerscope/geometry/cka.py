"""Linear CKA of centred layers X [N, D] and Y [N, E]: |X'Y|^2 / (|X'X| |Y'Y|), Frobenius norms."""

import torch
from torch import Tensor

from layerscope.tensors import full_precision, linear


def alignment(x: Tensor, y: Tensor) -> float:
    """|X'Y|^2, at unit total variance so that float32 cannot overflow."""
    x, y = x - x.mean(0), y - y.mean(0)
    x, y = x.div_(torch.linalg.vector_norm(x)), y.div_(torch.linalg.vector_norm(y))
    with full_precision():
        if len(x) < min(x.shape[1], y.shape[1]):
            return float((linear(x, x) * linear(y, y)).sum())
        return float((x.T @ y).square().sum())


def normalise(cross: float, first: float, second: float) -> float:
    """CKA from the alignment of two layers with each other, and of each with itself."""
    return float(cross / (first * second) ** 0.5)
