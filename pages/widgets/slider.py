"""The bar's layer slider. `slider.js` is the other end."""

import pandas as pd
import streamlit as st

from pages.widgets import view
from pages.widgets.modules import component, serve_modules

_KEY = "layer-slider"
_SLIDER = component("slider")


def show(ids: pd.Series, layer: int) -> None:
    """`ids` is the curve behind the slider, by layer. Moving the slider chooses the layer."""
    stops = [{"layer": n, "id": None if pd.isna(value) else value} for n, value in ids.items()]

    def moved() -> None:
        view.put(layer=st.session_state[_KEY]["layer"])

    serve_modules()
    _SLIDER(key=_KEY, data={"stops": stops, "layer": layer}, on_layer_change=moved)
