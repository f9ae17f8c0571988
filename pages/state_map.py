"""Every token among the states. Click a state for its words, or draw round many."""

import numpy as np
import pandas as pd
import streamlit as st

from layerscope.results.states import atlas
from layerscope.results.states.run import StatesRun
from pages.canvas import ahead, lasso, plane, tokens
from pages.widgets import bar, figures, jobs, literal, pickers, shell, state_parts, view


def _listed(states: pd.DataFrame, key: str, height: int = 215) -> None:
    name = (states["name"] + " " + states["mark"]).str.strip()
    rows = states.assign(name=name)[["state", "count", "name"]]
    figures.table(
        rows, key, lambda row: view.put(state=row["state"]), hidden=("state",), height=height
    )


def _lassoed(run: StatesRun, held: np.ndarray, *, is_brief: bool) -> None:
    found = atlas.contents(run, held)
    states = found["states"]
    literal.title(f"{states['count'].sum():,} tokens in {literal.counted(len(states), 'state')}")
    if not atlas.is_whole(run):
        literal.small("These are all tokens of the states inside the lasso.")
    _listed(states, "lassoed")
    if not is_brief and len(states):
        none = literal.worded("Only rare words.")
        figures.table(found["words"].head(300), "held", height=215, empty=none)
        if len(found["tags"]):
            figures.table(found["tags"][["tagset", "tag", "share"]], "tags", height=215)
    with st.container(horizontal=True):
        figures.csv(found["rows"], "selection", verbatim=True)


with shell.page("State map"):
    jobs.refresh_on_results()
    run = bar.states()
    states = run.states()
    with st.container(horizontal=True, vertical_alignment="center"):
        literal.lead(atlas.finding(run))
        colourings, look = atlas.colourings(run), {"label_visibility": "collapsed", "width": 240}
        colouring = view.select(
            "Colour by", "colour", colourings, atlas.best_colouring(run), **look
        )
    left, panel = plane.columns()
    with left:
        holder = plane.placeholder()
    with panel, st.container(gap="xsmall"):
        sought = view.use("word", (view.get("word") or "").strip())
        found = atlas.search(run, sought)[0] if sought else states[:0]
        if sought and found.empty:
            literal.message(f"No state lists '{sought}'. For a rare word, try its start.")
        is_chosen = view.get("state") or len(found)
        state = state_parts.chosen_state(states, found) if is_chosen else None
        held = lasso.held(len(atlas.catchable(run)))
        if len(found) > 1:
            _listed(found, "lit")
        elif held is not None and not sought:
            _lassoed(run, held, is_brief=state is not None)
        elif state is None:
            literal.small("The states that read best. Click one, here or on the map.")
            _listed(run.ranked(), "best", height=490)
        if state is not None:
            state_parts.heading(run, state, states)
            state_parts.word_list(run, state, height=215 if sought or held is not None else 390)
            state_parts.open_button(run, state)
    with holder:
        tokens.show(run, colouring, state, sought, held)
        if series := pickers.series_of(run):
            ahead.send(series, run, colouring)
    pickers.run_notes([run])
