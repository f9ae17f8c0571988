"""Finding an item of a profile, and following its neighbours."""

import numpy as np
import streamlit as st

from layerscope.errors import counted
from layerscope.results.profile import atlas, items, neighbours
from layerscope.results.profile.run import ProfileRun
from pages.widgets import figures, literal, view

_MOST_MATCHES, _MOST_SELECTED = 50, 200
_EXCERPT = 400


def follow(row: figures.Row) -> None:
    view.put(item=row["row"], find="")


def search(run: ProfileRun, label: str | None) -> list[int] | None:
    """The rows that are found, if anything is sought on the map."""
    if wanted := view.use("find", (view.get("find") or "").strip()):
        rows = items.find(run, wanted, label)
        found = items.shown(run, rows[:_MOST_MATCHES], label)
        figures.table(
            found, "matches", follow, hidden=("row",), height=210, empty="No item matches."
        )
        if rows:
            st.caption(f"{len(found)} of {len(rows):,} matches. Click one to follow it.")
        return rows
    return None


def selection(run: ProfileRun, label: str | None, held: np.ndarray, *, is_brief: bool) -> None:
    """The items that are `held` [items], and unless it is brief, their classes and words."""
    rows = np.flatnonzero(held)
    literal.title(f"{counted(len(rows), items.noun(run))} selected")
    first = items.shown(run, rows[:_MOST_SELECTED].tolist(), label)
    figures.table(first, "lassoed", follow, hidden=("row",), height=215)
    with st.container(horizontal=True):
        figures.csv(items.with_columns(run).iloc[rows], "selection", verbatim=True)
    if is_brief:
        return
    if label and len(rows):
        figures.table(atlas.labels_among(run, rows, label), "labels", height=180)
    if len(words := atlas.words_among(run, rows)):
        figures.table(words, "words", height=180)


def at_layer(run: ProfileRun, label: str | None, item: int, layer: int) -> bool:
    """Returns whether the user hides the neighbours that --exclude-same leaves out."""
    own = items.shown(run, [item], label).iloc[0]
    name = items.noun(run) if items.are_words(run) and "item" in own else "id"
    literal.title(" · ".join(own[part] for part in (name, "label") if part in own))
    if own.get("description"):
        literal.small(own["description"])
    if "thumbnail" in own:
        st.image(own["thumbnail"])
    elif name != "id":
        literal.highlighted(items.in_context(run, [item]))
    elif "item" in own:
        literal.small(own["item"][:_EXCERPT] + ("…" if own["item"][_EXCERPT:] else ""))
    else:
        st.caption("This copy of the run holds ids and labels, but not the items themselves.")
    if not items.is_query(run)[item]:
        literal.message(
            f"Only the {items.is_query(run).sum():,} items drawn by --queries have neighbours, and "
            "this is not one of them. Find an item offers those that are."
        )
        return False
    has_kin = neighbours.kin(run, item) is not None
    hide = has_kin and view.toggle("Hide those left out of the overlap", "hide")
    near = neighbours.table(run, item, layer, label, hide_kin=hide)
    st.caption(f"Its neighbours at layer {layer}, nearest first. Click one to follow it.")
    figures.table(near, "neighbours", follow, hidden=("row",), height=390)
    if excluded := run.record.options.exclude_same:
        literal.small(
            f"These are {'what remains of ' if hide else ''}its {neighbours.most(run)} nearest "
            f"items. The overlap with labels leaves out those of the same '{excluded}', and "
            "looks further instead."
        )
    if name != "id":
        with st.expander(
            f"Its neighbours in their {run.record.nouns.sentence}s", icon=":material/info:"
        ):
            literal.highlighted(items.in_context(run, near["row"].tolist()))
    elif "item" in own:
        texts = [f"{own['id']}: {own['item']}", *(near["id"] + ": " + near["item"])]
        literal.notes(texts, "Whole text of the item and its neighbours")
    return hide


def through_depth(run: ProfileRun, label: str | None, item: int, hide_kin: bool) -> None:
    if not items.is_query(run)[item]:
        return
    st.subheader("Its nearest neighbour through depth", anchor=False)
    table = neighbours.through_depth(run, item, label, hide_kin=hide_kin)
    figures.table(
        table, "depth", lambda row: view.put(layer=row["layer"]), hidden=("row",), height=500
    )
    st.caption("Click a row to go to that layer.")
