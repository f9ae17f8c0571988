"""All states by their top words, and everything about one of them."""

import streamlit as st

from layerscope.charts import states as charts
from layerscope.results.states import StatesRun
from pages.widgets import figures, literal, pickers, shell, state_parts, view


def _tags(run: StatesRun, state: int) -> None:
    found = []
    for grounding in run.groundings():
        own = grounding.state_tags[grounding.state_tags["state"] == state]
        found += [(grounding.title(name), rows) for name, rows in own.groupby("tagset", sort=False)]
    if not run.groundings():
        literal.message(
            "This run has no tags. Use CoNLL-U or --spacy, or run `layerscope ground RUN DATA`."
        )
    elif not found:
        st.caption("No tagged validation word takes this state.")
    for start in range(0, len(found), 3):
        for number, (column, (name, rows)) in enumerate(
            zip(st.columns(3), found[start:], strict=False), start
        ):
            with column:
                figures.chart(charts.shares(rows, name), rows, f"tags{number}")


with shell.page("Word lists"):
    run, validation = pickers.states_run()
    states = run.states(validation)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        wanted = view.text("Search", "search", "A word, a state's number, or your name for it")
        listed = run.search(wanted, validation) if wanted else states
        columns = [
            "state",
            "top_words",
            "count",
            *["function_share"] * run.splits_function_words,
            "mark",
        ]
        named = ["name"] if any(mark["name"] for mark in run.marks().values()) else []
        figures.table(
            listed[columns + named],
            "all",
            lambda row: view.put(state=row["state"]),
            height=455,
            empty="No state matches.",
        )
        st.caption(f"{len(listed):,} of {len(states):,} states. Click a row, or a heading to sort.")
    state = state_parts.chosen_state(states, listed if wanted else None)
    with right:
        state_parts.heading(states, state, split=run.splits_function_words)
        state_parts.word_list(run, state, validation, height=320)
        state_parts.mark_editor(run, state)

    st.subheader("In its sentences", anchor=False)
    state_parts.occurrences(run, state, validation)
    st.subheader("Tags", anchor=False)
    _tags(run, state)
    st.subheader("Related states", anchor=False)
    edges = run.counts("transitions", validation)
    related = {
        "Comes after": edges.loc[edges["target"] == state, ["source", "count"]],
        "Goes on to": edges.loc[edges["source"] == state, ["target", "count"]],
        "Nearest by cosine": run.nearest(state),
    }
    for column, (title, rows) in zip(st.columns(3), related.items(), strict=True):
        with column:
            st.caption(title)
            state_parts.state_table(
                run, rows.rename(columns={rows.columns[0]: "state"}), title, validation
            )
    if st.button("See it in the network", icon=":material/hub:"):
        view.go("transitions", state=state, edge=None, scope="around")
