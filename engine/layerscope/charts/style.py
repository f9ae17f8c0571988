"""One palette and one finish for every chart."""

import colorsys
import re
import threading
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

# Okabe and Ito's colours, then Tol's; all show on a light and on a dark page.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9",
    "#D55E00", "#999933", "#7755CC", "#AA4466", "#44AA99",
)  # fmt: skip
CONTENT, FUNCTION, MARKED, GREY = PALETTE[0], PALETTE[1], "#E0245E", "#999999"
# Ever darker, so that its order survives in grey; yet the last shows on a dark page.
_RAMP = ("#F0B83A", "#55BB88", "#3894D0", "#8038D8")
INK = alt.ExprRef("luminance(background) > 0.5 ? '#222' : '#eee'")
OTHER = "(other)"
EXPORT_WIDTH = 760
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_CONVERTING = threading.Lock()  # Altair has one data transformer and one theme for all threads
_COMPACT = {  # Streamlit's theme leaves wide gaps around the axes, at the cost of the plot
    "axis": {"labelPadding": 4, "titlePadding": 8},
    "axisX": {"labelPadding": 4},
    "legend": {"offset": 8, "padding": 0},
}


def finish(
    chart: Any, title: str, reading: str, height: Any, subtitle: str = "", *, canvas: bool = False
) -> Any:
    """`reading` is the one sentence on how to read it. Thousands of marks need a `canvas`.

    This changes the chart in place: each of Altair's own setters copies all its layers.
    """
    heading = {"text": title, "anchor": "start", "subtitleColor": "#808080"}
    chart.title = heading | {"subtitle": subtitle} if subtitle else heading
    chart.description, chart.height = reading, height
    chart.config, chart.padding = _COMPACT, {"top": 6, "bottom": 2, "right": 6}
    if canvas:
        chart.usermeta = {"embedOptions": {"renderer": "canvas"}}
    return chart


def sampled(shown: int, total: int, plural: str) -> str:
    noun = plural.removesuffix("s") if total == 1 else plural
    return f"{shown:,} of {total:,} {noun}" if shown < total else f"{total:,} {noun}"


def click(*fields: str) -> Any:
    """The selection that pages read."""
    return alt.selection_point("pick", fields=list(fields), toggle=False, clear=False, empty=False)


def grouped(values: pd.Series) -> tuple[pd.Series, Any]:
    """Colour the commonest values; the rest share grey."""
    kept = list(values.value_counts().index)[: len(PALETTE)]
    groups = values.where(values.isin(kept), OTHER)
    rest = [OTHER] if (groups == OTHER).any() else []
    return groups, alt.Scale(domain=kept + rest, range=[*PALETTE[: len(kept)], GREY])


def model_colour(model: str, models: Sequence[str]) -> str:
    return PALETTE[models.index(model) % len(PALETTE)]


def role_colour(number: int) -> str:
    """Roles are too many for the palette. By the golden angle, near numbers differ most in hue."""
    hue, light = (0.57 + 0.382 * number) % 1, (0.42, 0.56, 0.34)[number // 8 % 3]
    return f"#{bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, light, 0.66)).hex()}"


def ramp(count: int) -> list[str]:
    """Colours for things in order, from the first to the last."""
    stops = np.array([list(bytes.fromhex(stop[1:])) for stop in _RAMP])  # [stops, 3]
    places = np.linspace(0, len(stops) - 1, count)
    mixed = np.stack([np.interp(places, range(len(stops)), part) for part in stops.T], axis=1)
    return [f"#{bytes(colour).hex()}" for colour in mixed.round().astype(np.uint8)]


def legend(columns: int = 5) -> Any:
    return alt.Legend(orient="bottom", columns=columns, labelLimit=330, symbolOpacity=1)


def printable(text: str) -> str:
    """With a symbol for each control character, on which the renderer would abort the process."""
    return _UNPRINTABLE.sub(lambda c: chr(0x2400 + ord(c[0])) if c[0] < " " else "\ufffd", text)


def axis_title(text: str) -> str:
    """Vega-Lite pastes a title into an expression, where a backslash would start an escape."""
    return printable(text).replace("\\", "\N{SET MINUS}")


def specification(chart: Any) -> dict[str, Any]:
    """Vega-Lite with its data inside, a fixed width and `printable` text, for a file."""

    def mended(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: mended(value) for key, value in part.items()}
        if isinstance(part, list):
            return list(map(mended, part))
        return printable(part) if isinstance(part, str) else part

    is_free = getattr(chart, "width", None) is alt.Undefined
    with _CONVERTING, alt.data_transformers.enable("default", max_rows=None):
        return dict(mended((chart.properties(width=EXPORT_WIDTH) if is_free else chart).to_dict()))


def with_tables(chart: Any) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """Vega-Lite for a page, and the tables that it names. Validating it would take longer than
    all the rest, so that is left to the tests."""
    tables: dict[str, pd.DataFrame] = {}

    def named(data: Any) -> Any:
        if not isinstance(data, pd.DataFrame):
            return data
        name = next((n for n, each in tables.items() if each is data), f"table_{len(tables)}")
        tables[name] = data
        return {"name": name}

    with _CONVERTING, alt.theme.enable("none"):
        alt.data_transformers.register("named", named)
        with alt.data_transformers.enable("named"):
            return chart.to_dict(validate=False), tables
