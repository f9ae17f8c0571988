"""Previews of runs, for their cards."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from layerscope.charts import previews, style
from layerscope.charts.curves import growing
from layerscope.progress import Point
from layerscope.results import comparison
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run, cached
from layerscope.results.states.run import StatesRun
from layerscope.results.view import View


def highest_id(runs: Sequence[Run]) -> float:
    """A round number above every ID of these runs, for their previews to share."""
    tops = [run.table("layers")["id"].max() for run in runs if isinstance(run, ProfileRun)]
    return 5 * float(np.ceil(np.nanmax([1, *tops]) / 5))


def of_profiles(runs: Sequence[ProfileRun], models: Sequence[str], top: float) -> str:
    """An SVG of one run's ID in its model's colour, or of a series' along the ramp."""
    own = style.model_colour(comparison.model_key(runs[0]), models)
    colours = style.ramp(len(runs)) if runs[1:] else [own]
    greyed = [
        style.GREY if comparison.is_control(r) else c for r, c in zip(runs, colours, strict=True)
    ]
    return previews.curves([run.table("layers")["id"] for run in runs], greyed, top)


def of_points(points: Sequence[Point]) -> dict[str, View]:
    """By measure, the curves of a running profile. Those without a point yet are left out."""
    table = pd.DataFrame(points, columns=Point._fields).astype({"id": float, "overlap": float})
    table["part"] = [style.printable(part) for part in table["part"]]
    begun = (measure for measure in growing.TITLES if table[measure].notna().any())
    return {measure: View(table, partial(growing.curve, table, measure)) for measure in begun}


def of_states(run: StatesRun) -> str:
    """An SVG of its state map."""
    return cached(
        run, "preview", lambda: previews.states(run.table("states").merge(run.table("state_map")))
    )
