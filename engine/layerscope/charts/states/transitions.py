"""Transitions, and one sentence's path, drawn on the map of the states."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from layerscope.charts import style
from layerscope.charts.states.words import names, state_colour, state_size, state_tips

_STEPS = np.linspace(0, 1, 7)
_BEND = 0.14  # so that the two directions between a pair of states do not coincide
_NODE_COLUMNS = [
    "state",
    "name",
    "top_words",
    "count",
    "function_share",
    "group",
    "network_x",
    "network_y",
]


def _arcs(states: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """Points along each edge, with a `width` that tapers from source to target."""
    by_state = states.set_index("state")
    places = by_state["network_x"] + 1j * by_state["network_y"]
    a, b = (places.loc[edges[end]].to_numpy()[:, None] for end in ("source", "target"))
    points = (a + (b - a) * (_STEPS + 2j * _BEND * _STEPS * (1 - _STEPS))).ravel()
    strength = np.sqrt(edges["count"].to_numpy(float) / max(1, edges["count"].max()))
    arcs = edges[["source", "target", "count"]].assign(
        edge=edges["source"].astype(str) + "-" + edges["target"].astype(str),
        start=by_state["name"].loc[edges["source"]].to_numpy(),
        end=by_state["name"].loc[edges["target"]].to_numpy(),
    )
    return arcs.iloc[np.arange(len(edges)).repeat(len(_STEPS))].assign(
        network_x=points.real,
        network_y=points.imag,
        step=np.tile(_STEPS, len(edges)),
        width=(0.5 + np.outer(0.5 + 7 * strength, 1 - _STEPS)).ravel(),
    )


def _drawing(
    states: pd.DataFrame,
    edges: pd.DataFrame,
    nodes: pd.Series,
    colour: str,
    method: str,
    marked: str | None,
) -> Any:
    """A click picks an `edge`: SOURCE-TARGET on an arc, and the state alone on a circle."""
    axes = style.plane("network_x", "network_y", method)
    painted, paint = state_colour(states, colour)
    painted = painted[painted.columns.intersection(_NODE_COLUMNS)]
    shown = painted[nodes.to_numpy()].assign(edge=lambda table: table["state"].astype(str))
    is_marked = alt.datum.edge == (marked or "")
    rest = alt.Chart(states[["network_x", "network_y"]]).mark_circle(
        size=6, color=style.GREY, opacity=0.3
    )
    arcs = (
        alt.Chart(_arcs(states, edges))
        .mark_trail(cursor="pointer")
        .encode(
            **axes,
            detail="edge:N",
            order="step:Q",
            size=alt.Size("width:Q", scale=None),
            color=alt.when(is_marked).then(alt.value(style.MARKED)).otherwise(alt.value("#8A8F98")),
            opacity=alt.when(is_marked).then(alt.value(1)).otherwise(alt.value(0.4)),
            tooltip=[
                alt.Tooltip("start:N", title="from"),
                alt.Tooltip("end:N", title="to"),
                "count:Q",
            ],
        )
    )
    circles = (
        alt.Chart(shown)
        .mark_circle(opacity=0.95, cursor="pointer", stroke=style.MARKED)
        .encode(
            **axes,
            color=paint,
            size=state_size(states, 520),
            strokeWidth=alt.when(is_marked).then(alt.value(4)).otherwise(alt.value(0)),
            tooltip=state_tips(),
        )
    )
    layers = [
        rest.encode(**axes),
        arcs,
        circles.add_params(style.click("edge"), style.zoom()),
        *names(shown, axes, 60),
    ]
    return alt.layer(*layers, resolve={"scale": {"size": "independent"}})


def network(
    states: pd.DataFrame,
    edges: pd.DataFrame,
    *,
    colour: str = "function",
    method: str = "t-SNE",
    marked: str | None = None,
    total: int | None = None,
) -> Any:
    nodes = states["state"].isin({*edges["source"], *edges["target"]}) | (
        states["state"].astype(str) == marked
    )
    chart = _drawing(states, edges, nodes, colour, method, marked)
    reading = "Arcs start wide, and wider if frequent; click an arc or a state for its bigrams."
    subtitle = style.sampled(len(edges), total or len(edges), "transitions")
    return style.finish(chart, "Transition network", reading, 640, subtitle, canvas=True)


def path(states: pd.DataFrame, pieces: pd.DataFrame, *, colour: str, method: str) -> Any:
    """`pieces` is one sentence; each of its states is named after its piece here."""
    steps = pieces["state"].to_numpy()
    edges = pd.DataFrame({"source": steps[:-1], "target": steps[1:], "count": 1})
    edges = edges[edges["source"].isin(states["state"]) & edges["target"].isin(states["state"])]
    own = states["state"].map(pieces.drop_duplicates("state").set_index("state")["piece"])
    named = states.assign(name=own.fillna(states["name"]))
    chart = _drawing(named, edges.drop_duplicates(), own.notna(), colour, method, None)
    reading = "Each arc runs from its wide end to the next token's state; click a state to open it."
    return style.finish(chart, "The sentence as a path", reading, 480, canvas=True)
