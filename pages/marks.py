"""Judge the states that align with no tag, one after another, and see the tally."""

import pandas as pd
import streamlit as st

from layerscope.store.user import CATEGORIES
from pages.widgets import figures, literal, pickers, shell, state_parts, view

with shell.page("Marks"):
    run, validation = pickers.states_run()
    states = run.states(validation)
    tally = pd.Series(
        [mark["category"] for mark in run.marks().values()], dtype="str"
    ).value_counts()
    waiting = states[~states["state"].isin(run.aligned_states()) & (states["mark"] == "")]
    counts = {name: int(tally.get(name, 0)) for name in CATEGORIES} | {"in the queue": len(waiting)}
    for column, (name, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        column.metric(name, count, border=True)
    scope = "align with no tag" if run.groundings() else "are unmarked (this run has no tags)"
    st.caption(
        f"The queue holds the states that {scope}, commonest first. Marks are saved at once."
    )

    left, right = st.columns([2, 3], gap="medium")
    with left:
        queue = waiting[["state", "count", "top_words"]]
        figures.table(
            queue,
            "queue",
            lambda row: view.put(judging=row["state"]),
            height=420,
            empty="The queue is empty.",
        )
    with right:
        state = view.number("judging", waiting["state"].tolist())
        if waiting.empty:
            literal.message(
                "Every state is aligned or marked. Marks can be changed under Word lists."
            )
        else:
            state = int(waiting["state"].iloc[0]) if state is None else state
            state_parts.heading(states, state, split=run.splits_function_words)
            state_parts.mark_editor(run, state)
            words = run.words(state, validation).head(40)
            literal.small(", ".join(words["piece"] + " (" + words["count"].astype(str) + ")"))
            state_parts.occurrences(run, state, validation, most=6)
            state_parts.open_button(run, state)
    marked = states[states["state"].isin(run.marks())]
    if len(marked):
        st.subheader("Your marks", anchor=False)
        state_parts.state_table(run, marked[["state", "mark", "name"]], "marked", validation)
