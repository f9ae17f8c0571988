"""Transitions drawn on the map of the states."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from layerscope.charts import style
from layerscope.charts.states.words import circles, names

_STEPS = np.linspace(0, 1, 7)
_BEND = 0.14  # so that the two directions between a pair of states do not coincide


def _arcs(states: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """Points along each edge, with a `width` that tapers from source to target."""
    by_state = states.set_index("state")
    places = by_state["x"] + 1j * by_state["y"]
    a, b = (places.loc[edges[end]].to_numpy()[:, None] for end in ("source", "target"))
    points = (a + (b - a) * (_STEPS + 2j * _BEND * _STEPS * (1 - _STEPS))).ravel()
    strength = np.sqrt(edges["count"].to_numpy(float) / max(1, edges["count"].max()))
    arcs = edges[["count"]].assign(
        state=edges["source"],
        edge=edges["source"].astype(str) + "-" + edges["target"].astype(str),
        start=by_state["name"].loc[edges["source"]].to_numpy(),
        end=by_state["name"].loc[edges["target"]].to_numpy(),
    )
    return arcs.iloc[np.arange(len(edges)).repeat(len(_STEPS))].assign(
        x=points.real,
        y=points.imag,
        step=np.tile(_STEPS, len(edges)),
        width=(0.5 + np.outer(0.5 + 7 * strength, 1 - _STEPS)).ravel(),
    )


def _drawing(
    states: pd.DataFrame, shown: pd.DataFrame, edges: pd.DataFrame, colour: str, method: str
) -> Any:
    """A click picks a `state`: that of a circle, or the source of an arc."""
    axes = style.plane(method)
    rest = alt.Chart(states[["x", "y"]]).mark_circle(size=6, color=style.GREY, opacity=0.3)
    arcs = alt.Chart(_arcs(states, edges)).mark_trail(color="#8A8F98", opacity=0.4)
    tips = [
        alt.Tooltip("start:N", title="from"),
        alt.Tooltip("end:N", title="to"),
        alt.Tooltip("count:Q", title="transitions"),
    ]
    width = alt.Size("width:Q", scale=None)
    layers = [
        rest.encode(**axes),
        arcs.encode(**axes, detail="edge:N", order="step:Q", size=width, tooltip=tips),
        circles(shown, states, colour, axes, 0.95).add_params(style.click("state"), style.zoom()),
        *names(shown, axes, 60),
    ]
    return alt.layer(*layers, resolve={"scale": {"size": "independent"}})


def network(states: pd.DataFrame, edges: pd.DataFrame, total: int, colour: str, method: str) -> Any:
    shown = states[states["state"].isin({*edges["source"], *edges["target"]})]
    chart = _drawing(states, shown, edges, colour, method)
    reading = "Arcs start wide, and wider if frequent."
    subtitle = style.sampled(len(edges), total, "transitions")
    return style.finish(chart, "Transition network", reading, 640, subtitle, canvas=True)
