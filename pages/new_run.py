"""Choose a model and data, see how the data is read, and start a job."""

from dataclasses import fields

import streamlit as st

from layerscope import catalog
from layerscope.induction.recipe import RECIPES
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import NEW_RUNS, Conditions, Profile, States
from layerscope.options import ModelOptions
from layerscope.pipelines.running.estimate import forecast
from pages.widgets import controls, data_form, draft, jobs, literal, shell

_TASKS = {request.title: request for request in NEW_RUNS}
_USUAL_MODELS = {"text": "minilm", "protein": "esm2-8m", "image": "dinov2-small"}
_MAIN = {  # every other option is folded away
    Profile: ("pool", "k", "exclude_same", "untrained"),
    States: ("layer", "states", "spacy"),
    Conditions: ("states", "spacy"),
}


def _model(kind: str) -> str:
    usual = _USUAL_MODELS.get(kind, "minilm")
    fitting = [name for name, entry in catalog.MODELS.items() if entry.kind == kind] or [usual]
    about = "Short name, or type any hub id or folder"
    return draft.control(
        st.selectbox, about, "model", usual, options=fitting, accept_new_options=True
    )


with shell.page("New run"):
    shell.require_writing()
    title = draft.control(
        st.segmented_control, "Compute", "task", Profile.title, options=list(_TASKS), required=True
    )
    task = _TASKS[title]
    st.caption(task.__doc__)
    st.subheader("Data", anchor=False)
    shown = None
    with controls.guarded():
        source, form = data_form.source(), controls.Form(task.takes)
        dataset = data_form.items(source, form, sentences=task is not Profile)
        st.subheader("Model", anchor=False)
        model = _model(dataset.kind)
        if task is Conditions:
            del form.left["layer"], form.left["control"]
        form.grid(_MAIN[task])
        name = form.ask("name", placeholder="After the model and the data")
        of_model = [each.name for each in fields(ModelOptions)]
        form.folded("More on the analysis", [n for n in form.left if n not in of_model])
        form.folded("More on the model and the machine", of_model)

        request = task(model, source, options=form.given)
        chosen = task.takes.of(form.given)
        epochs = 0 if task is Profile else chosen.epochs or RECIPES[chosen.recipe].epochs
        needs = forecast(model, dataset, training_epochs=epochs * (4 if task is Conditions else 1))
        literal.small(
            "Rough estimate. " + " · ".join(f"{what}: {amount}" for what, amount in needs.items())
        )
        st.code(request.command(), "bash", wrap_lines=True)
        shown = Job(name or f"{title}: {catalog.short_name(model)} on {dataset.name}", request)
        jobs.start(shown)
    jobs.panel(apart_from=shown)
