"""What surrounds every page: navigation, its heading, and errors as plain messages."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs import requests
from layerscope.options import ALLOW_WRITES, LOOPBACK
from layerscope.results.commands import LackingError
from layerscope.results.library import all_runs, listed_once
from pages.widgets import draft, literal, view
from pages.widgets.wording import reworded

PAGES = {  # group: {file: (title, icon)}
    "": {"home": ("Home", "home"), "new_run": ("New run", "add_circle")},
    "Geometry": {
        "curves": ("Curves", "show_chart"),
        "layers": ("Layer explorer", "scatter_plot"),
        "compare": ("Compare", "compare"),
    },
    "States": {
        "state_map": ("State map", "bubble_chart"),
        "states": ("Word lists", "list"),
        "transitions": ("Transitions", "hub"),
        "histograms": ("Histograms", "bar_chart"),
        "depth": ("Through depth", "waterfall_chart"),
        "scorecard": ("Scorecard", "fact_check"),
    },
}
_URLS = {"depth": "context", "scorecard": "training"}  # those that are not the file's name
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M1 11 5 2l4 10h3l3-4" '
    'fill="none" stroke="#0072B2" stroke-width="2" stroke-linejoin="round"/></svg>'
)
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: .7rem 2.2rem 4rem; }
[data-testid="stMainBlockContainer"] > [data-testid="stVerticalBlock"] { gap: .6rem; }
[data-testid="stMainBlockContainer"] h2 { font-size: 1.5rem; padding: .25rem 0 .9rem; }
[data-testid="stMainBlockContainer"] h3 { font-size: 1.25rem; }
/* The heading stands in the strip of Streamlit's menu, which leaves more room for the picture. */
[data-testid="stHeader"] { background: none; height: 3rem; min-height: 0; }
[data-testid="stHeader"], [data-testid="stToolbar"] { pointer-events: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
.stAppHeader:has([data-testid="stExpandSidebarButton"]) + * h2 { padding-left: 1.2rem; }
/* A chart's own toolbar would cover the downloads of the chart above. */
.stElementToolbar:has([aria-label^="Show data"]) { margin-top: 2.4rem; }
.st-key-bar > :has(> .st-key-slider) { min-width: 12rem; }
[data-testid="stElementContainer"]:has(#history) { display: none; }
</style>"""
_HISTORY = (
    f'<i id="history"></i><script>{Path(__file__).with_name("history.js").read_text()}</script>'
)


def navigation() -> Any:
    st.set_page_config(layout="wide", page_icon=_ICON, initial_sidebar_state=230)
    groups = {
        group: [_entry(file, *about) for file, about in pages.items()]
        for group, pages in PAGES.items()
    }
    return st.navigation(groups, expanded=True)


def url(file: str) -> str:
    return _URLS.get(file, file)


def _entry(file: str, title: str, icon: str) -> Any:
    path, icon = f"pages/{file}.py", f":material/{icon}:"
    return st.Page(path, title=title, icon=icon, url_path=url(file), default=file == "home")


@contextmanager
def page(title: str) -> Iterator[None]:
    view.begin(title)
    st.html(_STYLE + literal.STYLE)
    st.html(_HISTORY, unsafe_allow_javascript=True)
    st.header(title, anchor=False)
    st.session_state.update(bar={}, offers=0, nouns=None)
    with guarded(), listed_once():
        yield
    view.end()


def part(draw: Callable[[], None]) -> None:
    """The page's one part that runs alone after a click in it, which spares the browser the rest.

    The whole page runs if the click changes a mark, or a choice that was read outside the part.
    """
    state = st.session_state
    before, offers, known = view.used(), state["offers"], _run_ids()

    @st.fragment(key="part")
    def run() -> None:
        is_alone = view.is_drawn()
        with listed_once() if is_alone else nullcontext():
            if is_alone and (view.is_outdated() or known - _run_ids()):
                view.rerun()
            state["offers"] = offers
            with view.apart(before), guarded():
                draw()
        # Only now, or a button that was pressed together with the mark would be passed over.
        if state.pop("has_marked", False) and is_alone:
            view.rerun()
        if is_alone:
            view.publish()

    run()


def _run_ids() -> set[str]:
    return {run.id for run in all_runs()[0]}


def choose_in_part(**values: object) -> None:
    """For a click outside the part that concerns only the part."""
    view.put(**values)
    if view.is_drawn():  # an interrupted page needs a whole run
        st.rerun("part")


@contextmanager
def guarded() -> Iterator[None]:
    """What is missing ends this part of the page with a message, and the rest goes on."""
    try:
        yield
    except InputError as error:
        explain(error)


def explain(error: InputError) -> None:
    """What a further run would mend comes with the way to start it here."""
    if not (isinstance(error, LackingError) and may_write()):
        literal.message(reworded(str(error)))
        return
    literal.message(error.cause)
    st.session_state["offers"] += 1
    if st.button("Set up this run", key=f"offer:{st.session_state['offers']}", type="primary"):
        with guarded():
            draft.open_form(requests.of_command(error.arguments, error.options))


def may_write() -> bool:
    """Whether visitors may start jobs, change runs and name the server's paths."""
    return st.get_option("server.address") in LOOPBACK or os.environ.get(ALLOW_WRITES) == "1"


def require_writing() -> None:
    if not may_write():
        raise InputError(
            "This dashboard is read-only, because it listens beyond its own machine. "
            "Whoever starts it can pass --allow-writes."
        )
