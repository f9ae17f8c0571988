"""What the dots of a profile's map are coloured by, and the names that its islands carry."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from layerscope.analysis.classes import ordered
from layerscope.charts import style
from layerscope.results.colours import Legend, banded, painted
from layerscope.results.profile import groups, items
from layerscope.results.profile.stored import StoredProfile

_KEPT = ["keeps 0 to 20%", "20 to 40%", "40 to 60%", "60 to 80%", "80% or more"]


class Colouring(NamedTuple):
    by: str  # in words; two colourings of a run with the same words have the same `names`
    codes: np.ndarray  # [items]: places in the legend
    legend: Legend
    names: pd.Series | None  # [items]: each one's class or group


def plain(run: StoredProfile) -> Colouring:
    everything = pd.Series(f"{items.noun(run).capitalize()}s", range(run.record.data.items))
    return Colouring("", *painted(everything, "", ""), None)


def by_label(run: StoredProfile, label: str, chosen: Sequence[str] = ()) -> Colouring:
    names = run.table("labels")[label]
    return Colouring(label, *_classes(names, "Other classes", items.NO_LABEL, chosen), names)


def by_group(run: StoredProfile, layer: int) -> Colouring:
    names = groups.titles(run, layer)
    if names.isna().all():
        return plain(run)
    return Colouring(
        f"group at layer {layer}", *_classes(names, "Other groups", "In no group"), names
    )


def by_property(run: StoredProfile, column: str) -> Colouring:
    codes, legend = painted(banded(items.numbers(run, column)), "", "No value")
    return Colouring(f"{column}, in bands", codes, legend, items.columns(run).get(run.record.label))


def by_kept(run: StoredProfile, kept: np.ndarray) -> Colouring:
    """From each item's share of kept neighbours [items]. The darkest moved most."""
    legend = [
        {"name": name, "colour": colour, "strength": 1}
        for name, colour in zip(_KEPT, style.ramp(len(_KEPT))[::-1], strict=True)
    ]
    codes = np.digitize(kept, [0.2, 0.4, 0.6, 0.8]) + np.isnan(kept)
    if np.isnan(kept).any():
        legend.append({"name": "Not compared", "colour": style.GREY, "strength": 0.35})
    names = items.columns(run).get(run.record.label)
    return Colouring("neighbours kept", codes.astype(np.uint8), legend, names)


def _classes(
    names: pd.Series, rare: str, missing: str, chosen: Sequence[str] = ()
) -> tuple[np.ndarray, Legend]:
    """Where a colour each would leave most dots grey, the classes take the colours in turn."""
    shares, colours = names.value_counts(normalize=True), len(style.PALETTE)
    if not chosen and shares.iloc[colours:].sum() > 0.25 and not ordered(names):
        turns = [shares.index[first::colours] for first in range(colours)]
        titles = {
            name: f"{own[0]} +{len(own) - 1}" if len(own) > 1 else name
            for own in turns
            for name in own
        }
        names = names.map(titles)
    return painted(names, rare, missing, chosen)
