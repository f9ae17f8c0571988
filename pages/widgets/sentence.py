"""The sentence that a view follows: one of the corpus, or one that the reader types."""

from typing import Any

import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Sentence
from layerscope.results.run import lacking
from layerscope.results.states import sentences
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.run import StatesRun
from pages.widgets import jobs, literal, shell, view

_MOST_OFFERED = 50
_LONGEST_OFFERED = 160  # characters


def can_decode(run: StatesRun) -> bool:
    return run.folder.has("state_model") and not run.in_gallery


def chosen(run: StatesRun, series: DepthSeries | None = None) -> int | str | None:
    """The number of a corpus sentence, or the typed text, whichever the reader gave last.

    None while the run, or a layer of its series, has yet to decode that text.
    """
    nouns, typed, titles = run.record.nouns, "", sentences.titles(run)
    bare: dict[str, Any] = {"label_visibility": "collapsed"}
    of_corpus: dict[str, Any] = bare | {"on_change": lambda: view.put(typed=None)}
    find, pick, *own = st.columns([3, 5, 4] if can_decode(run) else [1, 3], gap="xsmall")
    with find:
        wanted = view.text("Find in the corpus", "contains", f"Find a {nouns.phrase}", **of_corpus)
    if own:
        with own[0]:
            typed = view.text(f"Your own {nouns.sentence}", "typed", "Or type your own", **bare)
    elif view.get("typed"):
        shell.explain(lacking(run, "the model that decodes your own text"))
    numbers = sentences.texts(run, wanted).index[:_MOST_OFFERED].tolist()
    if not wanted:
        linked = view.number("sentence", range(len(titles)))
        numbers.insert(0, sentences.short(run) if linked is None else linked)
    offered = titles[numbers].str.slice(0, _LONGEST_OFFERED).to_dict()
    label = nouns.sentence.capitalize()
    if typed:
        with pick:
            view.unselected(label, "sentence", offered, placeholder="From the corpus", **of_corpus)
        return _decoded(run, series, typed)
    if not offered:
        raise InputError(f"No {nouns.sentence} holds that text.")
    with pick:
        return int(view.select(label, "sentence", offered, **of_corpus))


def _decoded(run: StatesRun, series: DepthSeries | None, text: str) -> str | None:
    owner, runs = series or run, series.runs if series else [run]
    if any(sentences.pieces_of(each, text) is None for each in runs):
        jobs.offer(Job(f"Decode a sentence: {owner.name}", Sentence(owner.id, text)), "Decode it")
        return None
    for note in sentences.typed_notes(run, text):
        literal.message(note)
    return text
