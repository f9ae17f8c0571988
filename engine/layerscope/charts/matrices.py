"""Heat maps: layer against layer, and run against tag set."""

from typing import Any

import altair as alt
import pandas as pd

from layerscope.charts import style

_MEASURES = {
    "overlap": ("Neighbourhood overlap", "Bright cells are layers that agree on who is near whom."),
    "cka": ("Linear CKA", "Bright cells are layers that agree on the main directions of variance."),
    "imbalance": (
        "Information imbalance",
        "Bright cells are where the row's layer predicts the neighbours of the column's layer; "
        "a cell brighter than its mirror image says that the row holds more than the column.",
    ),
}


def layers(table: pd.DataFrame, measure: str, rows: str, columns: str, subtitle: str = "") -> Any:
    title, reading = _MEASURES[measure]
    rows, columns = style.axis_title(rows), style.axis_title(columns)
    scale = alt.Scale(domain=[0, 1], scheme="viridis")
    if measure == "imbalance":  # low is alike, and neighbouring layers lie far below 0.1
        scale = alt.Scale(domain=[0, 1], scheme="viridis", type="sqrt", reverse=True, clamp=True)
    chart = alt.Chart(table).mark_rect()
    chart = chart.encode(
        alt.X(
            "other:O", title=f"Layer of {columns}", axis=alt.Axis(labelAngle=0, labelOverlap=True)
        ),
        alt.Y(
            "layer:O", title=f"Layer of {rows}", sort="descending", axis=alt.Axis(labelOverlap=True)
        ),
        alt.Color(f"{measure}:Q", scale=scale, title=None),
        tooltip=["layer:O", "other:O", alt.Tooltip(f"{measure}:Q", format=".3f")],
    )
    return style.finish(chart, title, reading, 460, subtitle)


def grounding(table: pd.DataFrame) -> Any:
    """The paper's Table 1, from `grounding_table`."""
    base = alt.Chart(table).encode(
        alt.X(
            "tags:N",
            title="Tag set",
            sort=None,
            axis=alt.Axis(orient="top", labelAngle=0, labelLimit=150),
        ),
        alt.Y("run:N", title="Run", sort=None, axis=alt.Axis(labelLimit=420, maxExtent=430)),
        tooltip=[
            *("run:N", "tags:N", "aligned:Q", "active_states:Q"),
            *(alt.Tooltip(f"{name}:Q", format=".3f") for name in ("coverage", "accuracy")),
            alt.Tooltip("source:N", title="tags are"),
        ],
    )
    pick, most = style.click("run_id", "grounding", "tagset"), max(1, int(table["aligned"].max()))
    cells = base.mark_rect(cursor="pointer", stroke=style.MARKED).encode(
        alt.Color(
            "aligned:Q",
            scale=alt.Scale(domain=[0, most], range=["#EAF3FA", "#005A8F"]),
            legend=None,
        ),
        strokeWidth=alt.when(pick).then(alt.value(3)).otherwise(alt.value(0)),
    )
    ink = (
        alt.when(alt.datum.aligned > 0.55 * most)
        .then(alt.value("white"))
        .otherwise(alt.value("black"))
    )
    numbers = base.mark_text(fontSize=14, cursor="pointer").encode(text="aligned:Q", color=ink)
    reading = "Each cell counts the states that align with one tag; click it to list them."
    height = 110 + 42 * table["run"].nunique()
    return style.finish(cells.add_params(pick) + numbers, "Aligned states", reading, height)
