"""Sends the maps of a series' layers before the slider reaches them. `ahead.js` asks for each."""

from contextlib import suppress
from typing import Any

import numpy as np
import streamlit as st

from layerscope.errors import InputError
from layerscope.results.canvas import tokens
from layerscope.results.canvas.packing import pack
from layerscope.results.run import in_passing
from layerscope.results.states import atlas
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.run import StatesRun
from pages.widgets import view
from pages.widgets.modules import component

_KEY = "maps-ahead"
_AHEAD = component("ahead")


def _map(run: StatesRun, colouring: str, shown: StatesRun) -> dict[str, Any]:
    known = tokens.scene(shown, colouring).parts["texts"]
    colouring = colouring if colouring in atlas.colourings(run) else atlas.best_colouring(run)
    scene = tokens.scene(run, colouring)
    # The sentences are the largest part, and the browser has them if the layers share them.
    parts = {n: np.frombuffer(part, np.uint8) for n, part in scene.parts.items() if part != known}
    return {"shown": scene.shown | {"parts": scene.stamps}, **parts}


@st.fragment
def send(series: DepthSeries, shown: StatesRun, colouring: str) -> None:
    if view.is_outdated():  # Streamlit has sent a click together with the browser's question
        view.rerun()
    runs = {run.layer: run for run in series.runs if run.layer is not None}
    layer, answer = st.session_state.get(_KEY, {}).get("wanted"), {"shown": None}
    if layer in runs:
        # The page explains a fault if the reader goes to that layer.
        with in_passing(runs[layer]), suppress(InputError):
            answer = _map(runs[layer].scope(shown.validation), colouring, shown)
    subject = f"{series.id} {colouring} {shown.validation}"
    data = pack(of=subject, here=shown.id, layers=list(runs), layer=layer, **answer)
    _AHEAD(key=_KEY, data=data, on_wanted_change=lambda: None)
