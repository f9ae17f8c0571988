"""A model's output before a swap, after it, and after the control's random step."""

import json
from typing import Any

import altair as alt
import pandas as pd

from layerscope.charts import style

WAYS = {"before": "Before", "after": "After the swap", "control": "After a random step"}
_PIECES = 5  # the likeliest of each way
_LONGEST = 0.82  # of a bar, in columns; its number needs the rest


def distributions(swap: pd.DataFrame, title: str) -> Any:
    """A row for each piece and a column of bars for each way, all on one scale."""
    shown = swap[(swap[list(WAYS)].rank(method="first", ascending=False) <= _PIECES).any(axis=1)]
    shown = shown.loc[(shown["before"] - shown["after"]).sort_values().index]
    data = shown.melt("piece", var_name="way", value_name="probability")
    data["left"] = data["way"].map(list(WAYS).index)
    data["right"] = data["left"] + _LONGEST * data["probability"] / data["probability"].max()
    heads = alt.Axis(
        values=[0, 1, 2],
        labelExpr=f"{json.dumps(list(WAYS.values()))}[datum.value]",
        orient="top",
        labelAlign="left",
        labelFontSize=13,
        labelLimit=200,
        grid=True,
    )
    span = alt.Scale(domain=[0, len(WAYS)], nice=False)
    base = alt.Chart(data).encode(
        alt.Y("piece:N", title=None, sort=None, axis=alt.Axis(labelFontSize=13)),
        tooltip=["piece:N", "way:N", alt.Tooltip("probability:Q", format=".2%")],
    )
    colours = alt.Scale(domain=list(WAYS), range=[style.CONTENT, style.FUNCTION, style.GREY])
    bars = base.mark_bar().encode(
        alt.X("left:Q", title=None, axis=heads, scale=span),
        alt.Color("way:N", scale=colours, legend=None),
        x2="right:Q",
    )
    numbers = base.mark_text(align="left", dx=4, fontSize=11, color=style.INK).encode(
        alt.X("right:Q"), alt.Text("probability:Q", format=".1%")
    )
    reading = "What the swap promotes is on top. The random step is as long as the swap."
    return style.finish(bars + numbers, title, reading, 80 + 24 * len(shown))
