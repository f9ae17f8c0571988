"""Finding an item of a profile, and following its neighbours."""

import pandas as pd
import streamlit as st

from layerscope.results.profile import ProfileRun
from pages.widgets import figures, literal, view

_MOST_MATCHES = 50


def _follow(row: figures.Row) -> None:
    view.put(item=row["row"], find="")


def _rows(run: ProfileRun, items: pd.DataFrame, rows: list[int]) -> pd.DataFrame:
    table = items.iloc[rows].assign(row=rows)
    if images := run.thumbnails(rows):
        table.insert(0, "thumbnail", images)
        return table.drop(columns="item")
    return table


def search(run: ProfileRun, items: pd.DataFrame) -> None:
    if wanted := view.text("Find an item", "find", "Id, label or content"):
        rows = run.find(wanted, items)
        figures.table(
            _rows(run, items, rows[:_MOST_MATCHES]),
            "matches",
            _follow,
            hidden=("row",),
            height=210,
            empty="No item matches.",
        )
        if rows:
            st.caption(
                f"{min(len(rows), _MOST_MATCHES)} of {len(rows):,} matches. Click one to follow it."
            )


def neighbours(run: ProfileRun, items: pd.DataFrame, item: int | None, layer: int) -> None:
    if item is None:
        st.caption("Click a dot, or find an item, to see its neighbours at every depth.")
        return
    own = items.iloc[item]
    literal.title(" · ".join(str(own[part]) for part in ("id", "label") if pd.notna(own.get(part))))
    if images := run.thumbnails([item]):
        st.image(images[0])
    else:
        literal.small(
            own["item"][:400] if "item" in own else str(run.lacking("the items themselves"))
        )
    near = [int(row) for row in run.neighbours(layer)[item] if row >= 0]
    st.caption(f"Its neighbours at layer {layer}, nearest first. Click one to follow it.")
    figures.table(_rows(run, items, near), "neighbours", _follow, hidden=("row",), height=390)


def through_depth(run: ProfileRun, items: pd.DataFrame, item: int) -> None:
    st.subheader("Its nearest neighbour through depth", anchor=False)
    path = run.neighbourhoods(item, items.get("label"))
    nearest = _rows(run, items, path.pop("nearest").tolist()).reset_index(drop=True)
    table = pd.concat([path, nearest], axis=1)
    figures.table(
        table, "depth", lambda row: view.put(layer=row["layer"]), hidden=("row",), height=500
    )
    st.caption("Click a row to go to that layer.")
