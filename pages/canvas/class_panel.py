"""A profile's groups and classes: what they are, when they form, and who does not fit."""

import numpy as np
import pandas as pd
import streamlit as st

from layerscope.results.profile import classes, groups, islands, items, neighbours
from layerscope.results.profile.run import ProfileRun
from pages.canvas import lasso
from pages.canvas.mount import reveal
from pages.widgets import bar, figures, item_panel, literal, view

_MOST_LISTED = 200


def _light(members: pd.Series | np.ndarray, **choices: object) -> None:
    lasso.keep(np.asarray(members, bool))
    view.put(item=None, find=None, only=None, **choices)
    reveal()


def group_list(run: ProfileRun, layer: int) -> None:
    table = groups.shown(run, layer)
    if len(table):
        numbers = islands.group_numbers(run, layer)
        literal.small("The groups, largest first. Click one to see its members.")
        figures.table(
            table,
            "groups",
            lambda row: _light(numbers == row["group"]),
            hidden=("group",),
            height=460,
        )
        figures.csv(run.groups(layer), "groups")


def forming(run: ProfileRun, layer: int, label: str | None, *, of_groups: bool) -> None:
    """The heat map of the layer's groups or the label's classes, and the most confused of them."""
    if of_groups:
        names, nouns = groups.titles(run, layer), f"groups of layer {layer}"
        table = classes.groups_forming(run, layer)
    elif label:
        with bar.options():
            k = view.select("Neighbours (k)", "k", classes.class_ks(run), run.record.options.k)
        names, nouns = run.table("labels")[label], f"classes of {label} at k = {k}"
        table = classes.forming(run, label, k)
    if not (of_groups or label) or table.empty:
        return
    left, right = st.columns([2, 1], gap="medium")
    with left:
        figures.chart(
            classes.forming_view(table, nouns),
            "forming",
            lambda cell: _light(names == cell["class"], layer=cell["layer"]),
        )
    with right:
        literal.title(f"Most confused at layer {layer}")
        figures.table(
            classes.confused(run, layer, names).head(_MOST_LISTED),
            "confused",
            lambda pair: _light(names.isin([pair["class"], pair["other"]])),
            height=460,
        )
        literal.small("Mixed is the share of a pair's neighbours that lie in the other of the two.")


def suspects(run: ProfileRun, label: str, item: int | None) -> None:
    """Beside them stand the neighbours of the chosen one, or else of the first."""
    found = classes.suspects(run, label)
    st.subheader("Suspects", anchor=False)
    literal.small(found.attrs["notes"][0])
    if found.empty:
        return
    first = found.head(_MOST_LISTED)
    table = items.shown(run, first.index.tolist(), label)
    after = table.columns.get_loc("label") + 1
    table.insert(after, "doubt", first["doubt"].array)
    table.insert(after, "looks_like", first["looks_like"].array)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        figures.table(table, "suspects", item_panel.follow, hidden=("row",), height=425)
        with st.container(horizontal=True):
            figures.csv(found.join(items.table(run).drop(columns="id")), "suspects", verbatim=True)
    with right:
        row = item if item is not None and item in found.index else int(found.index[0])
        layer = classes.best_layer(run, label)
        literal.small(f"At layer {layer}, the neighbours of {items.brief(run, row)}")
        figures.table(
            neighbours.table(run, row, layer, label), "around", hidden=("row",), height=390
        )
