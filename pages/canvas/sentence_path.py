"""One sentence as a path through the grammar, and the sentences that share its states."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from layerscope.results.run import require
from layerscope.results.states import sentences
from layerscope.results.states.run import StatesRun
from pages.canvas import roles
from pages.widgets import bar, literal, sentence, shell, swap


def show(run: StatesRun, lead: DeltaGenerator, controls: DeltaGenerator) -> None:
    require(run, "pieces")
    diagram, noun = roles.diagram(run, bar.options()), run.record.nouns.sentence
    with lead:
        literal.lead(f"One {noun} lights its path through this run's {diagram.size} roles.")
    with controls, st.container():
        chosen = sentence.chosen(run)
    if chosen is None or (pieces := sentences.path_of(run, chosen)) is None:
        return
    roles.show(diagram, pieces)
    with shell.guarded():
        swap.show(run, pieces, is_typed=isinstance(chosen, str))

    st.subheader(f"{noun.capitalize()}s that share its longest stretches of states", anchor=False)
    own = None if isinstance(chosen, str) else chosen
    shared = sentences.sharing(run, pieces["state"].tolist(), skip=own)
    literal.highlighted(zip(shared["text"], shared["start"], shared["end"], strict=True))
    if shared.empty:
        literal.small(f"No other {noun} shares even two states in a row.")
