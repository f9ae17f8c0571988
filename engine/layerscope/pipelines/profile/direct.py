"""The two measures on arrays in memory, without a run."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from layerscope.data.arrays.array import as_floats
from layerscope.errors import InputError
from layerscope.geometry import copies, dimension
from layerscope.geometry.estimators import FEWEST_POINTS
from layerscope.geometry.neighbours import Space
from layerscope.geometry.overlap import between_layers, with_labels
from layerscope.tensors import choose_device


def _space(x: Any, name: str, device: str) -> Space:
    return Space.of(as_floats(x, name), choose_device(device))


def twonn(
    x: Any, *, kept_fraction: float = 0.9, dedupe: bool = True, device: str = "auto"
) -> float:
    """The TwoNN intrinsic dimension of points [N, D] at their full number.

    Copies count once, and so do near-copies unless `dedupe` is false.
    """
    if not 0.1 <= kept_fraction < 1:
        raise InputError(f"kept_fraction is {kept_fraction}. Use a number from 0.1 to below 1.")
    space = _space(x, "x", device)
    found = None
    if len(space.points) >= FEWEST_POINTS and not copies.all_coincide(space):
        known = space.search(min(copies.REACH, len(space.points) - 1))
        found = dimension.estimate(space, known, kept_fraction=kept_fraction, dedupe=dedupe)
    if found is None or found.id_full is None:
        raise InputError("TwoNN needs at least 20 distinct points that are not a regular grid.")
    return found.id_full


def overlap(x: Any, y: Any, k: int = 10, *, dedupe: bool = True, device: str = "auto") -> float:
    """The mean share of k nearest neighbours that x [N, D] and y [N, E] have in common.

    If y is a list of N labels instead, the mean share of neighbours with an item's own label. Its
    copies are not among those, nor are its near-copies unless `dedupe` is false.
    """
    space = _space(x, "x", device)
    if len(y) != len(space.points):
        raise InputError(f"x has {len(space.points)} rows and y has {len(y)}. Give the same items.")
    if not 0 < k < len(y):
        raise InputError(f"k is {k}, with {len(y)} items. Use 1 to {len(y) - 1}.")
    if np.ndim(y) != 1:
        other = _space(y, "y", device)
        return float(between_layers(space.search(k).index, other.search(k).index, [k]).mean())
    known = space.search(max(k, min(copies.REACH, space.size - 1)))
    firsts = copies.find(space, known).firsts(space.size, near=dedupe)
    codes = pd.factorize(np.array(y.tolist() if hasattr(y, "tolist") else y, object))[0]
    labels, groups = map(torch.from_numpy, (codes, firsts))
    found = with_labels(space, space.narrow(known, k, space.everyone(), groups), labels, groups)
    if found is None:
        raise InputError(
            "No two items share a label, other than copies. Give labels that repeat, or pass "
            "dedupe=False if near-copies should count."
        )
    return float(found.shares[:, -1].mean())
