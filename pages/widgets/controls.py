"""A control for each option, made from its definition."""

from collections.abc import Iterable
from dataclasses import Field
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import streamlit as st

from layerscope.options import label
from layerscope.results import glossary
from pages.widgets import draft
from pages.widgets.wording import OFFERED, reworded

_PER_ROW = 4


class Form:
    """Draws each of these options once, and collects those that are not at their default."""

    def __init__(self, names: Iterable[str], varied: Iterable[str] = ()) -> None:
        """The `varied` options get their values elsewhere."""
        self.left = {name: OFFERED[name] for name in names if name in OFFERED}
        self.given: dict[str, Any] = {}
        self.columns: list[str] = []
        self.files: list[str] = []  # that were uploaded beside the data
        self.varied = {name: self.left.pop(name) for name in varied if name in self.left}

    def drop(self, *names: str) -> None:
        """These do not apply."""
        for name in names:
            self.left.pop(name, None)
            self.varied.pop(name, None)

    def ask(self, name: str, suggested: Any = None, **look: Any) -> Any:
        if name not in self.left:
            return None
        option = self.left.pop(name)
        default = _default(option)
        about = [reworded(option.metadata["help"]), glossary.meaning(label(name)) or ""]
        widget, usual = _widget(option, self.columns)
        if option.metadata["is_path"] and name != "spacy":  # a pipeline is a package or a folder
            usual = _file_choices(name, self.files)
        look = usual | {"help": "\n\n".join(about).strip()} | look
        if "options" in look and widget is st.text_input:
            widget = st.selectbox
        value = draft.control(
            widget, label(name), name, default if suggested is None else suggested, **look
        )
        if value not in (None, "", default):
            self.given[name] = value
        return self.given.get(name, default)

    def grid(self, names: Iterable[str]) -> None:
        """Those of `names` that are still to be drawn, with the tick boxes last."""
        wanted = sorted(
            (name for name in names if name in self.left), key=lambda n: self.left[n].type is bool
        )
        for start in range(0, len(wanted), _PER_ROW):
            places = st.columns(_PER_ROW, vertical_alignment="bottom")
            for place, name in zip(places, wanted[start : start + _PER_ROW], strict=False):
                with place:
                    self.ask(name)


def _file_choices(name: str, files: list[str]) -> dict[str, Any]:
    """Tags are named after their file: cb513.ss3.fa.gz gives ss3."""
    shown = {file: Path(file).name for file in files}
    if name == "tags_from":
        names = {
            file: Path(own.removesuffix(".gz")).stem.split(".")[-1] for file, own in shown.items()
        }
        shown = {f"{names[file]}={file}": f"{names[file]}={own}" for file, own in shown.items()}
    return {
        "options": list(shown),
        "format_func": lambda each: shown.get(each, each),
        "accept_new_options": True,
        "placeholder": f"A further file, or {'NAME=PATH' if name == 'tags_from' else 'a path'}",
        **({} if OFFERED[name].default == () else {"index": None}),
    }


def _default(option: Field[Any]) -> Any:
    return list(option.default) if isinstance(option.default, tuple) else option.default


def _widget(option: Field[Any], columns: list[str]) -> tuple[Any, dict[str, Any]]:
    kinds, least = get_args(option.type) or (option.type,), option.metadata["least"]
    names_column = option.metadata["is_column"]
    if option.type is bool:
        return st.checkbox, {}
    if bool in kinds:
        answers = {"options": [True, False], "format_func": {True: "Yes", False: "No"}.get}
        return st.selectbox, answers | {"index": None, "placeholder": "Automatic"}
    if get_origin(option.type) is Literal:
        return st.selectbox, {"options": kinds}
    if option.default == ():
        typed = {"options": [], "accept_new_options": True, "placeholder": "Type, then Enter"}
        return st.multiselect, {"options": columns} if names_column else typed
    if names_column:
        return st.selectbox, {"options": columns, "index": None, "placeholder": "None"}
    if str in kinds or Any in kinds:
        return st.text_input, {}
    # Streamlit lets a field be emptied only if it starts without a value.
    number = partial(st.number_input, value=None) if option.default is None else st.number_input
    if float in kinds:
        return number, {"min_value": float(least or 0), "step": 0.1, "format": "%g"}
    return number, {"min_value": least, "step": 1}
