"""What both maps are sent, as `map.js` describes it, and their place on the page."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from layerscope.results.colours import Legend
from pages.widgets import view

HOW = "Scroll to zoom and drag to move. Shift and drag to select many."
_STEPS = 2**16 - 1
_STYLE = """<style>
.st-key-beside-map [data-testid=stColumn]:has(.st-key-map) {
  flex: 99 1 560px; min-width: min(100%, 560px); }
.st-key-beside-map [data-testid=stColumn]:has(.st-key-map) + * {
  flex: 1 1 340px; min-width: min(100%, 340px); }
[class*=st-key-map]:has([data-drawn]) > :has(.ls-loading) { display: none; }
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


def located(places: np.ndarray) -> dict[str, Any]:
    """Places [stops, points, 2] in 16 bits, and the window that shows them all."""
    low, high = (np.array([end(places[..., axis]) for axis in (0, 1)]) for end in (np.min, np.max))
    unit = float((high - low).max() or 1) / _STEPS
    return {
        "places": ((places - low) / unit).round().astype(np.uint16),
        "corner": low.tolist(),
        "unit": unit,
        "home": ((low + high) / 2).tolist(),
        "reach": np.maximum((high - low) / 2, 0.1).tolist(),
    }


def strings(name: str, texts: Iterable[str]) -> dict[str, np.ndarray]:
    """As one run of UTF-8, so that the browser decodes only those that it shows."""
    column = pa.array(pd.Series(texts, dtype="str").fillna(""), pa.large_string())
    column = pa.concat_arrays(getattr(column, "chunks", [column]))
    _, offsets, data = column.buffers()
    ends = np.frombuffer(offsets, np.int64)[1 : len(column) + 1].astype(np.uint32)
    return {name: np.frombuffer(data, np.uint8), f"{name}Ends": ends}


def bits(lit: np.ndarray | None) -> np.ndarray | None:
    return None if lit is None else np.packbits(lit, bitorder="little")


def isolated(legend: Legend) -> str | None:
    """The class that a click on the legend chose."""
    only = view.get("only")
    return view.use("only", only) if only in [entry["name"] for entry in legend] else None


def in_sight(codes: np.ndarray, legend: Legend) -> np.ndarray:
    """Whether each point is of the isolated class. All are, if there is none."""
    names = np.array([entry["name"] for entry in legend])
    only = names == view.get("only")
    return only[codes] if only.any() else np.ones(len(codes), bool)
