"""Thumbnails of runs, as plain SVG: a page of Vega charts would be slow to draw."""

from collections.abc import Sequence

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


def curves(ids: Sequence[pd.Series], colours: Sequence[str], top: float) -> str:
    """IDs by layer, from zero to `top`. With one `top` for all, a flat curve looks flat."""
    floor, left = _HEIGHT - _MARGIN, 3 * _MARGIN
    marks = "".join(
        f'<path d="M{left} {y}H{_WIDTH - _MARGIN}" stroke="{style.GREY}" opacity=".35"/>'
        + _text(left - 5, y + 3, f"{value:.0f}", "end")
        for value, y in ((0, floor), (top, _MARGIN))
    )
    for values, colour in zip(ids, colours, strict=True):
        x = np.linspace(left, _WIDTH - _MARGIN, len(values))
        y = floor - values.to_numpy(float) / top * (floor - _MARGIN)
        places = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True) if np.isfinite(b))
        look = f'fill="none" stroke="{colour}" stroke-width="2.5" stroke-linecap="round"'
        marks += f'<polyline points="{places} {places.rpartition(" ")[2]}" {look}/>'
    known = any(values.notna().any() for values in ids)
    return _svg(marks if known else _text(_MARGIN, _HEIGHT // 2, "No layer has an ID", "start"))


def _text(x: int, y: int, text: str, anchor: str) -> str:
    look = f'fill="{style.GREY}" font-family="sans-serif" font-size="10" text-anchor="{anchor}"'
    return f'<text x="{x}" y="{y}" {look}>{text}</text>'


def states(table: pd.DataFrame) -> str:
    top = table.nlargest(_MOST_STATES, "count")
    radii = 1.2 + 5 * np.sqrt(top["count"] / top["count"].max())
    colours = np.where(top["function"] > top["count"] / 2, style.FUNCTION, style.CONTENT)
    dots = zip(_fitted(top["x"], _WIDTH), _fitted(-top["y"], _HEIGHT), radii, colours, strict=True)
    circle = '<circle cx="{:.0f}" cy="{:.0f}" r="{:.1f}" fill="{}" opacity=".75"/>'
    return _svg("".join(circle.format(*dot) for dot in dots))
