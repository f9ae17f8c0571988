"""Curves as a figure for a paper: panels of a stated width, small type and one legend."""

import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

import altair as alt
import vl_convert

from layerscope.charts import style
from layerscope.charts.curves.lines import Curves, joined
from layerscope.errors import InputError

COLUMN = 3.3  # inches, as in most two-column journals
_WIDTHS = (1.5, 20)  # inches
_POINTS = 72  # to an inch
_NARROWEST, _AXIS, _GAP = 150, 32, 14  # a panel, the room for its axis, and that between two
_TYPE = 7  # points
_LABELS = {"labelFontSize": _TYPE, "titleFontSize": _TYPE + 1, "titleFontWeight": 400}
_CONFIG = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "axis": _LABELS | {"gridColor": "#e6e6e6", "gridWidth": 0.5, "tickSize": 3, "tickCount": 5},
    "legend": _LABELS | {"offset": 6, "padding": 0, "columnPadding": 8, "rowPadding": 1},
    "line": {"strokeWidth": 1.1},
    "text": {"fontSize": _TYPE - 1},
    "view": {"stroke": None},
}


def check_width(inches: float) -> None:
    if not _WIDTHS[0] <= inches <= _WIDTHS[1]:
        raise InputError(f"--width is {inches}. Use {_WIDTHS[0]} to {_WIDTHS[1]} inches.")


def figure(
    panels: Sequence[Curves], inches: float = COLUMN, *, heat: bool = False, spare: float = 0
) -> Any:
    """Panels stand side by side as far as they fit. `spare` points widen their plots."""
    width = inches * _POINTS
    across = max(1, min(len(panels), int(width // _NARROWEST)))
    plot = (width + spare - _GAP * (across - 1)) / across - _AXIS
    extras = {name: shape for panel in panels for name, shape in panel.extras().items()}
    names = [*panels[0].colours, *extras]
    entry = 18 + 0.52 * _TYPE * max(map(len, names))
    legend = {"orient": "bottom", "symbolOpacity": 1, "symbolSize": 30, "labelLimit": width - 50}
    legend["columns"] = max(1, int((width - _AXIS) // entry))
    charts = []
    for place, (letter, panel) in enumerate(zip(letters(len(panels)), panels, strict=True)):
        own = legend if place == (len(panels) - 1) // across * across else None  # bottom left
        if heat:
            chart, tall = panel.cells(letter + panel.axis), min(plot, 11 * len(panel.colours))
        else:
            marks = panel.marks(extras, own, 16) + ([_letter(letter)] if letter else [])
            chart, tall = joined(marks), min(0.62 * plot, 170)
        chart.width, chart.height = plot, tall
        charts.append(chart)
    # Spaced by their plots alone, or the legend would widen the column that it stands under.
    room = {"bounds": "flush", "spacing": {"row": 42, "column": _AXIS + _GAP}}
    whole = alt.concat(*charts, columns=across, **({"spacing": _GAP} if heat else room))
    whole = whole.resolve_scale(color="independent", shape="independent")
    whole.config, whole.padding, whole.usermeta = _CONFIG, 1, {"width": width}
    return whole


def alone(chart: Any, inches: float) -> Any:
    """Any single chart, in the type and at the width of a paper's figure."""
    check_width(inches)
    chart.width, chart.height = inches * _POINTS - 2, min(0.75 * inches * _POINTS, 220)
    chart.config, chart.padding, chart.usermeta = _CONFIG, 1, {"width": inches * _POINTS}
    return chart.properties(autosize="fit")


def letters(panels: int) -> list[str]:
    """A single panel needs none."""
    return [f"({ascii_lowercase[n % 26]}) " for n in range(panels)] if panels > 1 else [""]


def _letter(text: str) -> Any:
    """A mark, since a title's height would follow that of the axis' highest label."""
    look = {"align": "left", "fontSize": _TYPE + 1, "fontWeight": 700}
    return alt.Chart(alt.InlineData([{}])).mark_text(text=text.strip(), x=0, y=-8, **look)


def fitted(panels: Sequence[Curves], inches: float = COLUMN, *, heat: bool = False) -> Any:
    """As `figure`, and exactly so wide: how much room the labels take is known only once drawn."""
    drawn = vl_convert.vegalite_to_svg(style.specification(figure(panels, inches, heat=heat)))
    width = float(re.findall(r'<svg [^>]*?width="([\d.]+)"', drawn)[0])
    return figure(panels, inches, heat=heat, spare=int(inches * _POINTS) - width)
