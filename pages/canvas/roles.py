"""The grammar on a page: its controls, its clicks, and what a band holds."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from layerscope.results.canvas import grammar as picture
from layerscope.results.canvas.states import anchor
from layerscope.results.look import in_order
from layerscope.results.states import grammar, sentences
from layerscope.results.states.diagram import Diagram
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import is_text
from pages.canvas.mount import Message, mount
from pages.widgets import bar, figures, literal, shell, view

_COUNTS = range(8, 49, 4)
_SENTENCES = 10


def diagram(run: StatesRun, place: DeltaGenerator) -> Diagram:
    """`place` takes the slider."""
    with place, st.container(width=260):
        look = {"format_func": "{} roles".format, "label_visibility": "collapsed"}
        count = view.slider("Roles", "roles", _COUNTS, grammar.USUAL, **look)
    with bar.options():
        unfolded = is_text(run) and view.toggle("Show word endings", "endings")
    return Diagram(run, count, not unfolded, anchor(run))


def finding(diagram: Diagram) -> str:
    return " ".join(picture.finding(diagram))


def show(diagram: Diagram, pieces: pd.DataFrame | None = None) -> None:
    """With the `pieces` of a sentence, its steps replace the main ones."""

    def chosen(message: Message) -> None:
        if "state" in message:
            view.put(scope="around", state=message["state"], edge=None, walk=None)
        else:
            view.put(role=message.get("role"), band=message.get("band"))

    role = view.number("role", diagram.boxes().index.tolist())
    state = view.number("state", diagram.role.index.tolist())
    mount(picture.scene(diagram, pieces, role, state), chosen)
    _open_band(diagram)


def _open_band(diagram: Diagram) -> None:
    bands = {f"{row.source},{row.target}": row for row in diagram.bands().itertuples()}
    if chosen := bands.get(view.get("band") or ""):
        view.use("band", view.get("band"))
        _band(diagram, chosen.source, chosen.target, chosen.count)


@st.dialog("A band", width="large", on_dismiss=lambda: view.put(band=None))
def _band(diagram: Diagram, source: int, target: int, count: int) -> None:
    title = picture.titles(diagram)
    literal.title(in_order([title[source], title[target]]))
    about = "About " if diagram.is_estimated else ""
    literal.small(about + literal.counted(count, "step"))
    left, right = st.columns([1, 3], gap="medium")
    with left:
        pairs = diagram.word_pairs(source, target)
        figures.table(pairs, "band", height=420, empty="This copy lists none of its pairs.")
    with right, shell.guarded():
        found = sentences.varied_spans(diagram.occurrences(source, target), _SENTENCES)
        literal.highlighted(zip(found["text"], found["start"], found["end"], strict=True))
