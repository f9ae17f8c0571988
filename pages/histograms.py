"""Ranked frequencies of states and of transitions, for two runs side by side."""

import streamlit as st

from layerscope.analysis.states.contrast import HEAD_STATES
from layerscope.charts.states import words as charts
from layerscope.results.comparison import display_names
from layerscope.results.states.run import StatesRun
from pages.widgets import figures, literal, pickers, shell, state_parts, view


def _column(
    run: StatesRun, name: str, side: str, noun: str, validation: bool, top: int, tagset: str
) -> None:
    ranked, split = run.frequencies(noun, validation), run.splits_function_words
    if ranked.empty:
        literal.message("No sentence has two tokens, so there are no transitions.")
        return
    tags = run.tag_shares(tagset, ranked) if tagset in run.tagsets() else None
    chart = charts.histogram(ranked, noun, split=split, subtitle=name, top=top, tags=tags)
    data = ranked if tags is None else ranked.join(tags.add_prefix("share "))
    figures.chart(
        chart,
        data,
        side,
        lambda bar: view.put(**{f"bar_{side}": bar["rank"]}),
        runs=[run],
        verbatim=True,
    )
    if split and noun == "state":
        spread = run.function_spread(validation)
        literal.small(
            f"The top {HEAD_STATES} states hold {spread['in_head_states']:.0%} of the function "
            f"words; {spread['states_for_90_percent']:,} states hold 90% of them; "
            f"{spread['mixed_states']:.0%} of the states hold both (10% to 90% function words)."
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
    literal.small(row["name"])
    state_parts.bigram_table(run, f"bigrams_{side}", validation, source, target)
    with st.container(horizontal=True):
        state_parts.open_button(run, source, f"{side}_source")
        state_parts.open_button(run, target, f"{side}_target")


with shell.page("Histograms"):
    run, validation = pickers.states_run()
    left, middle, right = st.columns([2, 1, 1], vertical_alignment="bottom")
    with left:
        beside = pickers.counterpart(run)
    with middle:
        splits = {"": "function and content"} if run.splits_function_words else {}
        splits |= {name: name for name in run.tagsets()}
        tagset = view.select("Split by", "split", splits) if splits else ""
    with right:
        noun = view.segments("Count", "of", {"state": "States", "transition": "Transitions"})
    runs = [run, beside] if beside else [run]
    if not splits:
        st.caption("Proteins have no function words. Give tags with --tags-from to split the bars.")
    if not beside:
        st.caption("Compute another layer to see two runs side by side.")
    names = display_names(runs)
    top = max(
        each.counts(f"{noun}s", validation)["count"].to_numpy().max(initial=1) for each in runs
    )
    for column, each, side in zip(st.columns(len(runs)), runs, ("left", "right"), strict=False):
        with column:
            _column(each, names[each.id], side, noun, validation, top, tagset)
    literal.terms("state", "kind of state", "function word")
