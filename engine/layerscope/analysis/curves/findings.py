"""What a profile's curves say, in words."""

import pandas as pd

from layerscope.analysis.curves.phases import find_phases, suggest_layer


def in_words(curves: pd.DataFrame, label: str | None) -> str:
    """`curves` has intervals and chance levels, as `curves_at` gives them."""
    return " ".join(filter(None, [_dimension(curves), _labels(curves, label)]))


def _dimension(curves: pd.DataFrame) -> str:
    ids, phases = curves.set_index("layer")["id"].dropna(), find_phases(curves)

    def at(layer: object) -> str:
        return f"{ids[layer]:.1f} at layer {layer}"

    if ids.empty:
        return "No layer has an ID."
    if len(ids) == 1:
        said = f"The ID is {at(ids.index[0])}"
    elif phases.peak is None:
        said = (
            f"The ID has no early peak, and lies between {at(ids.idxmin())} and {at(ids.idxmax())}"
        )
    else:
        said = f"The ID peaks with {at(phases.peak)} and falls to {at(phases.dip)}"
    lowered = int(curves["lowered"].sum())
    return (
        said
        + f"; near-copies pull it down at {lowered} of {len(curves)} layers" * bool(lowered)
        + "."
    )


def _labels(curves: pd.DataFrame, label: str | None) -> str:
    if curves["overlap_label"].isna().all():
        return ""
    if (best := suggest_layer(curves)) is None:
        return f"At no layer do neighbours share '{label}' clearly more often than by chance."
    rows = curves.set_index("layer")
    overlap, chance = rows["overlap_label"], rows["overlap_label_chance"]
    last = f"{overlap.iloc[-1]:.0%} at the last layer and " * (best.layer != rows.index[-1])
    return (
        f"Neighbours share '{label}' most often at layer {best.layer}: {overlap[best.layer]:.0%}, "
        f"against {last}{chance[best.layer]:.{1 if chance[best.layer] < 0.1 else 0}%} by chance."
    )
