"""One layer of a profile: its map, an item's neighbours through depth, and the ID's evidence."""

import numpy as np
import streamlit as st

from layerscope.errors import InputError, counted
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import LayerMap
from layerscope.results.profile import curves, items, neighbours, stored
from layerscope.results.profile.atlas import MAP_NAMES, ItemAtlas, atlas_of
from layerscope.results.profile.run import ProfileRun
from pages.canvas import items as canvas
from pages.canvas import lasso, plane
from pages.widgets import bar, figures, item_panel, literal, shell, vectors, view


def _offer_maps(run: ProfileRun, atlas: ItemAtlas, method: str, layer: int) -> None:
    name = MAP_NAMES[method]
    missing = [
        n for n in stored.spread_layers(run) if atlas.methods[stored.place(run, n)] != method
    ]
    if not missing:
        return
    with shell.guarded(), st.container(horizontal=not run.in_gallery):
        if layer in missing:
            job = Job(f"{name} of layer {layer}: {run.name}", LayerMap(run.id, layer, method))
            vectors.offer(job, f"the {name} map", [run])
        if missing != [layer] and not run.in_gallery:
            job = Job(f"{name} of all layers: {run.name}", LayerMap(run.id, "all", method))
            vectors.offer(job, f"{name} for all layers", [run])
    st.caption(f"Layers without a {name} map: {len(missing)}. They show PCA meanwhile.")


def _lassoed(atlas: ItemAtlas, label: str | None, rows: np.ndarray, *, is_brief: bool) -> None:
    literal.title(f"{counted(len(rows), items.noun(atlas.run))} selected")
    first = items.shown(atlas.run, rows[:200].tolist(), label)
    figures.table(first, "lassoed", item_panel.follow, hidden=("row",), height=215)
    with st.container(horizontal=True):
        figures.csv(atlas.held(rows), "selection", verbatim=True)
    if is_brief:
        return
    if label and len(rows):
        figures.table(atlas.labels(rows, label), "labels", height=180)
    if len(words := atlas.words(rows)):
        figures.table(words, "words", height=180)


def _evidence(run: ProfileRun, layer: int) -> None:
    literal.small(curves.evidence(run, layer))
    charts = curves.evidence_charts(run, layer)
    for column, (name, (chart, table)) in zip(st.columns(2), charts.items(), strict=True):
        with column:
            figures.chart(chart, table, name)


def _near_copies(run: ProfileRun, layer: int) -> None:
    pairs = neighbours.near_copies(run, layer)
    if run.curves_at()["lowered"][stored.place(run, layer)]:
        literal.message("Near-copies pull this layer's ID down; the notes below say how far.")
    elif pairs.empty or not view.toggle("Show examples of near-copies", "pairs"):
        return
    none = "This run holds no example pairs. Compute it again to get them."
    figures.table(pairs, "pairs", item_panel.follow, hidden=("row",), empty=none)


def _per_class(run: ProfileRun, layer: int, label: str | None) -> None:
    if label is None:
        raise InputError("This run has no labels. Give it a label column with --label.")
    table = curves.class_overlap(run, layer, label)
    own = run.record.options.k
    k = view.select("Neighbours (k)", "k", sorted(table["k"].unique().tolist()) or [own], own)
    rows = table[table["k"] == k].drop(columns="k")
    figures.table(rows, "classes", lambda row: view.put(classes=[row["class"]]))
    st.caption(
        "The share of each class's neighbours that are of that class. Click one to colour it."
    )


with shell.page("Layer explorer"):
    run, layer = bar.profile(slider=False)
    with bar.options():
        method = view.segments("Map", "map", MAP_NAMES)
        labels, properties = curves.labels(run), curves.properties(run)
        label = view.select("Label", "label", labels, run.record.label) if labels else None
        shades = {"": "None"} | {name: name for name in properties}
        classes, shade = [], view.select("Property", "shade", shades) if properties else None
        if label and not shade:
            hint, known_classes = "All classes, or the largest", items.classes(run, label)
            classes = view.several(
                "Colour", "classes", known_classes, placeholder=hint, max_selections=10
            )
    atlas = atlas_of(run, method)
    item, hide = view.number("item", range(run.record.data.items)), False
    left, right = plane.columns()
    with right:
        item_panel.search(run, label)
        if (held := lasso.held(run.record.data.items)) is not None:
            _lassoed(atlas, label, np.flatnonzero(held), is_brief=item is not None)
    with left, shell.guarded():
        with st.container():
            _offer_maps(run, atlas, method, layer)
        with plane.placeholder():
            canvas.show(atlas, layer, label, classes, shade, item, held)
        if layer not in stored.spread_layers(run):
            literal.message("All items coincide at this layer. Choose another for its map.")
    with right:
        if item is not None:
            hide = item_panel.at_layer(run, label, item, layer)
        elif held is None:
            st.caption("Click a dot, or find an item, to see its neighbours at every depth.")
    if item is not None:
        item_panel.through_depth(run, label, item, hide)
    st.subheader("Can this ID be trusted?", anchor=False)
    with shell.guarded():
        _evidence(run, layer)
        _near_copies(run, layer)
    literal.notes(run.notes, expanded=True)
    st.subheader("Overlap by class", anchor=False)
    _per_class(run, layer, label)
