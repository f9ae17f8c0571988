"""What a profile's curves say, in words. They come with intervals and chance levels."""

import pandas as pd

from layerscope.analysis.curves.phases import find_phases, suggest_layer
from layerscope.analysis.curves.trust import FEWEST_FOR_SCALES


def in_words(curves: pd.DataFrame, label: str | None) -> str:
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
            f"The ID has no clear peak, and lies between {at(ids.idxmin())} and {at(ids.idxmax())}"
        )
    else:
        said = f"The ID peaks with {at(phases.peak)} and falls to {at(phases.dip)}"
    if lowered := curves["lowered"].sum():
        said += f"; near-copies pull it down at {lowered} of {len(curves)} layers"
    if (points := curves["points"][curves["id"].notna()].max()) < FEWEST_FOR_SCALES:
        said += f"; but from only {points:.0f} points it cannot be trusted"
    return said + "."


def _labels(curves: pd.DataFrame, label: str | None) -> str:
    if curves["overlap_label"].isna().all():
        return ""
    if (best := suggest_layer(curves)) is None:
        return f"At no layer do neighbours share '{label}' clearly more often than by chance."
    rows = curves.set_index("layer")
    overlap, chance = rows["overlap_label"], rows["overlap_label_chance"]
    last = "" if best.layer == rows.index[-1] else f"{overlap.iloc[-1]:.0%} at the last layer and "
    return (
        f"Neighbours share '{label}' most often at layer {best.layer}: {overlap[best.layer]:.0%}, "
        f"against {last}{chance[best.layer]:.{1 if chance[best.layer] < 0.1 else 0}%} by chance."
    )


def in_cells(curves: pd.DataFrame) -> dict[str, str]:
    """The phases and the suggested layer, as a row of a table."""

    def stretch(layers: tuple[int, int] | None) -> str:
        return " to ".join(map(str, sorted(set(layers)))) if layers else "none"

    phases, best = find_phases(curves), suggest_layer(curves)
    if best:
        basis = "ID minimum (heuristic)" if best.heuristic else "label overlap"
    else:
        labelled = curves["overlap_label"].notna().any()
        basis = "no layer is above chance" if labelled else "no labels and no peak"
    cells = {
        "peak": "none" if phases.peak is None else str(phases.peak),
        "plateau": stretch(phases.plateau),
        "ascent": stretch(phases.ascent),
        "suggested layer": str(best.layer) if best else "none",
        "chosen by": basis,
        "1-NN gain over last": f"{best.nn_gain:+.3f}" if best and best.nn_gain is not None else "",
    }
    if len(probe := curves.set_index("layer")["probe_accuracy"].dropna()):
        cells["best layer by probe"] = f"{probe.idxmax()} ({probe.max():.3f})"
    return cells


def of_a_layer(row: pd.Series) -> str:
    """One layer's ID, with what bears on it."""
    said = f"ID {row['id']:.2f} from {row['points']:,} points"
    if pd.notna(row["id_low"]):
        said += f" (95% interval {row['id_low']:.2f} to {row['id_high']:.2f})"
    if pd.isna(row["id_error"]):
        said += ". No drift is known: so few points give one scale only."
    else:
        said += f", the mean over scales, with a drift of ± {row['id_error']:.2f}."
    if row["id_deduped"] == row["id"]:
        return f"{said} Copies and near-copies left out: {row['duplicates']:,}."
    said += f" Copies left out: {row['duplicates']:,}."
    if pd.notna(row["id_deduped"]):
        said += f" Near-copies: {row['near_copies']:,.0f}; ID without them {row['id_deduped']:.2f}."
    return said
