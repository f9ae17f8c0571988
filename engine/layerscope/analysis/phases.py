"""The phases of an ID curve (peak, plateau, final ascent), and the layer to use."""

from dataclasses import dataclass

import pandas as pd

_ABOVE_START = 1.15
_ABOVE_DIP = 1.25
_PLATEAU_BAND = 0.1  # of the drop from the peak


@dataclass(frozen=True)
class Phases:
    """A curve may have none of these, or only a peak. Stretches include both ends."""

    peak: int | None = None
    dip: int | None = None  # the lowest ID after the peak
    plateau: tuple[int, int] | None = None
    ascent: tuple[int, int] | None = None


@dataclass(frozen=True)
class Suggestion:
    layer: int
    heuristic: bool  # from the ID alone, without labels
    nn_gain: float | None  # 1-NN accuracy there, minus that of the last layer


def find_phases(curves: pd.DataFrame) -> Phases:
    ids = curves.set_index("layer")["id"].dropna()
    last = int(curves["layer"].max())
    early = ids[ids.index <= last / 2]
    if len(early) < 2:
        return Phases()
    peak = int(early.idxmax())
    later = ids[ids.index > peak]
    if later.empty or ids[peak] < max(_ABOVE_START * ids.iloc[0], _ABOVE_DIP * later.min()):
        return Phases()
    dip = start = end = int(later.idxmin())
    level = set(later.index[later <= ids[dip] + _PLATEAU_BAND * (ids[peak] - ids[dip])])
    while start - 1 in level:
        start -= 1
    while end + 1 in level:
        end += 1
    if start == end:
        return Phases(peak, dip)
    return Phases(peak, dip, (start, end), (end + 1, last) if end < last else None)


def suggest_layer(curves: pd.DataFrame) -> Suggestion | None:
    """The highest overlap with the labels; without labels, the ID minimum after the peak."""
    by_layer = curves.set_index("layer")
    if by_layer["overlap_label"].notna().any():
        best = int(by_layer["overlap_label"].idxmax())
        gain = by_layer["nn_accuracy"][best] - by_layer["nn_accuracy"].iloc[-1]
        return Suggestion(best, False, None if pd.isna(gain) else float(gain))
    dip = find_phases(curves).dip
    return None if dip is None else Suggestion(dip, True, None)
