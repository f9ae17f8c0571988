"""Judge the states that align with no tag, one after another, and see the tally."""

import streamlit as st

from layerscope.results import scorecard
from layerscope.results.states import marks
from pages.widgets import bar, figures, literal, shell, state_parts, state_text, view

with shell.page("Marks"):
    run = bar.states()
    states, waiting = run.states(), marks.unjudged(run)
    given = [mark["category"] for mark in run.marks().values()]
    counts = {name: given.count(name) for name in marks.CATEGORIES} | {"in the queue": len(waiting)}
    for column, (name, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        column.metric(name, count, border=True)
    scope = "align with no tag" if run.groundings() else "are unmarked (this run has no tags)"
    st.caption(
        f"The queue holds the states that {scope}, commonest first. Marks are saved at once."
    )

    left, right = st.columns([2, 3], gap="medium")
    with left:
        figures.table(
            waiting[["state", "name", "count"]],
            "queue",
            lambda row: view.put(judging=row["state"]),
            height=520,
            empty="The queue is empty.",
        )
    with right:
        state = view.number("judging", states["state"].tolist())
        if state is None and len(waiting):
            state = view.use("judging", int(waiting["state"].iloc[0]))
            view.put(judging=state)  # it stays once marked, so that a name typed next is its own
        if state is None:
            literal.message("Every state is aligned or marked. Change marks under Word lists.")
        else:
            state_parts.heading(run, state, scorecard.with_recurrence(run, states))
            state_text.counted(run.words(state).head(40))
            state_parts.mark_editor(run, state)
            with st.container(horizontal=True):
                following = marks.next_unjudged(run, state)
                st.button(
                    "Next in the queue",
                    type="primary",
                    disabled=following is None,
                    on_click=view.put,
                    kwargs={"judging": following},
                )
                state_parts.open_button(run, state)
            state_parts.concordance(run, state, most=6)
    marked = states[states["state"].isin(run.marks())]
    if len(marked):
        st.subheader("Your marks", anchor=False)
        state_parts.state_table(run, marked[["state", "count", "top_words"]], "marked")
        with st.container(horizontal=True, gap="small"):
            figures.csv(
                marked[["state", "name", "mark", "count", "top_words"]], "marks", verbatim=True
            )
