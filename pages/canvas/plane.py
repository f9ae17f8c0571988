"""The place of either map on a page, and the class that its legend isolates."""

from collections.abc import Sequence

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from layerscope.results.colours import Legend
from pages.widgets import view

# With `:has`, any change on the page would restyle every shape of the map.
_STYLE = """<style>
.st-key-beside-map [data-testid=stColumn]:first-child {
  flex: 99 1 560px; min-width: min(100%, 560px); }
.st-key-beside-map [data-testid=stColumn]:last-child {
  flex: 1 1 340px; min-width: min(100%, 340px); }
[data-drawn] > :first-child { display: none; }
.ls-loading { display: grid; place-items: center; height: clamp(320px, 100vh - 290px, 760px);
  border-radius: 8px; background: #8881; }
</style>"""


def columns() -> Sequence[DeltaGenerator]:
    """For a map and its panel. Where the window is narrow, the panel goes below."""
    return st.container(key="beside-map").columns(2, gap="medium")


def placeholder(place: str = "") -> DeltaGenerator:
    """The container for a map, which holds its place until the browser has drawn it."""
    holder = st.container(key=f"map{place}", gap=None)
    holder.html(f'{_STYLE}<div class="ls-loading" role="status">Drawing the map…</div>')
    return holder


def isolated(legend: Legend) -> str | None:
    """The class that a click on the legend chose."""
    only = view.get("only")
    return view.use("only", only) if only in [entry["name"] for entry in legend] else None


def in_sight(codes: np.ndarray, legend: Legend) -> np.ndarray:
    """Whether each point is of the isolated class. All are, if there is none."""
    names = np.array([entry["name"] for entry in legend])
    only = names == view.get("only")
    return only[codes] if only.any() else np.ones(len(codes), bool)
