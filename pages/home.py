"""Three findings from the gallery, the jobs at work, and every run and series."""

from collections.abc import Sequence
from itertools import groupby

import streamlit as st

from layerscope.results import comparison, library, previews
from layerscope.results.run import Stored
from pages.widgets import finding_cards, jobs, literal, run_card, shell, view

_CARDS = 24
_KINDS = {"all": "All", "profile": "Geometry", "states": "States"}


def _importer() -> None:
    with st.popover("Import a run", icon=":material/upload:"), shell.guarded():
        file = st.file_uploader("A run or a series that was exported as .zip", type="zip")
        if file and st.button("Import"):
            found, notes = library.imported(file)
            st.session_state["told"] = [f"Imported “{found.name}”.", *notes]
            view.rerun()


def _chosen(entries: Sequence[Stored], front: Sequence[str]) -> list[Stored]:
    left, middle, right = st.columns([5, 3, 2], vertical_alignment="bottom")
    with left:
        words = view.text("Filter", "filter", "Name, model or data")
    with middle:
        kind = view.segments("Kind", "kind", _KINDS)
    with right:
        about = "Also those that only the reproduction of the papers uses."
        everything = (
            not front or view.toggle("All precomputed runs", "outdone", help=about) or words
        )
    found = library.matching(entries, words, None if kind == "all" else kind)
    return [each for each in found if everything or each.id in front or not each.in_gallery]


def _page_of(entries: Sequence[Stored]) -> Sequence[Stored]:
    pages = {
        start: f"{start + 1} to {min(len(entries), start + _CARDS)} of {len(entries)}"
        for start in range(0, len(entries), _CARDS)
    }
    first = view.select("Page", "from", pages) if len(pages) > 1 else 0
    return entries[first : first + _CARDS]


with shell.page("layerscope"):
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            "See how a transformer arranges your text, proteins or images, layer by layer.",
            width="stretch",
        )
        if st.button("New run", type="primary", icon=":material/add_circle:"):
            view.go("new_run")
        if shell.may_write():
            _importer()
    if "told" in st.session_state:
        literal.message(" ".join(st.session_state.pop("told")))
    finding_cards.row()
    known = jobs.queue().jobs()  # before the runs, so that one which ends meanwhile is watched
    (entries, faults), front = library.entries(), library.front()
    with st.container():  # one place for any number of rows, so the filter keeps what was typed
        jobs.panel([job for job in known if job.state != "done"])
    for fault in faults:
        literal.message(fault)

    if all(each.in_gallery for each in entries):
        browse = "click a finding, open a precomputed run, or " if entries else ""
        st.caption(f"Next: {browse}start a run on your own model and data.")
    if entries:
        shown = _page_of(_chosen(entries, front))
        if not shown:
            st.caption("No run fits this filter.")
        models = comparison.model_order([run for each in entries for run in each.runs])
        top = previews.highest_id([run for each in shown for run in each.runs])
        for shipped, cards in groupby(shown, lambda each: each.in_gallery):
            st.subheader("Precomputed" if shipped else "Your runs", anchor=False)
            run_card.grid(list(cards), models, top)
    run_card.dialog(entries)
