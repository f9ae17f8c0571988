"""Three questions: the data, the model, and what to find out. The rest is folded away."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from layerscope.jobs import preview
from layerscope.jobs.preview import Dataset
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import NEW_RUNS, Conditions, Import, ModelRequest, Profile
from layerscope.options import ModelOptions
from pages.widgets import controls, data_form, draft, jobs, literal, model_form, shell

_TASKS = {request.title: request for request in NEW_RUNS}
_UNITS = {"item": "Whole items", "word": "Words in context"}
_QUESTIONS = ("Data", "Model", "What to find out")
_FOLDED = ("Reading", "Analysis", "Series", "Model and machine")

Places = dict[str, DeltaGenerator]


def _places() -> Places:
    """The answers depend on one another in another order than they stand in."""
    places = dict(zip(_QUESTIONS, st.columns([4, 3, 4], gap="medium"), strict=True))
    for number, question in enumerate(_QUESTIONS, 1):
        places[question].subheader(f"{number}. {question}", anchor=False)
    places |= {"preview": st.container(), "more": st.expander("More settings")}
    places |= dict(zip(_FOLDED, places["more"].tabs(_FOLDED), strict=True))
    return places


def _task() -> tuple[type[ModelRequest], str]:
    """And what the data is read as."""
    look = {"options": list(_TASKS), "captions": [each.__doc__ for each in NEW_RUNS]}
    title = draft.control(
        st.radio, "What to find out", "task", Profile.title, label_visibility="collapsed", **look
    )
    if _TASKS[title] is not Profile:
        return _TASKS[title], "sentences"
    look = {"options": list(_UNITS), "format_func": _UNITS.get, "required": True}
    return Profile, draft.control(st.segmented_control, "Of", "unit", "item", **look) + "s"


def _rest(form: controls.Form, places: Places) -> None:
    with places["Analysis"]:
        form.ask("name", placeholder="After the model and the data")
        form.grid([name for name in form.left if name not in ModelOptions.names()])
    with places["Model and machine"]:
        form.grid(ModelOptions.names())


def _of_vectors(source: str, form: controls.Form, places: Places) -> Import:
    places["Model"].caption("These are vectors already, so no model is needed.")
    form.drop(*form.left.keys() - set(Import.takes.names()))
    _rest(form, places)
    return Import(source, draft.values().get("items"), options=form.given)


def _of_model(
    task: type[ModelRequest], source: str, dataset: Dataset, form: controls.Form, places: Places
) -> ModelRequest:
    with places["Model"]:
        model, each = model_form.model(dataset.kind), {}
    with places["Series"]:
        if task is Conditions:
            st.caption("These states are a series already.")
        else:
            model = model_form.with_further(model, dataset.kind)
            each = model_form.each(form, task.takes)
    if task is not Profile:
        with places["What to find out"]:
            model_form.layer(form, model, dataset.kind)
    _rest(form, places)
    return task(model, source, options=form.given | ({"each": each} if each else {}))


with shell.page("New run"):
    shell.require_writing()
    places, shown = _places(), None
    with places["What to find out"]:
        task, noun = _task()
    with shell.guarded():
        with places["Data"]:
            source = data_form.source()
        varied = [] if task is Conditions else draft.values().get("vary", [])
        of_vectors = Import.takes.names() if noun == "items" else []
        form = controls.Form([*task.takes.names(), *of_vectors], varied)
        form.drop("unit")
        if noun == "items":
            form.drop("language", "spacy", "tags_from", "max_words")
        with places["Reading"]:
            dataset = data_form.items(source, form, noun)
        with places["preview"]:
            data_form.show(dataset, noun)
        if dataset.kind == "vectors":
            request: ModelRequest | Import = _of_vectors(source, form, places)
        else:
            form.given |= {"unit": "word"} if noun == "words" else {}
            request = _of_model(task, source, dataset, form, places)
            literal.small(preview.estimate(request, dataset))
        shown = Job(request.options.get("name") or preview.title(request, dataset), request)
        with shell.guarded():
            jobs.start(shown)
        st.code(request.command(), "bash", wrap_lines=True)
    jobs.panel([job for job in jobs.queue().jobs() if not (shown and job.id == shown.id)])
