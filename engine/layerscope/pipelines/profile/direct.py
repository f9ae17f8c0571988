"""The two measures on arrays in memory, without a run."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import torch

from layerscope.analysis.curves.trust import lowered
from layerscope.data.vectors.arrays import as_floats
from layerscope.errors import InputError
from layerscope.geometry import dimension
from layerscope.geometry.copies import all_coincide
from layerscope.geometry.neighbours import Space
from layerscope.geometry.overlap import between_layers, with_labels
from layerscope.tensors import choose_device


def _space(x: Any, name: str, device: str) -> Space:
    return Space.of(as_floats(x, name), choose_device(device))


def twonn(
    x: Any, *, kept_fraction: float = 0.9, dedupe: bool = False, device: str = "auto"
) -> float:
    """The TwoNN intrinsic dimension of points [N, D] at their full number; copies count once."""
    if not 0.1 <= kept_fraction < 1:
        raise InputError(f"kept_fraction is {kept_fraction}. Use a number from 0.1 to below 1.")
    space = _space(x, "x", device)
    found = None
    if len(space.points) >= dimension.FEWEST_POINTS and not all_coincide(space):
        known = space.search(min(dimension.REACH, len(space.points) - 1))
        found = dimension.estimate(space, known, kept_fraction=kept_fraction, dedupe=dedupe)
    if found is None or found.id_full is None:
        raise InputError("TwoNN needs at least 20 distinct points that are not a regular grid.")
    if found.id_deduped and lowered(found.id, found.id_deduped, found.near_copies / found.points):
        said = f"{found.near_copies} points are near-copies, which lowers the ID; try dedupe=True."
        warnings.warn(said, stacklevel=2)
    return found.id_full


def overlap(x: Any, y: Any, k: int = 10, *, device: str = "auto") -> float:
    """The mean share of k nearest neighbours that x [N, D] and y [N, E] have in common.

    If y is a list of N labels instead, the mean share of neighbours with an item's own label.
    """
    space = _space(x, "x", device)
    if len(y) != len(space.points):
        raise InputError(f"x has {len(space.points)} rows and y has {len(y)}. Give the same items.")
    if not 0 < k < len(y):
        raise InputError(f"k is {k}, with {len(y)} items. Use 1 to {len(y) - 1}.")
    known = space.search(k)
    if np.ndim(y) != 1:
        return float(
            between_layers(known.index, _space(y, "y", device).search(k).index, [k]).mean()
        )
    codes = pd.factorize(np.array(y.tolist() if hasattr(y, "tolist") else y, object))[0]
    found = with_labels(space, known, torch.from_numpy(codes).to(space.points.device))
    if found is None:
        raise InputError("No two items share a label. Give labels that repeat.")
    return float(found.shares[:, -1].mean())
