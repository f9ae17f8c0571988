"""The model, its layer, and what makes a series: further models, or options that vary."""

from typing import Any, Literal, get_args, get_origin

import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs import preview
from layerscope.options import Options, label
from pages.widgets import controls, draft

_USUAL = {"text": "minilm", "protein": "esm2-8m", "image": "dinov2-small"}


def models(kind: str, *, several: bool) -> str:
    """As the command line takes them."""
    usual = _USUAL.get(kind, "minilm")
    fitting = preview.short_names(kind) or [usual]
    look = {"options": fitting, "accept_new_options": True}
    left, right = st.columns(2)
    with left:
        about = "A pattern of folders, such as out/checkpoint-*, makes a series in their order."
        first = "Short name, or type any hub id or folder"
        chosen = [draft.control(st.selectbox, first, "model", usual, help=about, **look)]
    if several:
        with right:
            further = "Further models, for a series"
            chosen += draft.control(
                st.multiselect, further, "models", [], placeholder="None", **look
            )
    return ",".join(dict.fromkeys(chosen))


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
        draft.control(
            st.multiselect, "Options to vary, for a series", "vary", [], help=about, **look
        )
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
