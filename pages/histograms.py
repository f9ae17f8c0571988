"""Ranked frequencies of states and of transitions, for two runs side by side."""

import pandas as pd
import streamlit as st

from layerscope.analysis.contrast import HEAD_STATES, function_spread
from layerscope.charts import states as charts
from layerscope.results.comparison import display_names
from layerscope.results.states import StatesRun
from pages.widgets import figures, literal, pickers, shell, state_parts, view


def _ranked(run: StatesRun, noun: str, validation: bool) -> pd.DataFrame:
    states = run.states(validation)
    if noun == "state":
        return states[["state", "name", "count", "function"]]
    edges, names = run.counts("transitions", validation), states.set_index("state")["name"]
    head = edges.head(charts.MOST_BARS)
    return edges.assign(name=head["source"].map(names) + " → " + head["target"].map(names))


def _column(run: StatesRun, name: str, side: str, noun: str, validation: bool, top: int) -> None:
    ranked, split = _ranked(run, noun, validation), run.splits_function_words
    if ranked.empty:
        literal.message("No sentence has two tokens, so there are no transitions.")
        return
    chart = charts.histogram(ranked, noun, split=split, subtitle=name, top=top)
    figures.chart(chart, ranked, side, lambda bar: view.put(**{f"bar_{side}": bar["rank"]}))
    if split and noun == "state":
        spread = function_spread(ranked)
        literal.small(
            f"The top {HEAD_STATES} states hold {spread['in_head_states']:.0%} of the function "
            f"words; {spread['states_for_90_percent']:,} states hold 90% of them; "
            f"{spread['mixed_states']:.0%} of the states are mixed (10% to 90% function words)."
        )
    rank = view.number(f"bar_{side}", range(1, len(ranked) + 1)) or 1
    row = ranked.iloc[rank - 1]
    if noun == "state":
        state_parts.heading(run.states(validation), int(row["state"]), split=split)
        state_parts.word_list(run, int(row["state"]), validation, f"words_{side}", 250)
        state_parts.open_button(run, int(row["state"]), side)
        return
    source, target = int(row["source"]), int(row["target"])
    literal.title(f"Transition {source} → {target}: {row['count']:,} times")
    state_parts.bigrams(run, run.bigrams(source, target, validation), f"bigrams_{side}")
    with st.container(horizontal=True):
        state_parts.open_button(run, source, f"{side}_source")
        state_parts.open_button(run, target, f"{side}_target")


with shell.page("Function and content"):
    run, validation = pickers.states_run()
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    with left:
        beside = pickers.counterpart(run)
    with right:
        noun = view.segments("Count", "of", {"state": "States", "transition": "Transitions"})
    runs = [run, beside] if beside else [run]
    if not run.splits_function_words:
        st.caption("Proteins have no function words, so their bars are not split.")
    if not beside:
        st.caption("Compute another layer to see two runs side by side.")
    names = display_names(runs)
    top = max(
        int(
            each.table(f"{noun}s")["validation_count" if validation else "count"]
            .to_numpy()
            .max(initial=1)
        )
        for each in runs
    )
    for column, each, side in zip(st.columns(len(runs)), runs, ("left", "right"), strict=False):
        with column:
            _column(each, names[each.id], side, noun, validation, top)
