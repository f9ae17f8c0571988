"""Choose a model and data, see how the data is read, and start a job."""

from typing import Any

import streamlit as st

from layerscope import catalog
from layerscope.induction.recipe import RECIPES
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Conditions, Profile, States
from layerscope.options import ProfileOptions, StatesOptions
from layerscope.pipelines.running.estimate import forecast
from pages.widgets import data_form, jobs, literal, shell

_TASKS = {
    "profile": "Layer geometry",
    "states": "Latent states",
    "conditions": "States in four conditions",
}
_REQUESTS = {"profile": Profile, "states": States, "conditions": Conditions}
_USUAL_MODELS = {"text": "minilm", "protein": "esm2-8m", "image": "dinov2-small"}


def _profile_options(columns: list[str]) -> dict[str, Any]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        return {
            "k": st.number_input("Neighbours (k)", 1, 1000, 10),
            "exclude_same": st.selectbox("Exclude same", columns, None),
            "tap": st.selectbox("Tap", ["norm", "output"]),
            "pool": st.selectbox("Pooling", ["mean", "cls", "last"]),
            "dedupe": st.checkbox("Count near-copies once"),
            "untrained": st.checkbox("Untrained control"),
        }


def _states_options(with_layer: bool) -> dict[str, Any]:
    with st.container(horizontal=True):
        layer = {"layer": st.text_input("Layer", "last")} if with_layer else {}
        return layer | {
            "states": st.number_input("States", 2, 20_000, None, placeholder="By corpus size"),
            "epochs": st.number_input(
                "Epochs", 1, 200, None, placeholder=str(RECIPES["tuned"].epochs)
            ),
            "spacy": st.text_input("spaCy pipeline for tags", placeholder="None") or None,
        }


with shell.page("New run"):
    shell.require_writing()
    task = st.segmented_control(
        "Compute", list(_TASKS), default="profile", format_func=_TASKS.__getitem__, required=True
    )
    st.subheader("Data", anchor=False)
    with shell.guarded():
        source, reading, dataset = data_form.choose(sentences=task != "profile")
        st.subheader("Model", anchor=False)
        usual = _USUAL_MODELS.get(dataset.kind, "minilm")
        fitting = [
            name for name, entry in catalog.MODELS.items() if entry.kind == dataset.kind
        ] or [usual]
        model = st.selectbox(
            "Short name, or type any hub id or folder",
            fitting,
            fitting.index(usual),
            accept_new_options=True,
        )
        is_profile = task == "profile"
        given = (
            _profile_options(list(dataset.columns))
            if is_profile
            else _states_options(task == "states")
        )
        given["name"] = st.text_input("Name", placeholder="After the model and the data") or None
        options = {key: value for key, value in (reading | given).items() if value is not None}
        chosen = (ProfileOptions if is_profile else StatesOptions).of(options)

        epochs = 0 if is_profile else options.get("epochs", RECIPES["tuned"].epochs)
        needs = forecast(
            model, dataset, training_epochs=epochs * (4 if task == "conditions" else 1)
        )
        literal.small(
            "Rough estimate. " + " · ".join(f"{what}: {amount}" for what, amount in needs.items())
        )
        st.code(chosen.command(task, model, source), "bash", wrap_lines=True)
        if st.button("Start", type="primary", icon=":material/play_arrow:"):
            title = f"{_TASKS[task]}: {catalog.short_name(model)} on {dataset.name}"
            jobs.submit(Job(title, _REQUESTS[task](model, source, options=options)))
            st.rerun()
    jobs.panel()
