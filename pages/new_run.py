"""Choose a model and data, see how the data is read, and start a job."""

import streamlit as st

from layerscope.jobs import preview
from layerscope.jobs.preview import Dataset
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import NEW_RUNS, Conditions, Import, ModelRequest, Profile
from layerscope.options import ModelOptions
from pages.widgets import controls, data_form, draft, jobs, literal, model_form, shell

_TASKS = {request.title: request for request in NEW_RUNS}
_UNITS = {"item": "Whole items", "word": "Words in context"}
_MEASURING = ("k", "exclude_same", "property", "probe")
_OF_MODEL = ModelOptions.names()


def _rest(form: controls.Form) -> None:
    form.ask("name", placeholder="After the model and the data")
    form.folded("More on the analysis", [name for name in form.left if name not in _OF_MODEL])
    form.folded("More on the model and the machine", _OF_MODEL)


def _of_vectors(source: str, form: controls.Form) -> Import:
    st.subheader("Measures", anchor=False)
    st.caption("These are vectors already, so no model is needed.")
    form.drop(*form.left.keys() - set(Import.takes.names()))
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

    literal.small(preview.estimate(request, dataset))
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
        varied = [] if task is Conditions else draft.values().get("vary", [])
        of_vectors = Import.takes.names() if noun == "items" else []
        form = controls.Form([*task.takes.names(), *of_vectors], varied)
        form.drop("unit")
        if noun == "items":
            form.drop("language", "spacy", "tags_from", "max_words")
        dataset = data_form.items(source, form, noun)
        if dataset.kind == "vectors":
            request: ModelRequest | Import = _of_vectors(source, form)
        else:
            form.given |= {"unit": "word"} if noun == "words" else {}
            request = _of_model(task, source, dataset, form)
        st.code(request.command(), "bash", wrap_lines=True)
        shown = Job(request.options.get("name") or preview.title(request, dataset), request)
        jobs.start(shown)
    jobs.panel(apart_from=shown)
