"""The JavaScript modules of `layerscope/canvas`, as elements of a page."""

from importlib.resources import files
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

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
