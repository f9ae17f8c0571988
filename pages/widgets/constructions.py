"""Constructions: a ranked list, and the clicked one as slots with their words and sentences."""

import streamlit as st

from layerscope.results.states import sentences
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import is_text
from pages.widgets import figures, shell, state_text, view

_ORDERS = {"count": "Count", "surprise": "Surprise"}
_MOST = 40


def show(run: StatesRun) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        length = view.segments("States in a row", "length", {n: str(n) for n in (3, 4, 5)})
        order = view.segments("Order", "order", _ORDERS)
        wordy = order == "surprise" and is_text(run)
        wordy = wordy and not view.toggle("With numbers and punctuation", "marks")
    with shell.guarded():
        found = run.constructions(length, order, most=_MOST, wordy=wordy)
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
        chosen = found.iloc[view.number("template", range(len(found))) or 0]
        with right:
            state_text.slots(run, chosen["states"], chosen["slots"])
            state_text.concordance({"Examples": sentences.examples(run, chosen["states"], 6)})
