"""The bar on every page of results: the run, the layer, the scope, and the page's rare controls."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from layerscope.results import related
from layerscope.results.profile import stored
from layerscope.results.profile.run import ProfileRun
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.run import StatesRun
from pages.widgets import crossing, pickers, view
from pages.widgets.slider import show as show_slider

_MENU = 330  # pixels


def profile(slider: bool = True) -> tuple[ProfileRun, int]:
    """The chosen profile and layer. A page whose map plays the layers needs no second `slider`."""
    with _row():
        with st.container(width=_MENU):
            run = pickers.profile()
        best, known = run.suggestion(), {str(each): each for each in stored.layers(run)}
        usual = best.layer if best else max(known.values())
        layer = view.use("layer", known.get(view.get("layer") or "", usual))
        with st.container(key="slider"):
            if slider:
                show_slider(run.table("layers").set_index("layer")["id"], layer)
        crossing.to_states(run, layer)
    return run, layer


def states(scoped: bool = True) -> StatesRun:
    """The chosen states, at the chosen layer of their series and, if `scoped`, in the scope."""
    with _row():
        if series := pickers.series_of(pickers.chosen_states()):
            _move(series)
        with st.container(width=_MENU):
            run = pickers.states()
        st.session_state["nouns"] = run.record.nouns
        with st.container(key="slider"):
            if (series := pickers.series_of(run)) and run.layer is not None:
                show_slider(related.ids_by_layer(series), run.layer)
        if scoped:
            about = f"Count only the {run.record.nouns.sentence}s that training never saw."
            run = run.scope(view.toggle("Validation only", "validation", help=about))
        crossing.to_curves(run)
    return run


def options() -> DeltaGenerator:
    """The page's one popover, for controls that few people change."""
    return _once("options", lambda: _row().popover("Options", icon=":material/tune:"))


def _row() -> DeltaGenerator:
    return _once(
        "row", partial(st.container, key="bar", horizontal=True, vertical_alignment="center")
    )


def _once(name: str, make: Callable[[], DeltaGenerator]) -> DeltaGenerator:
    made: dict[str, DeltaGenerator] = st.session_state["bar"]  # `shell.page` empties it
    if name not in made:
        made[name] = make()
    return made[name]


def _move(series: DepthSeries) -> None:
    """Go to the chosen layer, and there to the state that holds most of the chosen one's tokens."""
    runs = {run.id: run for run in series.runs}
    here = runs[view.get("states") or ""]
    there = next((run for run in runs.values() if str(run.layer) == view.get("layer")), here)
    if there is here:
        return
    shown = here.id, view.get("state") or st.query_params.get("state", "")
    # Always from the state that was chosen, so that there and back again finds it.
    reached, start = st.session_state.get("followed", (None, None))
    first, state = start if reached == shown else shown
    heir = related.heir(runs[first], int(state), there) if state.isdecimal() else None
    kept = {name: view.get(name) for name in ("layer", "sentence")}
    view.put(states=there.id, state=heir and heir.state, **kept)
    if heir:
        st.session_state["followed"] = (there.id, str(heir.state)), (first, state)
        if there.id != first:
            st.toast(
                f"State {heir.state} holds {heir.share:.0%} of the tokens that state {state} "
                f"holds at layer {runs[first].layer}."
            )
