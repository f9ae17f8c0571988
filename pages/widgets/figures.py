"""Charts with their caption and downloads, and tables whose rows can be clicked."""

import io
import pickle
import re
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st
from altair.utils import schemapi

from layerscope.results.library import all_runs
from layerscope.results.look import with_tables
from layerscope.results.run import Run, Stored
from layerscope.results.share import captions, pictures
from layerscope.results.share.export import safe_csv, verbatim_csv
from layerscope.results.view import View
from pages.widgets import literal, view

Row = dict[str, Any]
Click = Callable[[Row], None]
Tables = dict[str, pd.DataFrame | pa.Table]

_RUN_CHOICES = ("runs", "grounded", "run", "other", "states", "beside")

schemapi.disable_debug_mode()  # or a chart is validated at every step of its making


def plot(draw: Callable[[], Any], tables: Tables | None = None, **look: Any) -> str:
    """Shows the chart that `draw` makes, with further `tables` that it names. Returns its caption.

    Altair takes up to half a second to make one, so it is made once for each function and data.
    """
    spec, own = _converted(_digest(draw), draw)
    st.vega_lite_chart(spec=spec | {"datasets": own | (tables or {})}, width="stretch", **look)
    return str(spec["description"])


def _digest(draw: Callable[[], Any]) -> bytes:
    pickler = pickle.Pickler(content := io.BytesIO())
    pickler.fast = True  # or the bytes would also depend on which equal values are one object
    pickler.dump(draw)
    return sha256(content.getvalue()).digest()


@st.cache_resource(max_entries=100, show_spinner=False)
def _converted(digest: bytes, _draw: Callable[[], Any]) -> tuple[dict[str, Any], Tables]:
    spec, tables = with_tables(_draw())
    return spec, {name: pa.Table.from_pandas(table) for name, table in tables.items()}


def chart(
    shown: View,
    key: str,
    on_click: Click | None = None,
    *,
    runs: Sequence[Run] = (),
    verbatim: bool = False,
    printed: Callable[[], Any] | None = None,
    caption: Callable[[], str] | None = None,
    tables: Tables | None = None,
) -> None:
    """Its table is what the CSV download holds. `on_click` gets the clicked mark's fields.

    Files name `runs`, by default all that the page has chosen. `printed` draws their figure, if
    that is not the one on the page, and `caption` replaces the usual one.
    """
    state = f"chart:{key}:{view.arrivals()}"

    def clicked() -> None:
        picked = st.session_state[state]["selection"].get("pick")
        if picked and on_click:
            on_click(picked[0])

    look = {"key": state, "on_select": clicked, "selection_mode": "pick"} if on_click else {}
    reading = plot(shown.chart, tables, **{"key": f"chart:{key}"} | look)
    runs, choices = subject(runs)

    def picture(form: str) -> bytes:
        below = caption() if caption else captions.caption(runs, choices)
        return pictures.picture((printed or shown.chart)(), form, below)

    with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="small"):
        literal.small(reading)
        with st.container(horizontal=True, gap="small", width="content"):
            csv(shown.table, key, runs=runs, verbatim=verbatim)
            for form in pictures.FORMATS:
                _file(form.upper(), partial(picture, form), runs, f"{key}.{form}")


def csv(data: pd.DataFrame, key: str, *, runs: Sequence[Run] = (), verbatim: bool = False) -> None:
    """A table's download. `verbatim` adds one in which text such as -ing is left as it is."""
    runs, choices = subject(runs)
    whole = partial(captions.annotated, data, runs, choices)
    _file("CSV", lambda: safe_csv(whole()), runs, f"{key}.csv")
    if verbatim:
        why = "Text exactly as it is, for scripts. A spreadsheet may read it as formulas."
        name = f"{key}-verbatim.csv"
        _file("Verbatim CSV", lambda: verbatim_csv(whole()), runs, name, help=why)


def subject(runs: Sequence[Run] = ()) -> tuple[Sequence[Run], dict[str, str]]:
    """The runs that the page has chosen so far, unless some are given, and its other choices."""
    choices = {n: value for n, value in view.used().items() if n not in ("zoom", "lasso")}
    ids = [run for name in _RUN_CHOICES for run in choices.pop(name, "").split(",") if run]
    known = {run.id: run for run in all_runs()[0]}
    return runs or [known[key] for key in dict.fromkeys(ids) if key in known], choices


def _file(
    label: str, make: Callable[[], bytes], runs: Sequence[Run], name: str, **look: Any
) -> None:
    download(label, make, file_name(runs, name), type="tertiary", **look)


def file_name(entries: Sequence[Stored], ending: str) -> str:
    """After the first two runs, in characters that any file system takes."""
    words = re.findall(r"\w+", " ".join(each.name[:40] for each in entries[:2]))
    stem = "-".join(words).encode()[:160].decode(errors="ignore") or "run"
    return stem + ending if ending.startswith(".") else f"{stem}-{ending}"


def download(label: str, make: Callable[[], bytes], file: str, **look: Any) -> None:
    """The file is made only when the button is clicked."""
    look.setdefault("key", f"download:{file}")
    st.download_button(label, make, file, on_click="ignore", **look)


def leading_to(page: str, choices: Callable[[Row], Row]) -> Click:
    """A click that opens another page. Callbacks cannot switch pages, so the next run does."""

    def handle(row: Row) -> None:
        view.put(**choices(row))
        st.session_state["destination"] = page

    return handle


def _column(name: str, kind: str) -> Any:
    title, meaning = name.replace("_", " "), literal.meaning(name)
    if kind == "f":
        return st.column_config.NumberColumn(title, help=meaning, format="%.3f")
    return st.column_config.Column(title, help=meaning)


def table(
    rows: pd.DataFrame,
    key: str,
    on_click: Click | None = None,
    *,
    hidden: tuple[str, ...] = (),
    height: int = 330,
    empty: str = "None.",
) -> None:
    if rows.empty:
        st.caption(empty)
        return
    columns: dict[str, Any] = {name: _column(name, rows[name].dtype.kind) for name in rows}
    for name, images in rows.filter(regex="^thumbnail").items():
        if images.dropna().str.startswith("data:image/").all():  # never a user's URLs
            columns[str(name)] = st.column_config.ImageColumn("image", width=50)
    look: dict[str, Any] = {"hide_index": True, "column_config": columns | dict.fromkeys(hidden)}
    look["height"] = min(height, 38 + 35 * len(rows))

    # New rows make a new table, or a click on the cell that is still selected would be lost.
    key = f"{key}:{view.arrivals()}:{hash(rows.head(20).to_csv())}" if on_click else key

    def clicked() -> None:
        cells = st.session_state[f"table:{key}"]["selection"]["cells"]
        if cells and on_click and cells[0][0] < len(rows):
            on_click(rows.iloc[[cells[0][0]]].to_dict("records")[0])

    if on_click:
        look |= {"on_select": clicked, "selection_mode": "single-cell"}
    st.dataframe(rows, key=f"table:{key}", **look)
