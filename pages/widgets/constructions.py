"""Constructions: a ranked list, and the clicked one as slots with their words and sentences."""

from collections.abc import Sequence

import streamlit as st

from layerscope.results.states.run import StatesRun
from pages.widgets import figures, literal, shell, state_text, view

_ORDERS = {"surprise": "Surprise", "count": "Count"}
_MOST = 40


def show(
    run: StatesRun,
    validation: bool,
    lengths: Sequence[int] = (2, 3, 4, 5),
    orders: Sequence[str] = ("surprise", "count"),
) -> None:
    """The first length and the first order are the defaults."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        length = view.segments("States in a row", "length", {n: str(n) for n in lengths})
        order = view.segments("Order", "order", {each: _ORDERS[each] for each in orders})
        wordy = order == "surprise" and run.splits_function_words
        wordy = wordy and not view.toggle("With numbers and punctuation", "marks")
    with shell.guarded():
        found = run.constructions(length, order, validation, most=_MOST, wordy=wordy)
        if found.empty:
            few = "recurs often enough, with three different fillings. Order by count."
            st.caption(f"No run of {length} states {few if order == 'surprise' else 'repeats.'}")
            return
        left, right = st.columns(2, gap="medium")
        with left:
            rows = found[["pattern", "npmi", "count", "fillings"]].reset_index(names="row")
            figures.table(
                rows,
                "templates",
                lambda row: view.put(template=row["row"]),
                hidden=("row",),
                height=390,
            )
            literal.terms("construction", "npmi", "fillings")
        chosen = found.iloc[view.number("template", range(len(found))) or 0]
        with right:
            state_text.slots(run, chosen["states"], chosen["slots"])
            if run.has_sentences:
                state_text.concordance({"Examples": run.examples(chosen["states"], 6, validation)})
