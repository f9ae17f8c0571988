"""The intrinsic dimension, what qualifies it, and the evidence behind it."""

from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from layerscope.measures.entry import Measure

if TYPE_CHECKING:
    from layerscope.measures.layer import Layer

_FIT_POINTS = 200  # of the TwoNN plot
_EXAMPLE_PAIRS = 20


def _scales_and_fit(layer: "Layer") -> dict[str, pd.DataFrame]:
    found = layer.dimension
    scales = [("twonn", size, value) for size, value in found.scales.items()]
    scales += [("gride", rank, value) for rank, value in found.gride.items()]
    # Evenly along the plot's height, so that its sparse tail shows.
    heights = np.linspace(0, found.fit[:, 1].max(initial=0), _FIT_POINTS)
    shown = np.unique(np.searchsorted(found.fit[:, 1], heights))
    shown = shown[shown < len(found.fit)]
    fit = pd.DataFrame(found.fit[shown], columns=["log_ratio", "log_survival"])
    return {
        "scales": pd.DataFrame(scales, columns=["estimator", "scale", "id"]),
        "fit": fit.assign(
            kept=shown < int((len(found.fit) + 1) * layer.stack.options.kept_fraction)
        ),
    }


def _pairs(layer: "Layer") -> dict[str, pd.DataFrame]:
    closest = layer.dimension.pairs[:_EXAMPLE_PAIRS]
    return {"near_copy_pairs": pd.DataFrame(closest, columns=["row", "twin"])}


def _part(name: str, title: str, meaning: str, is_curve: bool = False, **more: Any) -> Measure:
    return Measure(name, title, meaning, attrgetter(f"dimension.{name}"), is_curve=is_curve, **more)


MEASURES = [
    _part(
        "id",
        "Intrinsic dimension",
        "How many directions the items vary in locally, by TwoNN averaged over scales.",
        is_curve=True,
        evidence=_scales_and_fit,
    ),
    _part("id_error", "Drift", "The standard deviation of the ID over its scales."),
    _part("id_full", "ID at full size", "TwoNN on all distinct items, without averaging."),
    _part("duplicates", "Copies", "How many items are left out of the ID as repeats of another."),
    _part(
        "near_copies",
        "Near-copies",
        "How many items lie far closer to an earlier one than chance allows.",
        version=2,
        evidence=_pairs,
    ),
    _part("id_deduped", "ID without near-copies", "The ID with each group of them counted once."),
    _part("id_low", "ID, lower bound", "The lower end of the ID's 95% sampling interval."),
    _part("id_high", "ID, upper bound", "The upper end of the ID's 95% sampling interval."),
    _part(
        "id_gride",
        "ID by Gride",
        "The intrinsic dimension from the distances to neighbours 8 and 16 (Denti et al. 2022).",
        is_curve=True,
    ),
]
