"""A sentence as a path through the states, sentences that share it, and frequent templates."""

import pandas as pd
import streamlit as st

from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Sentence
from layerscope.results.states import atlas, sentences, views
from layerscope.results.states.run import StatesRun
from pages.widgets import (
    constructions,
    figures,
    jobs,
    literal,
    pickers,
    shell,
    state_parts,
    state_text,
)


def _path(run: StatesRun) -> tuple[pd.DataFrame | None, int | None]:
    """The decoded pieces of the typed or picked sentence, and its number in the corpus."""
    chosen = state_parts.chosen_sentence(run)
    pieces = sentences.pieces_of(run, chosen)
    if not isinstance(chosen, str):
        return pieces, chosen
    if pieces is None:
        jobs.offer(Job(f"Decode a sentence: {run.name}", Sentence(run.id, chosen)), "Decode it")
    for note in sentences.typed_notes(run, chosen):
        literal.message(note)
    return pieces, None


def _show(run: StatesRun, pieces: pd.DataFrame, number: int | None) -> None:
    state_text.chips(run, pieces)
    left, right = st.columns([3, 2])
    with left:
        opened = figures.leading_to("states", lambda mark: {"state": mark["state"]})
        state_parts.draw(views.path(run, pieces), "path", opened)
    with right:
        st.markdown("**Sentences that share its longest stretches**")
        shared = sentences.sharing(run, pieces["state"].tolist(), skip=number)
        literal.highlighted(zip(shared["text"], shared["start"], shared["end"], strict=True))
        if shared.empty:
            st.caption("No other sentence shares even two states in a row.")
    literal.terms("state", "piece", atlas.method(run))


with shell.page("Sentence paths"):
    run = pickers.states_run()
    run.require("pieces")
    with shell.guarded():
        pieces, number = _path(run)
        if pieces is not None:
            _show(run, pieces, number)

    st.subheader("Frequent templates", anchor=False)
    constructions.show(run)
