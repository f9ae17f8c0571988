"""The sentence that a view follows: one of the corpus, or one that the reader types."""

import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Sentence
from layerscope.results.states import sentences
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.run import StatesRun
from pages.widgets import jobs, literal, view

_MOST_OFFERED = 50
_LONGEST_OFFERED = 160  # characters


def can_decode(run: StatesRun) -> bool:
    return run.has("state_model") and not run.in_gallery


def chosen(run: StatesRun, series: DepthSeries | None = None) -> int | str | None:
    """The number of a corpus sentence, or the typed text, whichever the reader gave last.

    None while the run, or a layer of its series, has yet to decode that text.
    """
    noun, typed = run.record.nouns.sentence, ""
    find, pick, own = st.columns([2, 5, 3] if can_decode(run) else [2, 8, 0.01])
    with find:
        wanted = view.text("Find in the corpus", "contains", f"Part of a {noun}")
    if can_decode(run):
        with own:
            typed = view.text("Or type your own", "typed", "The run's model decodes it")
    elif view.get("typed"):
        literal.message(str(run.lacking("the model that decodes your own text")))
    texts = sentences.texts(run, wanted)
    offered = texts.head(_MOST_OFFERED).str.slice(0, _LONGEST_OFFERED).to_dict()
    label = f"{noun.capitalize()} ({len(offered)} of {len(texts):,})"
    if typed:
        with pick:
            view.unselected(label, "sentence", offered)
        return _decoded(run, series, typed)
    every = sentences.texts(run.scope())
    if (linked := view.number("sentence", range(len(every)))) is not None and not wanted:
        offered[linked] = every[linked][:_LONGEST_OFFERED]
    if not offered:
        raise InputError(f"No {noun} holds that text.")
    with pick:
        return int(view.select(label, "sentence", offered))


def _decoded(run: StatesRun, series: DepthSeries | None, text: str) -> str | None:
    owner, runs = series or run, series.states if series else [run]
    if any(sentences.pieces_of(each, text) is None for each in runs):
        jobs.offer(Job(f"Decode a sentence: {owner.name}", Sentence(owner.id, text)), "Decode it")
        return None
    for note in sentences.typed_notes(run, text):
        literal.message(note)
    return text
