"""One layer: its map, and the evidence for its intrinsic dimension."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from layerscope.charts import style

MAP_NAMES = {"pca": "PCA", "tsne": "t-SNE", "umap": "UMAP"}
MOST_POINTS = 5000


def item_map(
    points: pd.DataFrame,  # row, id, x, y; perhaps label and item
    method: str,
    layer: int,
    followed: Sequence[int] = (),  # an item's row, then those of its neighbours
    classes: Sequence[str] = (),
    note: str = "",
) -> Any:
    drawn = np.random.default_rng(0).permutation(len(points))[:MOST_POINTS]
    reach = points[["x", "y"]].abs().max().clip(lower=1.8)  # mostly the same from layer to layer
    frame = pd.DataFrame([-reach, reach])
    axes, colour = style.plane("x", "y", MAP_NAMES[method], frame), alt.value(style.CONTENT)
    tips = [f"{name}:N" for name in ("id", "label", "item") if name in points]
    if "item" in points:
        points = points.assign(item=points["item"].str.slice(0, 90))
    if "label" in points:
        colours = style.class_colours(points["label"], classes)
        groups = points["label"].where(points["label"].isin(list(colours)), style.OTHER)
        if (groups == style.OTHER).any():
            colours[style.OTHER] = style.GREY
        points = points.assign(group=groups)
        scale = alt.Scale(domain=list(colours), range=list(colours.values()))
        colour = alt.Color("group:N", scale=scale, legend=style.legend(4), title=None)
    data = points.iloc[np.union1d(drawn, np.array(followed, int))]
    if "group" in data:
        data = data.sort_values(
            "group", key=lambda g: g != style.OTHER, kind="stable"
        )  # grey below
    faint = alt.when(alt.datum.group == style.OTHER).then(alt.value(0.3)).otherwise(alt.value(0.8))
    dots = alt.Chart(data).mark_circle(size=34, cursor="pointer")
    dots = dots.encode(**axes, color=colour, opacity=faint, tooltip=tips)
    chart = dots.add_params(style.click("row"), style.zoom())
    if len(followed):
        near = points.iloc[list(followed)][["row", "x", "y"]]
        spokes = alt.Chart(near.assign(x2=near["x"].iloc[0], y2=near["y"].iloc[0])).encode(**axes)
        lines = spokes.mark_rule(color=style.MARKED, opacity=0.7).encode(x2="x2:Q", y2="y2:Q")
        ring = alt.Chart(near.head(1)).mark_point(color=style.MARKED, size=220, strokeWidth=3)
        chart = alt.layer(chart, lines, ring.encode(**axes))
    subtitle = "; ".join(filter(None, [style.sampled(len(data), len(points), "items"), note]))
    reading = "Each dot is an item: click one to follow its neighbours, and scroll to zoom."
    title = f"{MAP_NAMES[method]} map of layer {layer}"
    return style.finish(chart, title, reading, 600, subtitle, canvas=True)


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
