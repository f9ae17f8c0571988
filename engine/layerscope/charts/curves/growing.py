"""The curves of a profile that is still being measured."""

from typing import Any

import altair as alt
import pandas as pd

from layerscope.charts import style

TITLES = {"id": "Intrinsic dimension", "overlap": "Label overlap"}


def curve(points: pd.DataFrame, measure: str) -> Any:
    """A line for each `part`. The axis runs to the `last` layer, so it shows what is to come."""
    parts = points["part"].unique().tolist()
    colours = style.ramp(len(parts)) if parts[1:] else [style.CONTENT]
    key = alt.Legend(labelLimit=200, symbolLimit=8) if any(parts) else None
    span = alt.Scale(domain=[0, int(points["last"].max())], nice=False, padding=8)
    chart = alt.Chart(points.dropna(subset=measure)).mark_line(point=alt.OverlayMarkDef(size=50))
    chart = chart.encode(
        alt.X("layer:Q", title="Layer", scale=span, axis=alt.Axis(tickMinStep=1, format="d")),
        alt.Y(f"{measure}:Q", title=None, axis=alt.Axis(tickCount=3)),
        alt.Color("part:N", title=None, legend=key, scale=alt.Scale(domain=parts, range=colours)),
        tooltip=["layer:Q", alt.Tooltip(f"{measure}:Q", title=TITLES[measure], format=".3f")],
    )
    return style.finish(chart, TITLES[measure], "The layers that are measured so far.", 190)
