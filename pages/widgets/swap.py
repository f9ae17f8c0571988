"""Moves a token of the chosen sentence to another state, and shows what the model then says."""

import re
import time
from typing import Any

import pandas as pd
import streamlit as st

from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Swap
from layerscope.results.states import effects, views
from layerscope.results.states.run import StatesRun
from pages.widgets import figures, jobs, literal, view

_PATIENCE = 3  # seconds: a worker that has the model loaded answers sooner than a page looks again
_ASKED = "swap asked"


def show(run: StatesRun, pieces: pd.DataFrame, *, is_typed: bool) -> None:
    """`pieces` are the sentence's, with its `text`."""
    st.subheader("Swap a state", anchor=False)
    effects.require_swaps(run)
    pieces, noun = pieces.reset_index(drop=True), run.record.nouns.sentence
    if not (offered := effects.movable(run, pieces)):
        literal.small(f"Type your own {noun} above with one [MASK], for the model to fill in.")
        return
    asking: dict[str, Any] = {"on_change": lambda: st.session_state.update({_ASKED: True})}
    # An option is read as Markdown, in which a backslash makes any sign plain.
    labels = {n: re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", pieces["piece"][n - 1]) for n in offered}
    usual = offered[-1] if is_typed and run.record.head == "causal" else offered[len(offered) // 2]
    at = view.segments("Click a token", "at", labels, usual, **asking)
    state = int(pieces["state"][at - 1])
    targets = {"": "Choose a state, or type to search"} | effects.targets(run, state)
    if not (to := view.select("Move it to (the nearest come first)", "to", targets, **asking)):
        return
    text = pieces["text"][0]
    if not is_typed:  # what follows a finished sentence would say little
        text = text[: pieces["end"][at - 1]]
    if (swap := _computed(run, text, at, to)) is not None:
        literal.lead(effects.finding(swap))
        figures.chart(views.swap(swap), "swap", verbatim=True)
        _continuations(text, swap.attrs["continuations"] or {})
        for note in swap.attrs["notes"]:
            literal.message(note)


def _computed(run: StatesRun, text: str, at: int, to: str) -> pd.DataFrame | None:
    """A choice starts the job by itself, and a link only offers it."""
    job, state = (
        Job(f"Swap a state: {run.name}", Swap(run.id, text, at, to)),
        effects.target(run, to),
    )
    if st.session_state.pop(_ASKED, False) and effects.swapped(run, text, at, state) is None:
        jobs.submit(job)
        until = time.monotonic() + _PATIENCE
        while time.monotonic() < until and (known := jobs.queue().get(job.id)) and known.active:
            time.sleep(0.05)
    if (swap := effects.swapped(run, text, at, state)) is None:
        jobs.offer(job, "Swap")
    return swap


def _continuations(text: str, following: dict[str, str]) -> None:
    for column, (way, more) in zip(st.columns(3), following.items(), strict=False):
        with column:
            st.caption(views.WAYS[way])
            whole = text + more.replace("\n", "\u21b5")
            literal.highlighted([(whole, len(text), len(whole))])
