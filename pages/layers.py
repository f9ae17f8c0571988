"""One layer of a profile: its map, an item's neighbours through depth, and the ID's evidence."""

import streamlit as st

from layerscope.charts import layers
from layerscope.errors import InputError
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import LayerMap
from layerscope.results.profile import ProfileRun
from pages.widgets import figures, item_panel, literal, pickers, shell, vectors, view


def _map(
    run: ProfileRun,
    layer: int,
    method: str,
    label: str | None,
    item: int | None,
    classes: list[str],
) -> None:
    if layer not in run.spread_layers():
        raise InputError(
            "All items coincide at this layer, so it has no map. Choose another layer."
        )
    places = run.map(layer, method)
    if places is None:
        name = layers.MAP_NAMES[method]
        job = Job(f"{name} of layer {layer}: {run.name}", LayerMap(run.id, layer, method))
        with shell.guarded():
            vectors.offer(job, f"the {name} map", [run])
        st.caption("This map is computed once, in the background. PCA is shown meanwhile.")
        method, places = "pca", run.pca(layer)
    points = run.items(label).assign(row=range(run.size), x=places[:, 0], y=places[:, 1])
    followed = [] if item is None else [item, *run.nearest(item, layer)]
    variance = run.rows_of("layers", layer)["map_variance"].iloc[0]
    note = f"the two axes hold {variance:.0%} of the variance" if method == "pca" else ""
    chart = layers.item_map(points, method, layer, followed, classes, note)
    figures.chart(chart, points, "map", item_panel.follow)


def _evidence(run: ProfileRun, layer: int) -> None:
    literal.small(run.evidence(layer))
    row = run.rows_of("layers", layer).iloc[0]
    left, right = st.columns(2)
    scales, fit = run.rows_of("scales", layer), run.rows_of("fit", layer)
    with left:
        figures.chart(layers.scales(scales, int(row["points"])), scales, "scales")
    with right:
        figures.chart(layers.fit(fit, row["id_full"]), fit, "fit")


def _near_copies(run: ProfileRun, layer: int) -> None:
    pairs = run.near_pairs(layer)
    if run.curves_at()["lowered"][run.place(layer)]:
        literal.message("Near-copies pull this layer's ID down; the notes below say how far.")
    elif pairs.empty or not view.toggle("Show examples of near-copies", "pairs"):
        return
    none = "This run holds no example pairs. Repeat its command with --dedupe to get them."
    figures.table(pairs, "pairs", item_panel.follow, hidden=("row",), empty=none)


def _per_class(run: ProfileRun, layer: int, label: str | None) -> None:
    if label is None:
        raise InputError("This run has no labels. Give it a label column with --label.")
    table = run.class_overlap(layer, label)
    k = view.select("Neighbours (k)", "k", sorted(table["k"].unique().tolist()) or [run.k], run.k)
    rows = table[table["k"] == k].drop(columns="k")
    figures.table(rows, "classes", lambda row: view.put(classes=[row["class"]]))
    st.caption(
        "The share of each class's neighbours that are of that class. Click one to colour it."
    )


with shell.page("Layer explorer"):
    left, right = st.columns([3, 2])
    with left:
        runs, first = pickers.profiles()
        run = pickers.one(runs, "run", default=first)
    with right:
        best = run.suggestion()
        layer = view.slider("Layer", "layer", run.layers, best.layer if best else run.last_layer)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = view.segments("Map", "map", layers.MAP_NAMES)
        label = view.select("Label", "label", run.labels, run.label) if run.labels else None
        classes = []
        if label:
            look = {"placeholder": "All classes, or the largest", "max_selections": 10}
            classes = view.several("Colour", "classes", run.classes(label), **look)
    literal.terms("PCA", "t-SNE", "UMAP", "overlap")
    item, hide = view.number("item", range(run.size)), False
    left, right = st.columns([3, 2])
    with left, shell.guarded():
        _map(run, layer, method, label, item, classes)
    with right:
        item_panel.search(run, label)
        if item is None:
            st.caption("Click a dot, or find an item, to see its neighbours at every depth.")
        else:
            hide = item_panel.neighbours(run, label, item, layer)
    if item is not None:
        item_panel.through_depth(run, label, item, hide)
    st.subheader("Can this ID be trusted?", anchor=False)
    literal.terms("ID", "TwoNN", "Gride", "drift", "near-copy")
    with shell.guarded():
        _evidence(run, layer)
        _near_copies(run, layer)
    literal.notes(run.notes, expanded=True)
    st.subheader("Overlap by class", anchor=False)
    _per_class(run, layer, label)
