"""From a profile's layer to the states of that layer, and back. What is missing is offered."""

import streamlit as st

from layerscope.jobs.requests import Profile, States
from layerscope.options import ProfileOptions, StatesOptions
from layerscope.results import related
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.states.run import StatesRun
from pages.widgets import draft, literal, shell, view

_OF_ITEMS = ("limit", "label", "min_class_size")  # these mean something else in the other kind
_ESTIMATE = "The form shows how long they take before anything starts."


def to_states(run: StoredProfile, layer: int) -> None:
    if run.record.model is None or run.record.data.kind == "image":
        return
    asked = st.session_state.pop("to_states", False)  # by a click on a curve
    label, icon = f"States of layer {layer}", ":material/bubble_chart:"
    if st.button(label, key="to-states", icon=icon) or asked:
        if found := related.states_by_layer(run).get(layer):
            view.go("states", states=found.id, layer=layer)
        _offer_states(run, layer)


def to_curves(run: StatesRun) -> None:
    if run.layer is not None and st.button("Curves", key="to-curves", icon=":material/show_chart:"):
        if found := related.profile_of(run):
            view.go("curves", run=found.id, layer=run.layer)
        _offer_curves(run)


@st.dialog("This layer has no states yet")
def _offer_states(run: StoredProfile, layer: int) -> None:
    literal.small(
        f"States group the {run.record.nouns.word}s of a layer by how the model sees them. None "
        f"are computed for layer {layer} of {run.name}. {_ESTIMATE}"
    )
    with shell.guarded():
        shell.require_writing()
        model, data, options = related.inputs(run, StatesOptions)
        options = {name: value for name, value in options.items() if name not in _OF_ITEMS}
        with st.container(horizontal=True):
            for text, choice in (("Compute all layers", "all"), (f"Only layer {layer}", layer)):
                if st.button(text, type="primary" if choice == "all" else "secondary"):
                    draft.open_form(States(model, data, options=options | {"layer": choice}))


@st.dialog("This model has no curves on this corpus yet")
def _offer_curves(run: StatesRun) -> None:
    literal.small(
        f"Curves show the ID and the overlap of the {run.record.nouns.word}s at every layer. None "
        f"are computed for {run.name}. {_ESTIMATE}"
    )
    with shell.guarded():
        shell.require_writing()
        model, data, options = related.inputs(run, ProfileOptions)
        options = {name: value for name, value in options.items() if name not in _OF_ITEMS}
        if st.button(f"Compute the curves of {run.record.nouns.word}s", type="primary"):
            options |= {"unit": "word", "exclude_same": "word"}
            draft.open_form(Profile(model, data, options=options))
