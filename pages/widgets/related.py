"""Ways from a profile's curves to its controls and to the states of its layers."""

from functools import partial

import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Profile, States
from layerscope.options import ProfileOptions, StatesOptions
from layerscope.results import related
from layerscope.results.comparison import CONTROLS
from layerscope.results.profile.stored import StoredProfile
from pages.widgets import draft, figures, jobs, literal, shell, view

_OF_WORDS = ("limit", "label", "min_class_size")  # these count sentences in a states run


def controls(run: StoredProfile) -> list[StoredProfile]:
    """One switch draws the run's controls, and starts those that are not computed."""
    found = related.controls(run)
    names = " and ".join(CONTROLS[option] for option in found)
    start = partial(st.session_state.update, start_controls=True)
    if not found or not view.toggle(f"Controls ({names})", "controls", on_change=start):
        return []
    return [control for control in found.values() if control]


def missing_controls(run: StoredProfile) -> None:
    """Only a click starts jobs: a link with the switch on offers them."""
    clicked = st.session_state.pop("start_controls", False)
    missing = [option for option, found in related.controls(run).items() if not found]
    if not missing or view.get("controls") != "True":
        return
    lacking = f"Not computed yet: the {' and the '.join(CONTROLS[n] for n in missing)} control."
    try:
        model, data, options = related.inputs(run, ProfileOptions)
    except InputError as error:
        raise InputError(f"{lacking} {error}") from error
    literal.small(lacking)
    for option in missing:
        name = f"the {CONTROLS[option]} control"
        job = Job(f"{run.name}: {name}", Profile(model, data, options=options | {option: True}))
        if clicked:
            jobs.submit(job)
        jobs.offer(job, f"Compute {name}")


def opener(runs: list[StoredProfile], to_states: bool) -> figures.Click:
    """What a click on a point does."""
    by_id = {run.id: run for run in runs}
    explore = figures.leading_to("layers", lambda p: {"run": p["run_id"], "layer": p["layer"]})

    def clicked(point: figures.Row) -> None:
        run = by_id.get(point.get("run_id") or "")
        if run is None:  # a published point
            return
        if not (to_states and run.record.options.unit == "word"):
            explore(point)
        elif states := related.states_by_layer(run).get(point["layer"]):
            figures.leading_to("states", lambda _: {"states": states.id})(point)
        else:
            st.session_state["without_states"] = (run.id, point["layer"])

    return clicked


def missing_states(runs: list[StoredProfile]) -> None:
    """After a click on a layer that has none."""
    wanted, layer = st.session_state.pop("without_states", (None, None))
    for run in runs:
        if run.id == wanted:
            _offer_states(run, layer)


@st.dialog("This layer has no states yet")
def _offer_states(run: StoredProfile, layer: int) -> None:
    literal.small(
        f"States group the words of a layer by how the model sees them. None are computed for "
        f"layer {layer} of {run.name}. The form shows how long they take before anything starts."
    )
    if st.button("See this layer's words in the Layer explorer", type="tertiary"):
        view.go("layers", run=run.id, layer=layer)
    with shell.guarded():
        shell.require_writing()
        model, data, options = related.inputs(run, StatesOptions)
        options = {name: value for name, value in options.items() if name not in _OF_WORDS}
        with st.container(horizontal=True):
            for text, choice in (("Compute all layers", "all"), (f"Only layer {layer}", layer)):
                if st.button(text, type="primary" if choice == "all" else "secondary"):
                    draft.open_form(States(model, data, options=options | {"layer": choice}))
