"""Finding an item of a profile, and following its neighbours."""

import streamlit as st

from layerscope.results.profile.run import ProfileRun
from pages.widgets import figures, literal, view

_MOST_MATCHES = 50
_EXCERPT = 400


def follow(row: figures.Row) -> None:
    view.put(item=row["row"], find="")


def search(run: ProfileRun, label: str | None) -> None:
    hint = f"A {run.noun}, a tag or an id" if run.of_words else "Id, label or content"
    if wanted := view.text("Find an item", "find", hint):
        rows = run.find(wanted, run.items(label))
        found = run.rows(rows[:_MOST_MATCHES], label)
        figures.table(
            found, "matches", follow, hidden=("row",), height=210, empty="No item matches."
        )
        if rows:
            st.caption(f"{len(found)} of {len(rows):,} matches. Click one to follow it.")


def neighbours(run: ProfileRun, label: str | None, item: int, layer: int) -> bool:
    """Returns whether the user hides the neighbours that --exclude-same leaves out."""
    own = run.rows([item], label).iloc[0]
    name = run.noun if run.of_words and run.noun in own else "id"
    literal.title(" · ".join(own[part] for part in (name, "label") if part in own))
    if "thumbnail" in own:
        st.image(own["thumbnail"])
    elif name != "id":
        literal.highlighted(run.in_context([item]))
    elif "item" in own:
        literal.small(own["item"][:_EXCERPT] + "…" * (len(own["item"]) > _EXCERPT))
    else:
        st.caption("This copy of the run holds ids and labels, but not the items themselves.")
    if not run.is_query()[item]:
        literal.message(
            f"Only the {run.queried:,} items drawn by --queries have neighbours, and this is not "
            "one of them. Find an item offers those that are."
        )
        return False
    hide = run.kin(item) is not None and view.toggle("Hide those left out of the overlap", "hide")
    near = run.neighbour_table(item, layer, label, hide_kin=hide)
    st.caption(f"Its neighbours at layer {layer}, nearest first. Click one to follow it.")
    figures.table(near, "neighbours", follow, hidden=("row",), height=390)
    if run.excluded:
        literal.small(
            f"These are {'what remains of ' * hide}its {run.stored_neighbours} nearest "
            f"items. The overlap with labels leaves out those of the same '{run.excluded}', and "
            "looks further instead."
        )
    if name != "id":
        with st.expander("Its neighbours in their sentences", icon=":material/info:"):
            literal.highlighted(run.in_context(near["row"].tolist()))
    elif "item" in own:
        texts = [f"{own['id']}: {own['item']}", *(near["id"] + ": " + near["item"])]
        literal.notes(texts, "Whole text of the item and its neighbours")
    return hide


def through_depth(run: ProfileRun, label: str | None, item: int, hide_kin: bool) -> None:
    if not run.is_query()[item]:
        return
    st.subheader("Its nearest neighbour through depth", anchor=False)
    table = run.neighbourhoods(item, label, hide_kin=hide_kin)
    figures.table(
        table, "depth", lambda row: view.put(layer=row["layer"]), hidden=("row",), height=500
    )
    st.caption("Click a row to go to that layer.")
