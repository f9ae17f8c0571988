"""What the form of New run holds. It lasts through visits to other pages."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import streamlit as st

from layerscope.jobs.preview import BUILT_IN
from layerscope.jobs.queue import Queue
from layerscope.jobs.requests import Import, OfModel
from layerscope.options import spelt
from pages.widgets import view


def values() -> dict[str, Any]:
    """By the name of an option, or of one of the form's own controls."""
    return st.session_state.setdefault("draft", {})


def control(widget: Callable[..., Any], label: str, name: str, default: Any, **look: Any) -> Any:
    """A value that is not on offer, such as a column of other data, gives way to the default."""
    key, value = f"draft:{name}", values().get(name, default)
    if look.get("accept_new_options"):
        typed = value if isinstance(value, list) else [value]
        look["options"] = [*{each: 0 for each in (*look["options"], *typed) if each is not None}]
    elif "options" in look:
        if isinstance(value, list):
            value = [each for each in value if each in look["options"]]
        elif value not in [*look["options"], None]:
            value = default
    st.session_state[key] = value
    widget(label, key=key, on_change=lambda: values().update({name: st.session_state[key]}), **look)
    return value


def open_form(request: OfModel | Import, replaces: str | None = None) -> NoReturn:
    """Go to New run, filled in. `replaces` is a job that is dismissed when this one starts."""
    if request.data in BUILT_IN:
        source = {"origin": "Built in", "builtin": request.data, f"fetch {request.data}": True}
    elif Path(request.data).is_relative_to(Queue.here().workspace.root / "uploads"):
        source = {"origin": "Upload", "upload": request.data}
    else:
        source = {"origin": "Path", "path": request.data}
    st.session_state["draft"] = {
        "task": request.title,
        "replaces": replaces,
        "limit": None,  # the form would suggest a value
        **source,
        **({"model": request.model} if isinstance(request, OfModel) else {"items": request.items}),
        **request.options,
        "vary": list(request.each),
        **{f"each {name}": list(map(spelt, listed)) for name, listed in request.each.items()},
    }
    view.go("new_run")
