"""The states beside their baselines, how they recur, and how training went."""

from typing import Any

import altair as alt
import pandas as pd

from layerscope.analysis.states.stability import RECURS
from layerscope.charts import style
from layerscope.nouns import Nouns

_METHODS = {
    "states": "States",
    "kmeans": "k-means",
    "word": "The word alone",
    "random": "A random step",
}
_COLOURS = (style.CONTENT, style.PALETTE[4], style.GREY, style.PALETTE[6])
_FIGURES = {
    "one_word": "One-word states ↓",
    "catch_all": "Tokens in catch-alls ↓",
    "cosine": "Cosine to the state ↑",
    "loss_recovered": "Loss recovered ↑",
    "steering": "Steering ↑",
}
TRAINING = {
    "word_loss": (
        "Word loss",
        "-log p(x | z) per token",
        "Lower means that the states tell more about their words.",
    ),
    "state_loss": (
        "State loss",
        "-log p(z) per token",
        "Lower means that the next state is easier to predict.",
    ),
    "entropy": ("Entropy", "H(q) per token", "Near zero, each token is sure of its state."),
    "active_states": ("Active states", "States on validation words", "A steep fall is a collapse."),
}


def _bars(table: pd.DataFrame, row: str, value: str, axis: str, nouns: Nouns) -> tuple[Any, int]:
    """A group of bars for each row, each with its number; and the height that they need."""
    titles = {method: nouns.say(title) for method, title in _METHODS.items()}
    table = table.assign(method=table["method"].map(titles), right=table[value].clip(lower=0))
    shades = zip(titles.values(), _COLOURS, strict=True)
    shown = {method: colour for method, colour in shades if method in set(table["method"])}
    methods, colours = list(shown), alt.Scale(domain=list(shown), range=list(shown.values()))
    base = alt.Chart(table).encode(
        alt.Y(f"{row}:N", title=None, sort=None, axis=alt.Axis(labelLimit=200)),
        alt.YOffset("method:N", sort=methods),
        tooltip=[f"{row}:N", "method:N", alt.Tooltip(f"{value}:Q", format=".3f")],
    )
    bars = base.mark_bar().encode(
        alt.X(
            f"{value}:Q", title=axis, scale=alt.Scale(domainMax=1.1), axis={"values": [0, 0.5, 1]}
        ),
        alt.Color("method:N", scale=colours, legend=style.legend(), title=None),
    )
    numbers = base.mark_text(align="left", dx=4, fontSize=11, color=style.INK).encode(
        alt.X("right:Q", title=axis), alt.Text(f"{value}:Q", format=".3f")
    )
    return bars + numbers, 130 + (4 + 16 * len(methods)) * table[row].nunique()


def accuracies(table: pd.DataFrame, nouns: Nouns) -> Any:
    axis = f"Accuracy on held-out {nouns.word}s with a tag"
    chart, height = _bars(table, "tagset", "accuracy", axis, nouns)
    reading = f"States that beat the {nouns.word} alone have taken something from the context."
    return style.finish(chart, "What the states say about tags", reading, height)


def quality(table: pd.DataFrame, nouns: Nouns) -> Any:
    named = table.assign(figure=table["figure"].map(_FIGURES))
    chart, height = _bars(named, "figure", "value", "Share, or cosine", nouns)
    return style.finish(
        chart, "What the states are like", "An arrow points the better way.", height
    )


def recurrence(table: pd.DataFrame) -> Any:
    bins = (table["jaccard"] * 20).astype(int).clip(upper=19) / 20
    counts = (
        table.groupby(bins.rename("low"))["count"].agg(states="size", tokens="sum").reset_index()
    )
    counts = counts.assign(high=counts["low"] + 0.05, recurs=counts["low"] >= RECURS)
    chart = (
        alt.Chart(counts)
        .mark_bar(binSpacing=1)
        .encode(
            alt.X("low:Q", bin="binned", title="Jaccard index", scale=alt.Scale(domain=[0, 1])),
            alt.X2("high:Q"),
            alt.Y("states:Q", title="States"),
            color=alt.condition("datum.recurs", alt.value(style.CONTENT), alt.value(style.GREY)),
            tooltip=["states:Q", "tokens:Q"],
        )
    )
    reading = f"From {RECURS}, a state has a partner with mostly its tokens in every other seed."
    return style.finish(chart, "How well each state recurs", reading, 280)


def training(table: pd.DataFrame, nouns: Nouns, measure: str) -> Any:
    title, axis, reading = map(nouns.say, TRAINING[measure])
    colours = alt.Scale(domain=["train", "validation"], range=[style.GREY, style.PALETTE[2]])
    chart = (
        alt.Chart(table.dropna(subset=measure))
        .mark_line(point=True)
        .encode(
            alt.X("epoch:Q", title="Epoch", axis=alt.Axis(tickMinStep=1, format="d")),
            alt.Y(f"{measure}:Q", title=axis, scale=alt.Scale(zero=measure == "active_states")),
            alt.Color("split:N", scale=colours, legend=style.legend(), title=None),
            tooltip=["epoch:Q", "split:N", alt.Tooltip(f"{measure}:Q", format=",.3~f"), "kept:N"],
        )
    )
    return style.finish(chart, title, reading, 280)
