"""The model, its layer, and what makes a series: further models, or options that vary."""

from typing import Any, Literal, get_args, get_origin

import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs import preview
from layerscope.options import Options, label
from pages.widgets import controls, draft

_USUAL = {"text": "minilm", "protein": "esm2-8m", "image": "dinov2-small"}


def _offered(kind: str) -> dict[str, Any]:
    return {"options": preview.short_names(kind) or [_USUAL["text"]], "accept_new_options": True}


def model(kind: str) -> str:
    about = "A pattern of folders, such as out/checkpoint-*, makes a series in their order."
    title, usual = "Short name, or type any hub id or folder", _USUAL.get(kind, _USUAL["text"])
    return str(draft.control(st.selectbox, title, "model", usual, help=about, **_offered(kind)))


def with_further(first: str, kind: str) -> str:
    """All the models, as the command line takes them."""
    look = _offered(kind) | {"placeholder": "None"}
    further = draft.control(st.multiselect, "Further models", "models", [], **look)
    return ",".join(dict.fromkeys([first, *further]))


def layer(form: controls.Form, model: str, kind: str) -> None:
    """An inner layer is preselected, since the last one is often the worst."""
    depth, suggested = preview.layers(model, kind)
    is_plain = draft.values().get("control", "none") == "none" and preview.is_one(model)
    better = suggested if depth and is_plain and "control" not in form.varied else None
    names = {"all": "All layers, as a series", "last": "Last", better: f"{better} (suggested)"}
    form.ask(
        "layer",
        better,
        options=["all", *range(depth), "last"],
        format_func=lambda each: names.get(each, str(each)),
        accept_new_options=True,
        placeholder="Default",
        help="The last layer often gives the worst states. Type 0,4,8 to follow some layers.",
    )


def each(form: controls.Form, takes: type[Options]) -> dict[str, list[Any]]:
    """The values of each varied option."""
    known = sorted(takes.names(changes_result=True, is_path=False), key=label)
    known += [name for name in form.varied if name not in known]
    look = {"options": known, "format_func": label, "placeholder": "None"}
    about = "One run for each value. Several options multiply."
    places = st.columns(max(2, len(form.varied) + 1))
    with places[0]:
        draft.control(st.multiselect, "Options to vary", "vary", [], help=about, **look)
    words = []
    for place, (name, option) in zip(places[1:], form.varied.items(), strict=False):
        fixed = ["false", "true"] if option.type in (bool, bool | None) else []
        fixed += get_args(option.type) if get_origin(option.type) is Literal else []
        look = {
            "options": fixed,
            "accept_new_options": not fixed,
            "placeholder": "Type, then Enter",
        }
        with place:
            title = f"Values of “{label(name)}”"
            words.append(
                ",".join(draft.control(st.multiselect, title, f"each {name}", fixed, **look))
            )
    if not all(words):
        raise InputError("Give the values of each option that varies.")
    return takes.varied(f"{name}={own}" for name, own in zip(form.varied, words, strict=True))
