"""When classes come together, and how much two runs agree at each depth."""

from typing import Any

import altair as alt
import pandas as pd

from layerscope.charts import style
from layerscope.charts.curves import paper

_MOST_NAMED, _ROW, _TALLEST = 30, 17, 480  # rows that are all named; pixels
_CURVES = {"overlap": "Neighbours kept", "cka": "Linear CKA"}


def forming(table: pd.DataFrame, nouns: str, total: int) -> Any:
    """From each `class`'s `overlap` by `layer`, in the order of the rows."""
    table = table.assign(order=pd.factorize(table["class"])[0], forms=table["forms"].astype(float))
    count, formed = table["class"].nunique(), table.dropna(subset="forms")["class"].nunique()
    axis = alt.Axis(labelOverlap=count > _MOST_NAMED, labelLimit=190, ticks=False)
    chart = alt.Chart(table).mark_rect(cursor="pointer")
    chart = chart.encode(
        alt.X("layer:O", title="Layer", axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        alt.Y("class:N", title=None, sort=alt.EncodingSortField("order", "min"), axis=axis),
        alt.Color("overlap:Q", scale=alt.Scale(domain=[0, 1], scheme="viridis"), title=None),
        tooltip=[
            *("class:N", "layer:O", alt.Tooltip("overlap:Q", format=".2f")),
            alt.Tooltip("queries:Q", title="items"),
        ],
    ).add_params(style.click("class", "layer"))
    reading = (
        "The share of its neighbours that are its own, sorted by the layer at which that first "
        "reaches a half. Click a cell to see it on the map."
    )
    subtitle = f"{style.sampled(count, total, nouns)}, of which {formed:,} come together"
    height = 130 + min(_TALLEST, _ROW * max(count, 5))
    return style.finish(chart, "What forms when", reading, height, subtitle, canvas=True)


def changes(table: pd.DataFrame, run: str, inches: float | None = None) -> Any:
    """From the `overlap`, and perhaps the `cka`, of each `layer` of `run` with the `other`."""
    data = table.rename(columns=_CURVES).melt(["layer", "other"], var_name="measure").dropna()
    names = data["measure"].unique().tolist()
    colours = alt.Scale(domain=names, range=style.PALETTE[: len(names)])
    chart = alt.Chart(data).mark_line(point=alt.OverlayMarkDef(size=16 if inches else 60))
    chart = chart.encode(
        alt.X(
            "layer:Q",
            title=f"Layer of {style.axis_title(run)}",
            axis=alt.Axis(tickMinStep=1, format="d"),
            scale=alt.Scale(nice=False),
        ),
        alt.Y("value:Q", title="Agreement", scale=alt.Scale(domain=[0, 1])),
        alt.Color("measure:N", scale=colours, title=None, legend=style.legend()),
        tooltip=["measure:N", "layer:O", "other:O", alt.Tooltip("value:Q", format=".3f")],
    )
    reading = "The share of an item's nearest neighbours, of 10, that the other run has too"
    reading += ", and linear CKA." if len(names) > 1 else "."
    if inches is not None:
        return paper.alone(chart.properties(description=reading), inches)
    return style.finish(chart, "Where the runs agree", reading, 300)
