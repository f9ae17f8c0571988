"""A sentence as a path through the states, sentences that share it, and frequent templates."""

import pandas as pd
import streamlit as st

from layerscope.charts.states import transitions as charts
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Sentence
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


def _path(run: StatesRun, validation: bool) -> tuple[pd.DataFrame | None, int | None]:
    """The decoded pieces of the typed or picked sentence, and its number in the corpus."""
    chosen = state_parts.chosen_sentence(run, validation)
    if not isinstance(chosen, str):
        return run.sentence(chosen), chosen
    pieces = run.typed(chosen)
    if pieces is None:
        jobs.offer(Job(f"Decode a sentence: {run.name}", Sentence(run.id, chosen)), "Decode it")
    for note in run.typed_notes(chosen):
        literal.message(note)
    return pieces, None


def _show(run: StatesRun, pieces: pd.DataFrame, number: int | None) -> None:
    state_text.chips(run, pieces)
    left, right = st.columns([3, 2])
    with left:
        colour = "function" if run.splits_function_words else "none"
        chart = charts.path(run.states(), pieces, colour=colour, method=run.map_name)
        opened = figures.leading_to("states", lambda mark: {"state": mark["edge"].split("-")[0]})
        figures.chart(chart, pieces, "path", opened)
    with right:
        st.markdown("**Sentences that share its longest stretches**")
        shared = run.sharing(pieces["state"].tolist(), skip=number)
        literal.highlighted(zip(shared["text"], shared["start"], shared["end"], strict=True))
        if shared.empty:
            st.caption("No other sentence shares even two states in a row.")
    literal.terms("state", "piece", run.map_name)


with shell.page("Sentence paths"):
    run, validation = pickers.states_run()
    if not run.has_sentences:
        raise run.lacking("its sentences")
    with shell.guarded():
        pieces, number = _path(run, validation)
        if pieces is not None:
            _show(run, pieces, number)

    st.subheader("Frequent templates", anchor=False)
    constructions.show(run, validation, (3, 4, 5), ("count", "surprise"))
