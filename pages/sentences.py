"""A sentence as a path through the states, sentences that share it, and frequent templates."""

import streamlit as st

from layerscope.results.states import sentences, views
from layerscope.results.states.run import StatesRun
from pages.widgets import (
    bar,
    constructions,
    figures,
    literal,
    shell,
    state_parts,
    state_text,
)


def _path(run: StatesRun) -> None:
    chosen = state_parts.chosen_sentence(run)
    if chosen is None or (pieces := sentences.pieces_of(run, chosen)) is None:
        return
    state_text.chips(run, pieces)
    left, right = st.columns([3, 2])
    with left:
        opened = figures.leading_to("states", lambda mark: {"state": mark["state"]})
        state_parts.draw(views.path(run, pieces), "path", opened)
    with right:
        st.markdown(
            f"**{run.record.nouns.sentence.capitalize()}s that share its longest stretches**"
        )
        own = None if isinstance(chosen, str) else chosen
        shared = sentences.sharing(run, pieces["state"].tolist(), skip=own)
        literal.highlighted(zip(shared["text"], shared["start"], shared["end"], strict=True))
        if shared.empty:
            st.caption(f"No other {run.record.nouns.sentence} shares even two states in a row.")


with shell.page("Sentence paths"):
    run = bar.states()
    run.require("pieces")
    with shell.guarded():
        _path(run)

    st.subheader("Frequent templates", anchor=False)
    constructions.show(run)
