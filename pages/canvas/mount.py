"""Puts a view on the page. `main.js` is the other end."""

import json
import struct
import zlib
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numpy as np
import streamlit as st
from streamlit.components.v1 import declare_component

from layerscope.results import look
from layerscope.results.share import captions
from pages.widgets import figures, view

Message = dict[str, Any]

_FOLDER = files("layerscope") / "canvas"


def component(module: str) -> Any:
    """An element that the default export of this JavaScript module draws."""
    return st.components.v2.component(
        f"layerscope_{module}",
        css=(_FOLDER / "style.css").read_text("utf-8"),
        js=f"""const own = new URL("component/{__name__}.modules/{module}.js", location);
        export default async (component) => (await import(own)).default(component);""",
    )


def serve_modules() -> None:
    """Only a running script can make the server serve their folder."""
    declare_component("modules", path=str(_FOLDER))


_VIEW = component("main")


def pack(**fields: Any) -> bytes:
    """A checksum, a JSON header, and the arrays among `fields` as they lie in memory."""
    arrays = {name: each for name, each in fields.items() if isinstance(each, np.ndarray)}
    plain = {name: each for name, each in fields.items() if name not in arrays}
    layout = [(name, each.dtype.name, each.nbytes) for name, each in arrays.items()]
    header = json.dumps({"plain": plain, "arrays": layout}, allow_nan=False).encode()
    body = b"".join([header, *(each.tobytes() for each in arrays.values())])
    return struct.pack("<II", zlib.crc32(body), len(header)) + body


def mount(
    kind: str, shown: dict[str, Any], on_message: Callable[[Message], None], **parts: bytes
) -> None:
    """`parts` are packed, large and seldom change. Streamlit sends an unchanged element once."""
    key = f"canvas-{kind}"
    serve_modules()

    def received() -> None:
        if message := st.session_state[key].get("message"):
            on_message(message)

    view.use("zoom", st.query_params.get("zoom"))  # the browser writes it; a link must keep it
    stamps = {name: int.from_bytes(part[:4], "little") for name, part in parts.items()}
    source = captions.caption(*figures.subject())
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
