"""Puts a view on the page. `main.js` is the other end."""

import json
import struct
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from layerscope.results import look
from layerscope.results.share import captions
from pages.widgets import figures, view
from pages.widgets.modules import component, serve_modules

Message = dict[str, Any]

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
    kind: str,
    shown: dict[str, Any],
    on_message: Callable[[Message], None],
    place: str = "",
    **parts: bytes,
) -> None:
    """`parts` are packed, large and seldom change. Streamlit sends an unchanged element once.

    `place` tells apart the views of one kind on a page.
    """
    key = f"canvas-{kind}{place}"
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
