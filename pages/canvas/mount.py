"""Puts a view on the page. `main.js` is the other end."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from layerscope.results import look
from layerscope.results.canvas.packing import Scene, pack
from layerscope.results.share import captions
from pages.widgets import figures, view
from pages.widgets.modules import component, serve_modules

Message = dict[str, Any]

_VIEW = component("main")


def mount(
    scene: Scene, on_message: Callable[[Message], None], place: str = "", **choices: Any
) -> None:
    """Each part is an element of its own, since Streamlit sends an unchanged element once.

    `place` tells apart the views of one kind on a page. `choices` replace the scene's own.
    """
    kind, shown, parts = scene.kind, scene.shown | choices, scene.parts
    key = f"canvas-{kind}{place}"
    serve_modules()

    def received() -> None:
        if message := st.session_state[key].get("message"):
            on_message(message)

    view.use("zoom", st.query_params.get("zoom"))  # the browser writes it; a link must keep it
    source, stamps = captions.caption(*figures.subject()), scene.stamps
    data = pack(kind=kind, source=source, parts=stamps, marked=look.MARKED, asked=_asked(), **shown)
    with st.container(gap=None):
        for name, part in parts.items():
            _VIEW(key=f"{key}-{name}", data=part)
        _VIEW(key=key, data=data, on_message_change=received)


def reveal() -> None:
    """Scroll the view into sight, after a click somewhere else on the page."""
    st.session_state["reveals"] = _asked() + 1


def _asked() -> int:
    return int(st.session_state.get("reveals", 0))
