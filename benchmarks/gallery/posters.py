"""The pictures of Home's findings, as plain SVG that shows on a light and on a dark page."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd

from layerscope.charts import style

_WIDTH, _HEIGHT = 340, 250
_MOST_GREY = 900  # dots of the smaller classes, on each map
_MOST_LETTERS = 27  # of a role's words
_QUIET = "#808080"


def _svg(marks: Sequence[str]) -> str:
    look = f'viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {look}>{"".join(marks)}</svg>'


def _text(x: float, y: float, text: str, anchor: str, size: float = 11, fill: str = _QUIET) -> str:
    look = f'font-size="{size:.1f}" text-anchor="{anchor}" fill="{fill}"'
    shown = escape(style.printable(text))
    return f'<text x="{x:.1f}" y="{y:.1f}" {look}>{shown}</text>'


def _stroke(path: str, colour: str, width: float, opacity: float = 1) -> str:
    look = f'stroke="{colour}" stroke-width="{width:.1f}" opacity="{opacity}"'
    return f'<path d="{path}" {look} fill="none" stroke-linecap="round" stroke-linejoin="round"/>'


def _box(x: float, y: float, width: float, height: float, colour: str, opacity: float = 1) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} rx="4" fill="{colour}" opacity="{opacity}"/>'


def forming(ids: pd.Series, maps: dict[int, np.ndarray], classes: pd.Series, best: int) -> str:
    """The ID by layer, from zero, and above it some layers' maps [items, 2] with the largest
    classes in colour."""
    left, right, top, floor, side = 22, _WIDTH - 10, 146, _HEIGHT - 18, 106
    most = 5 * np.ceil(ids.max() / 5)
    x = pd.Series(np.linspace(left, right, len(ids)), ids.index)
    y = (floor - ids / most * (floor - top)).dropna()
    line = " ".join(f"{x[layer]:.1f},{y[layer]:.1f}" for layer in y.index)
    marks = [
        _stroke(f"M{left} {floor}H{right}", style.GREY, 1, 0.5),
        _text(left - 6, floor + 4, "0", "end"),
        _text(left - 6, top + 4, f"{most:.0f}", "end"),
        _text(left, _HEIGHT - 3, "Intrinsic dimension, from the first layer to the last", "start"),
        _stroke(f"M{line}", style.CONTENT, 2.5),
    ]
    corners = np.linspace(0, _WIDTH - side, len(maps))
    for corner, (layer, places) in zip(corners, maps.items(), strict=True):
        colour, middle = style.CONTENT if layer == best else _QUIET, corner + side / 2
        marks += [
            _text(middle, 11, f"layer {layer}", "middle", 12, colour),
            _box(corner, 17, side, side, style.GREY, 0.08),
            *_dots(places, classes, np.array([corner + 4, 21]), side - 8),
            _stroke(f"M{middle:.0f} {side + 19}L{x[layer]:.1f} {y[layer]:.1f}", colour, 1, 0.6),
            _stroke(f"M{x[layer]:.1f} {y[layer]:.1f}h0", style.CONTENT, 8),
        ]
    return _svg(marks)


def _dots(places: np.ndarray, classes: pd.Series, corner: np.ndarray, side: float) -> list[str]:
    low, high = np.quantile(places, [0.002, 0.998], axis=0)
    xy = corner + side * ((places - low) / (high - low)).clip(0, 1) * [1, -1] + [0, side]

    def path(rows: np.ndarray) -> str:
        return "".join(f"M{x:.1f} {y:.1f}h0" for x, y in xy[rows])

    largest = classes.value_counts().index[: len(style.PALETTE)]
    rest = np.flatnonzero(~classes.isin(largest))
    marks = [_stroke(path(rest[:: 1 + len(rest) // _MOST_GREY]), style.GREY, 1.5, 0.4)]
    return marks + [
        _stroke(path(np.flatnonzero(classes == name)), colour, 2.2)
        for name, colour in zip(largest, style.PALETTE, strict=False)
    ]


def predicting(words: pd.DataFrame, after: pd.DataFrame) -> str:
    """A state's `piece`s in a box, and a band to each `piece` after it, by its `probability`."""
    top, wide, reach, middle = 20, 130, 205, (_HEIGHT + 20) / 2
    marks = [
        _text(wide / 2, 11, "its words", "middle", 12),
        _text(reach + 8, 11, "what comes next", "start", 12),
        _box(0, top, wide, _HEIGHT - top, style.CONTENT),
    ]
    for place, word in enumerate(words["piece"]):
        y = middle + 34 * (place - (len(words) - 1) / 2)
        marks.append(_text(wide / 2, y + 5, word[:15], "middle", 15, "#fff"))
    widths = 1 + 15 * after["probability"] / after["probability"].max()
    starts = middle - widths.sum() / 2 + widths.cumsum() - widths / 2
    for place, row in enumerate(after.itertuples()):
        y, start = middle + 38 * (place - (len(after) - 1) / 2), starts.iloc[place]
        bend = (wide + reach) / 2
        path = f"M{wide} {start:.1f}C{bend} {start:.1f} {bend} {y} {reach} {y}"
        marks += [
            _stroke(path, style.FUNCTION, widths.iloc[place], 0.6).replace("round", "butt", 1),
            _text(reach + 8, y + 5, row.piece[:12], "start", 15, style.CONTENT),
            _text(_WIDTH, y + 5, f"{row.probability:.0%}", "end"),
        ]
    return _svg(marks)


def way(boxes: pd.DataFrame, bands: pd.DataFrame) -> str:
    """Roles from top to bottom, each with its first `words`, and the main steps among them:
    onward on the left, back on the right."""
    left, right, step = 30, _WIDTH - 34, _HEIGHT / len(boxes)
    y = pd.Series(step * (np.arange(len(boxes)) + 0.5), boxes.index)
    among = bands[bands["main"] & bands["source"].isin(y.index) & bands["target"].isin(y.index)]
    marks = []
    for band in among.query("source != target").itertuples():
        start, end = y[band.source] + 3, y[band.target] - 3
        edge, out = (left, -1) if end > start else (right, 1)
        bulge = edge + out * min(38, 10 + 9 * abs(end - start) / step)
        path = f"M{edge} {start:.1f}C{bulge:.0f} {start:.1f} {bulge:.0f} {end:.1f} {edge} {end:.1f}"
        width = 1 + 7 * band.count / among["count"].max()
        marks.append(_stroke(path, boxes["colour"][band.source], width, 0.5))
    for role, box in boxes.iterrows():
        top, words = y[role] - step / 2 + 2, [*box["words"]][:3]
        while words[1:] and len(" · ".join(words)) > _MOST_LETTERS:
            words.pop()
        marks += [
            _box(left, top, right - left, step - 4, box["colour"], 0.14),
            _box(left, top, 5, step - 4, box["colour"]),
            _text(left + 11, y[role] + 4, box["heading"] or "", "start"),
            _text(left + 92, y[role] + 5, "\N{EM SPACE}".join(words), "start", 14, style.CONTENT),
        ]
    return _svg(marks)
