"""One layer of a profile: its map and groups, what forms when, suspects, and the ID's evidence."""

import streamlit as st

from layerscope.jobs.queue import Job
from layerscope.jobs.requests import LayerMap
from layerscope.results.profile import (
    atlas,
    colouring,
    curves,
    groups,
    islands,
    items,
    neighbours,
    stored,
)
from layerscope.results.profile.run import ProfileRun
from pages.canvas import class_panel, lasso, plane
from pages.canvas import items as canvas
from pages.widgets import bar, figures, item_panel, literal, shell, vectors, view
from pages.widgets.wording import reworded


def _colours(run: ProfileRun, layer: int, label: str | None) -> tuple[colouring.Colouring, bool]:
    """Also whether the page follows the groups, as it does where there is no label."""
    shades = {name: name for name in curves.properties(run)}
    is_grouped = islands.is_ready(run) and (not label or view.toggle("Colour by group", "grouped"))
    if shades and (shade := view.select("Property", "shade", {"": "None"} | shades)):
        return colouring.by_property(run, shade), is_grouped
    if is_grouped or not label:
        return colouring.by_group(run, layer) if is_grouped else colouring.plain(run), is_grouped
    known, hint = items.classes(run, label), "All classes, or the largest"
    chosen = view.several("Colour", "classes", known, placeholder=hint, max_selections=10)
    return colouring.by_label(run, label, chosen), False


def _offer_tsne(run: ProfileRun, maps: atlas.ItemAtlas, layer: int) -> None:
    missing = [n for n in stored.spread_layers(run) if maps.methods[stored.place(run, n)] == "pca"]
    if not missing:
        return
    with shell.guarded(), st.container(horizontal=not run.in_gallery):
        if layer in missing:
            job = Job(f"t-SNE of layer {layer}: {run.name}", LayerMap(run.id, layer))
            vectors.offer(job, "the t-SNE map", [run])
        if missing != [layer] and not run.in_gallery:
            job = Job(f"t-SNE of all layers: {run.name}", LayerMap(run.id, "all"))
            vectors.offer(job, "t-SNE for all layers", [run])
    literal.small(f"Layers without a t-SNE map: {len(missing)}. They show PCA meanwhile.")


def _map(
    run: ProfileRun,
    layer: int,
    label: str | None,
    method: str,
    colours: colouring.Colouring,
    item: int | None,
) -> None:
    maps, is_spread = atlas.atlas_of(run, method), layer in stored.spread_layers(run)
    left, right = plane.columns()
    with right:
        vectors.ask_for_islands([run])
        if method == "tsne":
            _offer_tsne(run, maps, layer)
        found = item_panel.search(run, label)
        if (held := lasso.held(run.record.data.items)) is not None:
            item_panel.selection(run, label, held, is_brief=item is not None)
    with left, shell.guarded(), plane.placeholder():
        drawn = maps.methods[stored.place(run, layer)]
        kept = atlas.share_kept(run, layer, drawn) if is_spread else None
        canvas.show(maps, layer, colours, item, held, found=found, kept=kept, title=run.name)
    if item is not None:
        with right:
            hide = item_panel.at_layer(run, label, item, layer)
        item_panel.through_depth(run, label, item, hide)
    elif held is None:
        with right:
            if found is None and islands.is_ready(run):
                class_panel.group_list(run, layer)
            literal.small("Click a dot, or find an item, to see its neighbours at every depth.")


def _evidence(run: ProfileRun, layer: int) -> None:
    literal.small(curves.evidence(run, layer))
    views = curves.evidence_views(run, layer)
    for column, (name, shown) in zip(st.columns(2), views.items(), strict=True):
        with column:
            figures.chart(shown, name)


def _near_copies(run: ProfileRun, layer: int) -> None:
    pairs = neighbours.near_copies(run, layer)
    if run.curves_at()["lowered"][stored.place(run, layer)]:
        literal.message("Near-copies pull this layer's ID down; the notes below say how far.")
    elif pairs.empty or not view.toggle("Show examples of near-copies", "pairs"):
        return
    none = "This run holds no example pairs. Compute it again to get them."
    figures.table(pairs, "pairs", item_panel.follow, hidden=("row",), empty=none)


with shell.page("Layer explorer"):
    run, layer = bar.profile(slider=False)
    with bar.options():
        method, labels = view.segments("Map", "map", atlas.map_names(run)), curves.labels(run)
        label = view.select("Label", "label", labels, run.record.label) if labels else None
        colours, is_grouped = _colours(run, layer, label)
    literal.lead(groups.lead(run, layer, label))
    top, forming, suspects = st.container(), st.container(), st.container()

    def with_item() -> None:
        item = view.number("item", range(run.record.data.items))
        with shell.guarded():
            _map(run, layer, label, method, colours, item)
        if label:
            with suspects, shell.guarded():
                class_panel.suspects(run, label, item)

    with top:
        shell.part(with_item)
    with forming, shell.guarded():
        class_panel.forming(run, layer, label, of_groups=is_grouped)
    st.subheader("Can this ID be trusted?", anchor=False)
    with shell.guarded():
        _evidence(run, layer)
        _near_copies(run, layer)
    literal.notes([*map(reworded, run.notes)], expanded=True)
