"""Measures against depth."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from layerscope.analysis.phases import Phases
from layerscope.analysis.published import LABEL, K
from layerscope.charts import style

MEASURES = {  # column: title, axis, how to read it
    "id": (
        "Intrinsic dimension",
        "ID (TwoNN)",
        "How many directions the items vary in.",
    ),
    "overlap_label": (
        "Overlap with labels",
        "Share of neighbours",
        "High where items lie among their own class.",
    ),
    "overlap_next": (
        "Overlap with the next layer",
        "Neighbours kept",
        "Low where the next block rearranges the items.",
    ),
    "nn_accuracy": (
        "1-NN accuracy",
        "Share of items",
        "How often a search at this layer finds the right class first.",
    ),
}
_SHAPES = (
    "circle", "square", "triangle-up", "diamond", "triangle-down", "triangle-right", "triangle-left"
)  # fmt: skip
_GUIDES = {"without near-copies": [6, 3], "chance": [1, 3]}  # their dashes
_PUBLISHED = {"id": " (on ProteinNet)", "overlap_label": f" (k = {K}, {LABEL})"}
_DEPTH = {"depth": "Relative depth", "layer": "Layer"}


def _looks(table: pd.DataFrame, models: Sequence[str]) -> tuple[Any, Any]:
    """A model has one colour everywhere, and a control is grey. Shapes tell runs apart in print."""
    runs = table.drop_duplicates("run")
    order = list(dict.fromkeys([*models, *runs["model"]]))
    colours = [
        style.GREY if control else style.model_colour(model, order)
        for model, control in zip(runs["model"], runs["control"], strict=True)
    ]
    names = runs["run"].tolist()
    return alt.Scale(domain=names, range=colours), alt.Scale(domain=names, range=list(_SHAPES))


def _values(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The measure as `value`, with its band from `low` to `high`, and a column for each guide."""
    parts = {measure: "value"} | {f"{measure}_{part}": part for part in ("low", "high", "chance")}
    data = table.reindex(columns=["run", "run_id", "layer", "depth", *parts]).rename(columns=parts)
    data["band"] = np.where(data["low"].notna(), "a 95% interval", "")
    data["without near-copies"] = np.nan
    if measure == "id":
        drifts = data["low"].isna() & table["id_error"].notna()  # runs that hold no interval
        data.loc[drifts, "low"] = table["id"] - table["id_error"]
        data.loc[drifts, "high"] = table["id"] + table["id_error"]
        data.loc[drifts, "band"] = "the drift between scales"
        matters = table.groupby("run_id")["lowered"].transform("any")
        data["without near-copies"] = table["id_deduped"].where(matters)
    return data.dropna(subset="value")


def reading(table: pd.DataFrame, measure: str) -> str:
    """What the curve of this measure shows, and what its band is."""
    data = _values(table, measure)
    bands = data[data["band"] != ""].groupby("band")["run"].unique()
    said = [band + f" for {', '.join(runs)}" * (len(bands) > 1) for band, runs in bands.items()]
    text = MEASURES[measure][2] + f" The band is {', and '.join(said)}." * bool(said)
    if measure == "id" and table["id_error"].isna().all():
        text += " No drift is known: so few points give one scale only."
    return text


def curve(
    table: pd.DataFrame,
    measure: str,
    *,
    x: str = "depth",
    models: Sequence[str] = (),
    phases: tuple[Phases, pd.DataFrame] | None = None,  # with that run's curves
    published: pd.DataFrame | None = None,
    height: int = 320,
    columns: int = 3,
) -> Any:
    """`table` is from `comparison.overlay`."""
    title, axis, _ = MEASURES[measure]
    data, (colours, shapes) = _values(table, measure), _looks(table, models)
    ticks = alt.Axis(tickMinStep=1, format="d") if x == "layer" else alt.Axis(tickCount=5)
    along = alt.X(f"{x}:Q", title=_DEPTH[x], axis=ticks, scale=alt.Scale(nice=False, padding=8))
    up, legend = alt.Y("value:Q", title=axis), style.legend(columns)
    colour = alt.Color("run:N", scale=colours, legend=None)
    base = alt.Chart(data.drop(columns=["band", *_GUIDES])).encode(along, colour)
    tips = [
        "run:N",
        "layer:Q",
        alt.Tooltip("value:Q", title=title, format=".3f"),
        *(alt.Tooltip(f"{end}:Q", format=".3f") for end in ("low", "high")),
    ]
    layers = [
        base.mark_area(opacity=0.15).encode(alt.Y("low:Q", title=axis), y2="high:Q"),
        base.mark_line().encode(up),
        base.mark_point(size=70, opacity=1, filled=True, cursor="pointer")
        .encode(
            up,
            alt.Color("run:N", scale=colours, legend=legend, title=None),
            alt.Shape("run:N", scale=shapes, legend=legend, title=None),
            tooltip=tips,
        )
        .add_params(style.click("run_id", "layer")),
    ]
    guides = data.drop(columns="value").melt(["run", x], list(_GUIDES), "guide").dropna()
    if len(guides):
        kinds = guides["guide"].unique().tolist()
        dashes = alt.Scale(domain=kinds, range=[_GUIDES[kind] for kind in kinds])
        key = alt.Legend(orient="bottom", symbolSize=400, symbolStrokeColor=style.GREY)
        dash = alt.StrokeDash("guide:N", scale=dashes, legend=key, title=None)
        lines = alt.Chart(guides).mark_line(strokeWidth=1.5)
        layers.insert(0, lines.encode(along, up, colour, dash))
    if phases and phases[0].peak is not None:
        layers.insert(0, _shading(*phases, x))
    subtitle = ""
    if published is not None and measure in published:
        subtitle = "Crosses: ESM-2 35M, read by eye from the paper" + _PUBLISHED[measure]
        points = alt.Chart(published.assign(value=published[measure]))
        marks = points.mark_point(shape="cross", filled=True, size=90, color=style.GREY, opacity=1)
        layers.append(
            marks.encode(along, up, tooltip=["layer:Q", alt.Tooltip("value:Q", title="published")])
        )
    chart = alt.layer(*layers).resolve_scale(color="independent", shape="independent")
    return style.finish(chart, title, reading(table, measure), height, subtitle)


def _shading(phases: Phases, curves: pd.DataFrame, x: str) -> Any:
    places = curves.set_index("layer", drop=False)[x]
    before, after = ((places + 0.48 * (places.shift(n) - places)).fillna(places) for n in (1, -1))
    stretches = {"peak": (phases.peak,) * 2, "plateau": phases.plateau, "ascent": phases.ascent}
    rows = [
        {"phase": name, x: before[span[0]], "end": after[span[1]]}
        for name, span in stretches.items()
        if span
    ]
    base = alt.Chart(pd.DataFrame(rows)).encode(alt.X(f"{x}:Q", title=_DEPTH[x]))
    words = base.mark_text(align="left", baseline="top", dx=3, dy=3, color=style.GREY, y=0)
    shade = base.mark_rect(color=style.GREY, opacity=0.12).encode(x2="end:Q")
    return shade + words.encode(text="phase:N")
