"""The phases of an ID curve (peak, plateau, final ascent), and the layer to use."""

from dataclasses import dataclass
from statistics import NormalDist

import pandas as pd

_ABOVE_START = 1.15
_ABOVE_DIP = 1.2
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
    """The peak is the highest ID that the curve clearly rises to and falls from, at any depth."""
    layers = curves["layer"].tolist()
    ids = curves["id"].reset_index(drop=True).dropna()  # by place: imported layers may have gaps
    lowest_after = ids[::-1].cummin()[::-1]
    stands_out = (ids / ids.head(1).max() >= _ABOVE_START) & (ids / lowest_after >= _ABOVE_DIP)
    if not stands_out.any():
        return Phases()
    peak = int(ids[stands_out].idxmax())
    later = ids[ids.index > peak]
    dip = start = end = int(later.idxmin())
    level = set(later.index[later <= ids[dip] + _PLATEAU_BAND * (ids[peak] - ids[dip])])
    while start - 1 in level:
        start -= 1
    while end + 1 in level:
        end += 1
    if start == end:
        return Phases(layers[peak], layers[dip])
    ascent = (layers[end + 1], layers[-1]) if end + 1 < len(layers) else None
    return Phases(layers[peak], layers[dip], (layers[start], layers[end]), ascent)


def _half_widths(layers: int) -> float:
    """Of a 95% interval, by which the best of so many layers must beat chance (Bonferroni).

    Two mutual neighbours count one agreement twice, which can double the variance.
    """
    quantile = NormalDist().inv_cdf
    return 2**0.5 * quantile(1 - 0.025 / layers) / quantile(0.975)


def suggest_layer(curves: pd.DataFrame) -> Suggestion | None:
    """The highest overlap with the labels, if above chance; without labels, the ID's dip."""
    by_layer = curves.set_index("layer")
    if by_layer["overlap_label"].notna().any():
        best = int(by_layer["overlap_label"].idxmax())
        row = by_layer.loc[best]
        overlap = row["overlap_label"]
        margin = _half_widths(len(curves)) * (overlap - row.get("overlap_label_low", overlap))
        if overlap - margin <= row.get("overlap_label_chance", 0):
            return None
        gain = by_layer["nn_accuracy"][best] - by_layer["nn_accuracy"].iloc[-1]
        return Suggestion(best, False, None if pd.isna(gain) else float(gain))
    dip = find_phases(curves).dip
    return None if dip is None else Suggestion(dip, True, None)
