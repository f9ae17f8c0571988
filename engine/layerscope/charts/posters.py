"""The pictures of Home's findings, as plain SVG that shows on a light and on a dark page."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd

from layerscope.charts import style

_WIDTH, _HEIGHT = 340, 190
_LETTER = 0.58  # of the font's size: a letter's usual width
_QUIET = "#808080"


def _svg(marks: Sequence[str]) -> str:
    look = f'viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {look}>{"".join(marks)}</svg>'


def _text(x: float, y: float, text: str, anchor: str, size: float = 11, fill: str = _QUIET) -> str:
    look = f'font-size="{size:.1f}" text-anchor="{anchor}" fill="{fill}"'
    shown = escape("".join(filter(str.isprintable, text)))
    return f'<text x="{x:.1f}" y="{y:.1f}" {look}>{shown}</text>'


def curves(ids: dict[str, pd.Series], colours: Sequence[str], marked: int | None) -> str:
    """IDs by layer, from zero. The last curve has a ring at the layer `marked`."""
    left, right, top, floor = 24, _WIDTH - 8, 20, _HEIGHT - 18
    most = 5 * np.ceil(max(each.max() for each in ids.values()) / 5)
    marks = [_text(left, 11, "Intrinsic dimension", "start")]
    marks += [_text(left, _HEIGHT - 3, "first layer", "start")]
    marks += [_text(right, _HEIGHT - 3, "last layer", "end")]
    for value, y in ((0, floor), (most, top)):
        marks.append(f'<path d="M{left} {y}H{right}" stroke="{style.GREY}" opacity=".4"/>')
        marks.append(_text(left - 5, y + 4, f"{value:.0f}", "end"))
    for place, ((name, values), colour) in enumerate(zip(ids.items(), colours, strict=True)):
        x = pd.Series(np.linspace(left, right, len(values)), values.index)
        heights = (floor - values / most * (floor - top)).dropna()
        line = " ".join(f"{x[layer]:.1f},{heights[layer]:.1f}" for layer in heights.index)
        marks.append(
            f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2.5"/>'
        )
        marks.append(_text(right, top + 14 * (place + 1), name, "end", fill=colour))
    if marked in heights.index:
        centre = f'cx="{x[marked]:.1f}" cy="{heights[marked]:.1f}"'
        marks.append(f'<circle {centre} r="5" fill="none" stroke="{colour}" stroke-width="2"/>')
        marks.append(_text(x[marked], heights[marked] + 20, f"layer {marked}", "middle"))
    return _svg(marks)


def words(table: pd.DataFrame) -> str:
    """`piece` and `count`, commonest first, in lines: the commoner, the larger."""
    sizes = 13 + 13 * np.sqrt(table["count"] / table["count"].max())
    lines: list[list[tuple[str, float]]] = [[]]

    def width(line: list[tuple[str, float]]) -> float:
        return sum((len(word) + 1.2) * size * _LETTER for word, size in line)

    for sized in zip(table["piece"], sizes, strict=True):
        if width([*lines[-1], sized]) > _WIDTH and lines[-1]:
            lines.append([])
        lines[-1].append(sized)
    lines, marks = lines[:5], []
    for number, line in enumerate(lines):
        x, y = (_WIDTH - width(line)) / 2, _HEIGHT / 2 + 34 * (number - len(lines) / 2 + 0.7)
        for word, size in line:
            x += (own := width([(word, size)]))
            marks.append(_text(x - own / 2, y, word, "middle", size, style.CONTENT))
    return _svg(marks)


def around(centre: Sequence[str], before: pd.DataFrame, after: pd.DataFrame) -> str:
    """A state's words between its neighbours, each of which has a `label` and a `share`."""
    middle, half, reach = _HEIGHT / 2, 44, 84
    marks = []
    for side, table in ((-1, before), (1, after)):
        inner, outer = _WIDTH / 2 + side * half, _WIDTH / 2 + side * reach
        for place, row in enumerate(table.itertuples()):
            y, bend = middle + 40 * (place - (len(table) - 1) / 2), (inner + outer) / 2
            path = f"M{inner} {middle}C{bend} {middle} {bend} {y} {outer} {y}"
            look = f'stroke-width="{1 + 16 * row.share:.1f}" opacity=".45" fill="none"'
            marks.append(f'<path d="{path}" stroke="{style.GREY}" {look}/>')
            colour = style.FUNCTION if row.function_share > 0.5 else style.CONTENT
            anchor = "end" if side < 0 else "start"
            marks.append(_text(outer + side * 5, y + 5, row.label[:12], anchor, 14, colour))
    high = 18 * len(centre) + 12
    box = f'x="{_WIDTH / 2 - half}" y="{middle - high / 2}" width="{2 * half}" height="{high}"'
    marks.append(f'<rect {box} rx="8" fill="{style.CONTENT}"/>')
    for place, word in enumerate(centre):
        y = middle - high / 2 + 19 + 18 * place
        marks.append(_text(_WIDTH / 2, y, word[:12], "middle", 13, "#fff"))
    return _svg(marks)
