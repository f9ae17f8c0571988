"""What both maps are sent, as `map.js` describes it, and the lasso that both keep in the URL."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import streamlit as st

from layerscope.results.colours import Legend
from pages.canvas.mount import Message
from pages.widgets import view

HOW = "Scroll to zoom and drag to move. Shift and drag to select many."
_STEPS = 2**16 - 1
_MOST_CORNERS = 100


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


def outline() -> np.ndarray | None:
    """The corners [N, 2] of the lasso, if there is one."""
    try:
        corners = np.array((view.get("lasso") or "").split("_"), float).reshape(-1, 2)
    except ValueError:
        return None
    if not (3 <= len(corners) <= _MOST_CORNERS and (abs(corners) < 1e6).all()):
        return None
    view.use("lasso", view.get("lasso"))
    return corners


def note(message: Message) -> None:
    """Keep a new lasso or isolated class."""
    if "only" in message:
        view.put(only=message["only"])
    if "outline" in message:
        view.put(lasso="_".join(f"{x}_{y}" for x, y in message["outline"]["corners"]))


def clear_button() -> None:
    st.button("Clear", icon=":material/close:", on_click=lambda: view.put(lasso=None))
