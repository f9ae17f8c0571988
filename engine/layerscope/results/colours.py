"""Classes as colours: a code for each point, and the legend that the codes index."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from layerscope.analysis.classes import ordered
from layerscope.charts import style
from layerscope.results.states.atlas import CONTENT, FUNCTION

Legend = list[dict[str, Any]]

_BANDS = 7
_FIXED = {CONTENT: style.CONTENT, FUNCTION: style.FUNCTION}


def painted(
    classes: pd.Series, rare: str, missing: str, chosen: Sequence[str] = ()
) -> tuple[np.ndarray, Legend]:
    """The chosen classes, or else the commonest, get a colour. The rest are `rare` or `missing`.

    Ordered classes lie on a ramp, and share its colours if they are many.
    """
    most = len(style.PALETTE)
    if not chosen and (order := ordered(classes)):
        parts = np.array_split(np.array(order, object), min(most, len(order)))
        names = [" to ".join(dict.fromkeys(part[[0, -1]])) for part in parts]
        classes = classes.map(
            {each: n for n, part in zip(names, parts, strict=True) for each in part}
        )
        colours = dict(zip(names, style.ramp(len(names)), strict=True))
    else:
        colours = in_turn(chosen or classes.value_counts().index.tolist())
    return coded(classes, colours, rare, missing)


def in_turn(names: Sequence[str]) -> dict[str, str]:
    """A colour for each of the first few."""
    is_fixed = bool(names) and set(names) <= set(_FIXED)
    return _FIXED if is_fixed else dict(zip(names, style.PALETTE, strict=False))


def coded(
    classes: pd.Series, colours: Mapping[str, str], rare: str = "Other", missing: str = "None"
) -> tuple[np.ndarray, Legend]:
    legend = [_entry(name, colour) for name, colour in colours.items()]
    codes = pd.Index(list(colours)).get_indexer(classes)
    absent = classes.isna().to_numpy()
    for name, members, strength in ((rare, (codes < 0) & ~absent, 0.7), (missing, absent, 0.35)):
        if members.any():
            codes[members] = len(legend)
            legend.append(_entry(name, style.GREY, strength))
    return codes.astype(np.uint8), legend


def banded(values: np.ndarray) -> pd.Series:
    """Numbers as ordered classes of about equal size, such as "0.5 to 1.25"."""
    numbers = pd.Series(values)
    bands = numbers.groupby(np.ceil(numbers.rank(pct=True) * _BANDS))
    low, high = (bands.transform(end).dropna().map("{:.4g}".format) for end in ("min", "max"))
    return low.where(low == high, low + " to " + high).reindex(numbers.index)


def _entry(name: str, colour: str, strength: float = 1) -> dict[str, Any]:
    return {"name": str(name), "colour": colour, "strength": strength}
