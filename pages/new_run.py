"""Choose a model and data, see how the data is read, and start a job."""

from dataclasses import fields
from math import prod

import streamlit as st

from layerscope import catalog
from layerscope.data.dataset import Dataset
from layerscope.induction.recipe import RECIPES
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import NEW_RUNS, Conditions, Import, ModelRequest, Profile, States
from layerscope.options import ModelOptions
from layerscope.pipelines.machine.estimate import forecast
from layerscope.pipelines.runs.series import models_of
from layerscope.pipelines.states.chain import is_chain
from pages.widgets import controls, data_form, draft, jobs, literal, model_form, shell

_TASKS = {request.title: request for request in NEW_RUNS}
_UNITS = {"item": "Whole items", "word": "Words in context"}
_MEASURING = ("k", "exclude_same", "property", "probe")
_OF_MODEL = [each.name for each in fields(ModelOptions)]


def _rest(form: controls.Form) -> None:
    form.ask("name", placeholder="After the model and the data")
    form.folded("More on the analysis", [name for name in form.left if name not in _OF_MODEL])
    form.folded("More on the model and the machine", _OF_MODEL)


def _of_vectors(source: str, form: controls.Form) -> Import:
    st.subheader("Measures", anchor=False)
    st.caption("These are vectors already, so no model is needed.")
    form.drop(*form.left.keys() - {each.name for each in fields(Import.takes)})
    form.grid(_MEASURING)
    _rest(form)
    return Import(source, draft.values().get("items"), options=form.given)


def _of_model(
    task: type[ModelRequest], source: str, dataset: Dataset, form: controls.Form
) -> ModelRequest:
    st.subheader("Model", anchor=False)
    model = model_form.models(dataset.kind, several=task is not Conditions)
    if task is Profile:
        form.grid(("pool", "window", "untrained", "shuffle", "chat", *_MEASURING))
    else:
        with st.container(horizontal=True):
            model_form.layer(form, model, dataset.kind)
            form.ask("states", placeholder="By the size of the corpus")
    each = {} if task is Conditions else model_form.each(form, task.takes)
    _rest(form)
    request = task(model, source, options=form.given | ({"each": each} if each else {}))

    chosen, last = request.chosen(), model_form.last_of(model)
    epochs = 0 if task is Profile else chosen.epochs or RECIPES[chosen.recipe].epochs
    needs = forecast(last, dataset, training_epochs=epochs)
    count = len(models_of(model) or [model]) * prod(map(len, each.values()))
    scope = f" for the last of {count} runs" * (count > 1)
    if task is Conditions or (task is States and is_chain(chosen)):
        scope = " for one run of the series"
    literal.small(f"Rough estimate{scope}. " + " · ".join(f"{k}: {v}" for k, v in needs.items()))
    return request


with shell.page("New run"):
    shell.require_writing()
    with st.container(horizontal=True, gap="medium"):
        look = {"options": list(_TASKS), "required": True}
        task = _TASKS[draft.control(st.segmented_control, "Compute", "task", Profile.title, **look)]
        noun = "sentences"
        if task is Profile:
            look = {"options": list(_UNITS), "format_func": _UNITS.get, "required": True}
            noun = draft.control(st.segmented_control, "Of", "unit", "item", **look) + "s"
    st.caption(task.__doc__)
    st.subheader("Data", anchor=False)
    shown = None
    with controls.guarded():
        source = data_form.source()
        form = controls.Form(task.takes, draft.values().get("vary", []) * (task is not Conditions))
        form.drop("unit", *("layer", "control") * (task is Conditions))
        form.drop(*("spacy", "tags_from", "max_words") * (noun == "items"))
        dataset = data_form.items(source, form, noun)
        if dataset.kind == "vectors":
            request: ModelRequest | Import = _of_vectors(source, form)
            title = f"{task.title}: {dataset.name}"
        else:
            form.given |= {"unit": "word"} if noun == "words" else {}
            request = _of_model(task, source, dataset, form)
            models = ", ".join(map(catalog.short_name, request.model.split(",")))
            title = f"{task.title}: {models} on {dataset.name}"
        st.code(request.command(), "bash", wrap_lines=True)
        shown = Job(request.options.get("name") or title, request)
        jobs.start(shown)
    jobs.panel(apart_from=shown)
