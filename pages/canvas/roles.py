"""The grammar on a page: its controls, its sentence, and what a band holds."""

from itertools import groupby

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from layerscope.results.look import in_order
from layerscope.results.states import grammar, sentences
from layerscope.results.states.diagram import Diagram
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import is_text
from pages.canvas import grammar as picture
from pages.canvas.states import anchor
from pages.widgets import bar, figures, literal, shell, view

_COUNTS = range(8, 49, 4)
_SENTENCES = 10
_FEWEST_HEADINGS = 3


def diagram(run: StatesRun, place: DeltaGenerator) -> Diagram:
    """`place` takes the slider."""
    with place, st.container(width=260):
        look = {"format_func": "{} roles".format, "label_visibility": "collapsed"}
        count = view.slider("Roles", "roles", _COUNTS, grammar.USUAL, **look)
    with bar.options():
        unfolded = is_text(run) and view.toggle("Show word endings", "endings")
    return Diagram(run, count, not unfolded, anchor(run))


def finding(diagram: Diagram) -> str:
    boxes, run = diagram.boxes().loc[diagram.busiest()], diagram.run
    # A role that mixes several kinds has no heading, and its first word alone would mislead.
    headings = [heading for heading, _ in groupby(filter(None, boxes["heading"]))]
    stops = headings if len(headings) >= _FEWEST_HEADINGS else boxes["words"].str[0]
    bits = grammar.grammar(run, diagram.roles).bits
    return (
        f"The busiest way through a {run.record.nouns.sentence} passes {in_order(stops)}. "
        f"The {diagram.size} roles were formed without tags, and each token's role tells "
        f"{bits:.2f} bits about the next."
    )


def band(diagram: Diagram) -> None:
    """Opens the band that the reader chose, if any."""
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
