"""The evidence for one layer's intrinsic dimension."""

from typing import Any

import altair as alt
import pandas as pd

from layerscope.charts import style


def scales(table: pd.DataFrame, points: int) -> Any:
    """Gride at rank n sees the distances that TwoNN sees in a sample n times smaller."""
    is_gride = table["estimator"] == "gride"
    data = table.assign(
        points=table["scale"].where(~is_gride, points // table["scale"]),
        estimator=is_gride.map({False: "TwoNN on subsets", True: "Gride"}),
    )
    chart = alt.Chart(data).mark_line(point=alt.OverlayMarkDef(size=60))
    colours = alt.Scale(
        domain=["TwoNN on subsets", "Gride"], range=[style.PALETTE[0], style.PALETTE[2]]
    )
    chart = chart.encode(
        alt.X(
            "points:Q",
            title="Points per subset (Gride: N / rank)",
            scale=alt.Scale(type="log", nice=False, padding=12),
        ),
        alt.Y("id:Q", title="ID"),
        alt.Color("estimator:N", scale=colours, legend=style.legend(), title=None),
        tooltip=["estimator:N", "points:Q", alt.Tooltip("id:Q", format=".2f")],
    )
    reading = "An ID can be trusted where both lines are level and agree."
    return style.finish(chart, "ID by scale", reading, 340)


def fit(table: pd.DataFrame, slope: float) -> Any:
    data = table.assign(use=table["kept"].map({True: "fitted", False: "left out"}))
    axes = {
        "x": alt.X("log_ratio:Q", title="log(r2 / r1)"),
        "y": alt.Y("log_survival:Q", title="-log(1 - F)"),
    }
    colours = alt.Scale(domain=["fitted", "left out"], range=[style.CONTENT, style.GREY])
    dots = (
        alt.Chart(data)
        .mark_circle(size=25)
        .encode(
            **axes,
            color=alt.Color("use:N", scale=colours, legend=style.legend(), title=None),
            tooltip=[
                alt.Tooltip(f"{name}:Q", format=".3f") for name in ("log_ratio", "log_survival")
            ],
        )
    )
    top = float(table["log_survival"].max())
    ends = pd.DataFrame({"log_ratio": [0, top / slope], "log_survival": [0, top]})
    line = alt.Chart(ends).mark_line(color=style.MARKED, strokeWidth=1.5).encode(**axes)
    reading = "The slope is the ID on all points; the fitted dots should lie on the line."
    return style.finish(line + dots, f"TwoNN fit: slope {slope:.2f}", reading, 340)
