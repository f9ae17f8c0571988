"""What the tool does, the jobs at work, and every run."""

import streamlit as st

from layerscope.results import comparison
from layerscope.results.library import all_runs
from layerscope.store.bundle import read_bundle
from layerscope.store.workspace import Workspace
from pages.widgets import jobs, literal, run_card, shell, view

_CARDS = 24

with shell.page("layerscope"):
    st.markdown(
        "See how a transformer arranges your text, proteins or images, layer by layer.  \n"
        "Follow its **geometry** through depth, or find the **latent states** of its tokens."
    )
    runs, faults = all_runs()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("New run", type="primary", icon=":material/add_circle:"):
            view.go("new_run")
        if shell.may_write():
            with st.popover("Import a run", icon=":material/upload:"), shell.guarded():
                file = st.file_uploader("A run that was exported as .zip", type="zip")
                if file and st.button("Import"):
                    st.session_state["imported"] = read_bundle(file, Workspace.locate())[1]
                    st.rerun()
        if all(run.in_gallery for run in runs):
            browse = "open a precomputed run below, or " if runs else ""
            st.caption(f"Next: {browse}start a run on your own model and data.")
    if "imported" in st.session_state:
        literal.message(" ".join(["Imported the run.", *st.session_state.pop("imported")]))
    jobs.panel(unfinished_only=True)
    for fault in faults:
        literal.message(fault)

    if runs:
        st.subheader("Runs", anchor=False)
        left, right = st.columns([3, 2])
        with left:
            words = view.text("Filter", "filter", "Name, model or data").lower().split()
        with right:
            kind = view.segments(
                "Kind", "kind", {"all": "All", "profile": "Geometry", "states": "States"}
            )
        literal.terms("ID", "state", "active state", "function word")
        names, models = comparison.display_names(runs), comparison.model_order(runs)
        shown = [
            run
            for run in runs
            if kind in ("all", run.kind)
            and all(
                word in f"{names[run.id]} {run.record.title} {run.model}".lower() for word in words
            )
        ]
        if not shown:
            st.caption("No run fits this filter.")
        starts = range(0, len(shown), _CARDS)
        pages = {
            start: f"{start + 1} to {min(len(shown), start + _CARDS)} of {len(shown)}"
            for start in starts
        }
        first = view.select("Page", "from", pages) if len(pages) > 1 else 0
        shown = shown[first : first + _CARDS]
        for start in range(0, len(shown), 3):
            for column, run in zip(st.columns(3), shown[start : start + 3], strict=False):
                with (
                    column,
                    st.container(border=True, height="stretch", gap="xsmall"),
                    shell.guarded(),
                ):
                    run_card.card(run, names[run.id], models)
    run_card.dialog(runs)
