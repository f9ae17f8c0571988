"""Measures against depth."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from layerscope.analysis.phases import Phases
from layerscope.charts import style

MEASURES = {  # column: title, axis, how to read it
    "id": (
        "Intrinsic dimension",
        "ID (TwoNN)",
        "How many directions the items vary in; the band shows drift between scales, not "
        "sampling error.",
    ),
    "overlap_label": (
        "Overlap with labels",
        "Share of neighbours",
        "High where items lie among their own class; the band is a 95% interval and the dotted "
        "line is chance.",
    ),
    "overlap_next": (
        "Overlap with the next layer",
        "Neighbours kept",
        "Low where the next block rearranges the items; the band is a 95% interval and the "
        "dotted line is chance.",
    ),
    "nn_accuracy": (
        "1-NN accuracy",
        "Share of items",
        "How often a search at this layer finds the right class first; the dotted line is chance.",
    ),
}
_DASHES = ([1, 0], [7, 4], [2, 3], [9, 3, 2, 3])
_DEPTH = {"depth": "Relative depth", "layer": "Layer"}


def _looks(table: pd.DataFrame, models: Sequence[str]) -> dict[str, Any]:
    """A model has one colour everywhere; runs that share a colour differ in their dashes."""
    runs = table.drop_duplicates("run")
    order = list(dict.fromkeys([*models, *runs["model"]]))
    colours = [style.PALETTE[order.index(model) % len(style.PALETTE)] for model in runs["model"]]
    seen, dashes = Counter[str](), []
    for colour in colours:
        dashes.append(_DASHES[seen[colour] % len(_DASHES)])
        seen[colour] += 1
    names = runs["run"].tolist()
    return {
        "colour": alt.Scale(domain=names, range=colours),
        "dash": alt.Scale(domain=names, range=dashes),
    }


def curve(
    table: pd.DataFrame,
    measure: str,
    *,
    x: str = "depth",
    models: Sequence[str] = (),
    phases: tuple[Phases, int] | None = None,  # with that run's last layer
    published: pd.DataFrame | None = None,
    height: int = 320,
    columns: int = 3,
) -> Any:
    """`table` is the curves of some runs, with `run`, `run_id` and `model` columns."""
    title, axis, reading = MEASURES[measure]
    table = table.dropna(subset=measure)
    looks, data = _looks(table, models), table[["run", "run_id", "layer", "depth"]]
    value = table[measure]
    if measure == "id":
        data = data.assign(low=value - table["id_error"], high=value + table["id_error"])
    else:
        data = data.assign(
            **{part: table[f"{measure}_{part}"] for part in ("low", "high", "chance")}
        )
    data = data.assign(value=value)
    ticks = alt.Axis(tickMinStep=1) if x == "layer" else alt.Axis(tickCount=5)
    along = alt.X(f"{x}:Q", title=_DEPTH[x], axis=ticks, scale=alt.Scale(nice=False, padding=8))
    up = alt.Y("value:Q", title=axis)
    base = alt.Chart(data).encode(along, alt.Color("run:N", scale=looks["colour"], legend=None))
    legend = style.legend(columns)
    legend.symbolType, legend.symbolStrokeWidth, legend.symbolSize = "stroke", 3, 500
    tips = [
        "run:N",
        "layer:Q",
        alt.Tooltip("value:Q", title=title, format=".3f"),
        *(alt.Tooltip(f"{end}:Q", format=".3f") for end in ("low", "high")),
    ]
    layers = [
        base.mark_area(opacity=0.15).encode(alt.Y("low:Q", title=axis), y2="high:Q"),
        base.mark_line().encode(
            up,
            alt.Color("run:N", scale=looks["colour"], legend=legend, title=None),
            alt.StrokeDash("run:N", scale=looks["dash"], legend=legend, title=None),
        ),
        base.mark_circle(size=70, opacity=1, cursor="pointer")
        .encode(up, tooltip=tips)
        .add_params(style.click("run_id", "layer")),
    ]
    if measure != "id":
        chance = base.mark_line(strokeDash=[1, 3], strokeWidth=1.5)
        layers.insert(0, chance.encode(alt.Y("chance:Q", title=axis)))
    if phases and phases[0].peak is not None:
        layers.insert(0, _shading(*phases, x))
    subtitle = ""
    if published is not None and measure in published:
        subtitle = "Crosses: published ESM-2 35M values, read by eye from the paper's figure"
        points = alt.Chart(published.assign(value=published[measure]))
        marks = points.mark_point(shape="cross", filled=True, size=90, color=style.GREY, opacity=1)
        layers.append(
            marks.encode(along, up, tooltip=["layer:Q", alt.Tooltip("value:Q", title="published")])
        )
    chart = alt.layer(
        *layers, resolve={"scale": {"color": "independent", "strokeDash": "independent"}}
    )
    return style.finish(chart, title, reading, height, subtitle)


def _shading(phases: Phases, last: int, x: str) -> Any:
    stretches = {
        "peak": (phases.peak, phases.peak),
        "plateau": phases.plateau,
        "ascent": phases.ascent,
    }
    unit = last if x == "depth" else 1
    rows = [
        {"phase": name, x: max(0, span[0] - 0.48) / unit, "end": min(last, span[1] + 0.48) / unit}
        for name, span in stretches.items()
        if span and span[0] is not None and span[1] is not None
    ]
    base = alt.Chart(pd.DataFrame(rows)).encode(alt.X(f"{x}:Q", title=_DEPTH[x]))
    words = base.mark_text(align="left", baseline="top", dx=3, dy=3, color=style.GREY, y=0)
    return base.mark_rect(color=style.GREY, opacity=0.12).encode(x2="end:Q") + words.encode(
        text="phase:N"
    )


def overview(table: pd.DataFrame) -> Any:
    """One run's ID and overlaps in a row, for a notebook."""
    shown = [m for m in ("id", "overlap_next", "overlap_label") if table[m].notna().any()]
    charts = [
        curve(table, measure, height=220).properties(width=280) for measure in shown or ["id"]
    ]
    for chart in charts:
        chart.params = chart.config = chart.padding = alt.Undefined  # for whole figures only
    return alt.hconcat(*charts)
