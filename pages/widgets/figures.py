"""Charts with their caption and downloads, and tables whose rows can be clicked."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from altair.utils import schemapi

from layerscope import glossary
from layerscope.charts import style
from layerscope.results.export import safe_csv
from pages.widgets import view

Row = dict[str, Any]

schemapi.disable_debug_mode()  # a chart is then validated once, not at every step of its making


def chart(
    figure: Any, data: pd.DataFrame, key: str, on_click: Callable[[Row], None] | None = None
) -> None:
    """`data` is what the CSV download holds. `on_click` gets the clicked mark's fields."""

    def clicked() -> None:
        picked = st.session_state[f"chart:{key}"]["selection"].get("pick")
        if picked and on_click:
            on_click(picked[0])

    if on_click:
        st.altair_chart(
            figure, width="stretch", key=f"chart:{key}", on_select=clicked, selection_mode="pick"
        )
    else:
        st.altair_chart(figure, width="stretch", key=f"chart:{key}")
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.caption(figure.description, width="stretch")
        makers = {"csv": partial(safe_csv, data)}
        makers |= {form: partial(style.picture, figure, form) for form in ("svg", "png")}
        for form, make in makers.items():
            download(form.upper(), make, f"{key}.{form}", type="tertiary")


def download(label: str, make: Callable[[], bytes], file: str, **look: Any) -> None:
    """The file is made only when the button is clicked."""
    st.download_button(label, make, file, key=f"download:{file}", on_click="ignore", **look)


def leading_to(page: str, choices: Callable[[Row], Row]) -> Callable[[Row], None]:
    """A click that opens another page. Callbacks cannot switch pages, so the next run does."""

    def handle(row: Row) -> None:
        view.put(**choices(row))
        st.session_state["destination"] = page

    return handle


def _column(name: str, kind: str) -> Any:
    title, meaning = name.replace("_", " "), glossary.meaning(name)
    if kind == "f":
        return st.column_config.NumberColumn(title, help=meaning, format="%.3f")
    return st.column_config.Column(title, help=meaning)


def table(
    rows: pd.DataFrame,
    key: str,
    on_click: Callable[[Row], None] | None = None,
    *,
    hidden: tuple[str, ...] = (),
    height: int = 330,
    empty: str = "None.",
) -> None:
    if rows.empty:
        st.caption(empty)
        return
    columns: dict[str, Any] = {name: _column(name, rows[name].dtype.kind) for name in rows}
    if "thumbnail" in rows and rows["thumbnail"].str.startswith("data:image/").all():
        columns["thumbnail"] = st.column_config.ImageColumn("image")  # never a user's URLs
    look: dict[str, Any] = {"hide_index": True, "column_config": columns | dict.fromkeys(hidden)}
    look["height"] = min(height, 38 + 35 * len(rows))

    # New rows make a new table, or a click on the cell that is still selected would be lost.
    key = f"{key}:{hash(rows.head(20).to_csv())}" if on_click else key

    def clicked() -> None:
        cells = st.session_state[f"table:{key}"]["selection"]["cells"]
        if cells and on_click and cells[0][0] < len(rows):
            on_click(rows.iloc[[cells[0][0]]].to_dict("records")[0])

    if on_click:
        look |= {"on_select": clicked, "selection_mode": "single-cell"}
    st.dataframe(rows, key=f"table:{key}", **look)
