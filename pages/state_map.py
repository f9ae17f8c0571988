"""The states among sampled tokens; click one for its words."""

import streamlit as st

from layerscope.charts import states as charts
from pages.widgets import figures, jobs, literal, pickers, shell, state_parts, view

with shell.page("State map"):
    jobs.refresh_on_results()
    run, validation = pickers.states_run()
    states = run.states(validation)
    tagged = {each.title(name): (each, name) for each in run.groundings() for name in each.tagsets}
    colours = (
        {"function": "Share of function words"}
        if run.splits_function_words
        else {"none": "One colour"}
    )
    with st.container(horizontal=True):
        colour = view.select(
            "Colour by", "colour", colours | {key: f"Aligned tag: {key}" for key in tagged}
        )
        word = view.text("Light up a word's states", "word", "A word or piece, such as -ing")
    if colour in tagged:
        grounding, tagset = tagged[colour]
        states["tag"] = states["state"].map(grounding.aligned(tagset).set_index("state")["tag"])
        colour = "tag"
    found = run.states_of(word, validation) if word else None
    if found is not None and found.empty:
        literal.message(
            f"No state lists '{word}'. A rare word is split into pieces: try its start."
        )
        found = None
    state = state_parts.chosen_state(states, found)

    # The chart is redrawn, and loses its zoom, only when the state was chosen elsewhere.
    if st.session_state.get("map_clicked") != (run.id, state):
        st.session_state["map_start"] = state

    def choose(mark: figures.Row) -> None:
        st.session_state["map_clicked"] = (run.id, mark["state"])
        view.put(state=mark["state"])

    left, right = st.columns([7, 3])
    with left:
        chart = charts.state_map(
            states,
            run.table("token_map"),
            colour=colour,
            method=state_parts.map_name(run),
            lit=None if found is None else found["state"],
            start=st.session_state["map_start"],
            total_tokens=sum(run.manifest["tokens"].values()),
        )
        figures.chart(chart, states, "state_map", choose)
    with right:
        state_parts.heading(states, state, split=run.splits_function_words)
        state_parts.word_list(run, state, validation, height=460 if found is None else 250)
        state_parts.open_button(run, state)
        if found is not None:
            st.caption("The word's states:")
            state_parts.state_table(run, found, "lit", validation, height=220)
    pickers.run_notes([run])
