"""Thumbnails of runs, as plain SVG: a page of Vega charts would be slow to draw."""

import numpy as np
import pandas as pd

from layerscope.charts import style

_WIDTH, _HEIGHT, _MARGIN = 300, 90, 8
_MOST_STATES = 250


def _svg(marks: str) -> str:
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}">{marks}</svg>'


def _fitted(values: "pd.Series | pd.Index", size: int) -> np.ndarray:
    numbers = values.to_numpy(float)
    return _MARGIN + (numbers - numbers.min()) / (np.ptp(numbers) or 1) * (size - 2 * _MARGIN)


def curve(ids: pd.Series, model_number: int) -> str:
    known, colour = ids.dropna(), style.PALETTE[model_number % len(style.PALETTE)]
    if known.empty:
        return _svg(f'<text x="8" y="50" fill="{style.GREY}">No layer has an ID</text>')
    places = list(zip(_fitted(known.index, _WIDTH), _fitted(-known, _HEIGHT), strict=True))
    line = " ".join(f"{x:.0f},{y:.0f}" for x, y in places)
    dots = "".join(
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="2.5" fill="{colour}"/>' for x, y in places
    )
    return _svg(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>{dots}')


def states(table: pd.DataFrame) -> str:
    top = table.nlargest(_MOST_STATES, "count")
    radii = 1.2 + 5 * np.sqrt(top["count"] / top["count"].max())
    colours = np.where(top["function"] > top["count"] / 2, style.FUNCTION, style.CONTENT)
    dots = zip(_fitted(top["x"], _WIDTH), _fitted(-top["y"], _HEIGHT), radii, colours, strict=True)
    circle = '<circle cx="{:.0f}" cy="{:.0f}" r="{:.1f}" fill="{}" opacity=".75"/>'
    return _svg("".join(circle.format(*dot) for dot in dots))
