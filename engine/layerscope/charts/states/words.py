"""States: their map and their frequencies."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from layerscope.charts import style

MOST_BARS = 2000
_MOST_DRAWN = 200
_LABELLED_STATES = 45


def state_map(states: pd.DataFrame, tokens: pd.DataFrame, method: str, *, split: bool) -> Any:
    """States as circles among sampled tokens; if `split`, in the colour of their function share."""
    span = alt.Scale(zero=False, nice=False, padding=16)
    bare = alt.Axis(labels=False, ticks=False, grid=False, domain=False)
    axes = (
        alt.X("x:Q", title=f"{method} 1", axis=bare, scale=span),
        alt.Y("y:Q", title=f"{method} 2", axis=bare, scale=span),
    )
    dust = alt.Chart(tokens[["piece", "state", "x", "y"]]).mark_circle(
        size=7, color=style.GREY, opacity=0.45
    )
    labels = alt.Chart(_labelled(states)[["x", "y", "label"]]).encode(*axes, text="label:N")
    font = {"dy": -12, "fontSize": 12, "fontWeight": "bold"}
    halo = {"stroke": alt.ExprRef("background"), "strokeWidth": 3, "strokeJoin": "round"}
    chart = alt.layer(
        dust.encode(*axes, tooltip=["piece:N", "state:O"]),
        _circles(states, split).encode(*axes).add_params(alt.selection_interval(bind="scales")),
        labels.mark_text(**font, **halo),
        labels.mark_text(**font, color=style.INK),
    )
    shown = style.sampled(len(tokens), int(states["count"].sum()), "tokens")
    reading = "Circles are states, sized by frequency, among grey tokens; scroll to zoom."
    return style.finish(
        chart, "State map", reading, 620, f"{len(states):,} states and {shown}", canvas=True
    )


def _circles(states: pd.DataFrame, split: bool) -> Any:
    shades = alt.Scale(domain=[0, 1], range=[style.CONTENT, style.FUNCTION], interpolate="rgb")
    key = alt.Legend(orient="bottom", values=[0, 0.5, 1], format=".0%", gradientLength=150)
    paint = alt.Color("function_share:Q", title="Function words", scale=shades, legend=key)
    most = int(states["count"].max())
    sizes = alt.Scale(type="pow", exponent=0.7, domain=[0, most], range=[14, 500])
    data = states[["state", "name", "top_words", "count", "function_share", "x", "y"]]
    return (
        alt.Chart(data)
        .mark_circle(opacity=0.75)
        .encode(
            color=paint if split else alt.value(style.CONTENT),
            size=alt.Size("count:Q", scale=sizes, legend=None),
            tooltip=[
                *("state:O", "name:N", alt.Tooltip("count:Q", title="tokens", format=",")),
                alt.Tooltip("top_words:N", title="words"),
            ],
        )
    )


def _labelled(states: pd.DataFrame) -> pd.DataFrame:
    """The commonest states, leaving out any whose label would cover another."""
    places, kept = states[["x", "y"]].to_numpy(), list[int]()
    room = np.ptp(places, axis=0) * [0.06, 0.035] + 1e-9
    for row in range(min(len(places), 10 * _LABELLED_STATES)):
        if not (abs(places[kept] - places[row]) < room).all(1).any():
            kept.append(row)
    return states.iloc[kept[:_LABELLED_STATES]]


def histogram(
    ranked: pd.DataFrame,
    noun: str,
    *,
    split: bool = True,
    subtitle: str = "",
    top: int | None = None,
    tags: pd.DataFrame | None = None,
) -> Any:
    """Ranked log frequencies of states or transitions, which have `count`, `function`, `name`.

    A bar is split by function and content words, or else by the rows' shares of `tags`.
    """
    shown = ranked.head(MOST_BARS)
    function = shown["function"] / shown["count"]
    parts = pd.DataFrame({"function": function, "content": 1 - function})
    colours, by = [style.FUNCTION, style.CONTENT], ", split by its function and content words"
    if tags is not None:
        parts, by = tags.head(MOST_BARS), ", split by the tags of its states' validation tokens"
        colours = [*style.PALETTE[: len(parts.columns) - 1], style.GREY]
    elif not split:
        parts, colours, by = parts[[]].assign(all=1.0), [style.CONTENT], ""
    height, above = np.log10(shown["count"] + 1), parts.cumsum(axis=1)
    bars = shown[shown.columns.intersection(["name", "mark", "count"])]
    bars = bars.assign(rank=np.arange(1, len(shown) + 1))
    data = pd.concat(
        bars.assign(
            part=name, share=parts[name], tall=height * parts[name], top=height * above[name]
        )
        for name in parts
    )
    ceiling = float(np.log10((top or shown["count"].max()) + 1))
    marks = [float(np.log10(10**power + 1)) for power in range(int(ceiling) + 1)]
    ticks = alt.Axis(values=marks, labelExpr="format(round(pow(10, datum.value) - 1), ',')")
    ranks = alt.Scale(domain=[0, len(shown)], nice=False, round=True)
    chart = _pooled(alt.Chart(data), len(shown)).mark_rect(cursor="pointer", clip=True)
    chart = chart.encode(
        alt.X("before:Q", title=f"Rank of {noun}", scale=ranks, axis=alt.Axis(grid=False)),
        alt.Y(
            "high:Q", title="Count (log scale)", axis=ticks, scale=alt.Scale(domain=[0, ceiling])
        ),
        alt.Color(
            "part:N",
            scale=alt.Scale(domain=list(parts), range=colours),
            legend=style.legend() if by else None,
            title=None,
        ),
        x2="after:Q",
        y2="low:Q",
        tooltip=[
            *(f"{name}:N" for name in ("rank", "name", "mark") if name in bars),
            alt.Tooltip("count:Q", format=","),
            *(["part:N", alt.Tooltip("share:Q", format=".0%")] if by else []),
            alt.Tooltip("pooled:Q", title=f"{noun}s in this bar"),
        ],
    ).add_params(
        style.click("rank"), alt.selection_interval("zoom", bind="scales", encodings=["x"])
    )
    pooling = " Thin bars are averaged until you zoom in." if len(shown) > _MOST_DRAWN else ""
    reading = f"Each bar is a {noun}{by}.{pooling}"[:-1] + "; click one, or scroll to zoom."
    lines = [subtitle, style.sampled(len(shown), len(ranked), f"{noun}s")]
    title = f"{noun.capitalize()} frequencies"
    return style.finish(chart, title, reading, 330, "; ".join(filter(None, lines)), canvas=True)


def _pooled(chart: Any, bars: int) -> Any:
    """Averages neighbours into bars of whole pixels, since thinner ones hide each other."""
    in_view = f"(zoom.before ? span(zoom.before) : {bars})"
    step = f"max(1, ceil({in_view} / {_MOST_DRAWN}))"
    return (
        chart.transform_calculate(before=f"floor((datum.rank - 1) / {step}) * {step}")
        .transform_joinaggregate(
            high="mean(top)", size="mean(tall)", pooled="count()", groupby=["before", "part"]
        )
        .transform_filter("datum.rank == datum.before + 1 && datum.size > 0")
        .transform_calculate(after="datum.before + datum.pooled", low="datum.high - datum.size")
    )


def shares(table: pd.DataFrame, word: str, tagset: str) -> Any:
    """One state's tags, from `tag` and `count`."""
    data = table.assign(
        share=table["count"] / table["count"].sum(), tag=table["tag"].replace("", "(none)")
    ).head(6)
    chart = (
        alt.Chart(data)
        .mark_bar(color=style.CONTENT)
        .encode(
            alt.X(
                "share:Q",
                title=f"Share of {word}s",
                axis=alt.Axis(format="%", tickCount=3),
                scale=alt.Scale(domain=[0, 1]),
            ),
            alt.Y("tag:N", title="Tag", sort=None),
            tooltip=["tag:N", "count:Q", alt.Tooltip("share:Q", format=".0%")],
        )
    )
    reading = f"The tags of this state's validation {word}s."
    return style.finish(chart, tagset, reading, 250, style.sampled(len(data), len(table), "tags"))
