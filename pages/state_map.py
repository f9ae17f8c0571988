"""Every token among the states. Click a state for its words, or draw round many."""

import numpy as np
import pandas as pd
import streamlit as st

from layerscope.results.states import atlas, names, words
from layerscope.results.states.run import StatesRun
from pages.canvas import plane, tokens
from pages.widgets import bar, figures, jobs, literal, pickers, shell, state_parts, view

_PANEL = 300  # pixels


def _choose(row: figures.Row) -> None:
    view.put(state=row["state"], lasso=None)


def _lassoed(run: StatesRun, outline: np.ndarray) -> None:
    found = atlas.contents(run, outline)
    states = found["states"]
    literal.title(f"{states['count'].sum():,} tokens in {literal.counted(len(states), 'state')}")
    if not atlas.is_whole(run):
        st.caption("These are all tokens of the states inside the lasso.")
    with st.container(horizontal=True, vertical_alignment="center"):
        plane.clear_button()
        figures.csv(found["rows"], "selection", verbatim=True)
    figures.table(found["words"].head(300), "words", height=250, empty="It holds no words.")
    if len(found["tags"]):
        figures.table(found["tags"][["tagset", "tag", "share"]], "tags", height=215)
    if len(states):
        figures.table(_listed(states), "lassoed", _choose, hidden=("state",), height=215)


def _listed(states: pd.DataFrame) -> pd.DataFrame:
    name = (states["name"] + " " + states["mark"]).str.strip()
    return states.assign(name=name)[["state", "name", "count"]]


with shell.page("State map"):
    jobs.refresh_on_results()
    run = bar.states()
    with st.container(horizontal=True, gap="medium", wrap=False):
        left, panel = st.container(), st.container(width=_PANEL, gap="xsmall")
    with left, st.container(width=200):
        colourings = atlas.colourings(run)
        colouring = view.select("Colour by", "colour", colourings, atlas.best_colouring(run))
    with panel:
        word = view.text("Find a word or state", "word", "A word, a piece such as -ing, a name")
    states, outline = run.states(), plane.outline()
    own = words.states_of(run, word) if word else states[:0]
    found = names.named(run, own) if len(own) or not word else run.ranked(search=word)
    with panel:
        if word and found.empty:
            literal.message(f"No state lists '{word}'. For a rare word, try its start.")
        state = state_parts.chosen_state(states, found)
    with left:
        tokens.show(run, colouring, state, word if len(own) else "", outline)
    with panel:
        if outline is not None:
            _lassoed(run, outline)
        else:
            state_parts.heading(run, state, states)
            state_parts.word_list(run, state, height=215 if len(found) else 390)
            if len(found):
                st.caption("The word's states" if len(own) else "States that match")
                figures.table(_listed(found), "lit", _choose, hidden=("state",), height=215)
            state_parts.open_button(run, state)
    pickers.run_notes([run])
