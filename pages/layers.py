"""One layer of a profile: its map, an item's neighbours through depth, and the ID's evidence."""

import pandas as pd
import streamlit as st

from layerscope.charts import layers
from layerscope.errors import InputError
from layerscope.jobs.queue import Job
from layerscope.pipelines.running.reuse import require_writable
from layerscope.results.profile import ProfileRun
from pages.widgets import figures, item_panel, jobs, literal, pickers, shell, view


def _map(
    run: ProfileRun,
    layer: int,
    method: str,
    items: pd.DataFrame,
    item: int | None,
    classes: list[str],
) -> None:
    if layer not in run.spread_layers():
        raise InputError(
            "All items coincide at this layer, so it has no map. Choose another layer."
        )
    places = run.map(layer, method)
    if places is None:
        require_writable(run)
        run.require_vectors()
        name = layers.MAP_NAMES[method]
        job = Job(f"{name} of layer {layer}: {run.name}", "layer_map", [run.id, layer, method], {})
        st.caption("This map is computed once, in the background. PCA is shown meanwhile.")
        jobs.offer(job, f"Compute the {name} map")
        method, places = "pca", run.pca(layer)
    points = items.assign(row=range(len(items)), x=places[:, 0], y=places[:, 1])
    followed = [] if item is None else [item, *run.neighbours(layer)[item]]
    variance = run.rows_of("layers", layer)["map_variance"].iloc[0]
    note = f"the two axes hold {variance:.0%} of the variance" if method == "pca" else ""
    chart = layers.item_map(points, method, layer, followed, classes, note)
    figures.chart(chart, points, "map", lambda point: view.put(item=point["row"]))


def _evidence(run: ProfileRun, layer: int) -> None:
    row = run.rows_of("layers", layer).iloc[0]
    if pd.isna(row["id"]):
        raise InputError("This layer has no intrinsic dimension; the notes below say why.")
    literal.small(
        f"ID {row['id']:.2f} (mean over scales; drift ± {row['id_error']:.2f}) "
        f"from {row['points']:,} "
        f"points. Copies removed: {row['duplicates']:,}. Near-copies: {row['near_copies']:,}."
    )
    left, right = st.columns(2)
    scales, fit = run.rows_of("scales", layer), run.rows_of("fit", layer)
    with left:
        figures.chart(layers.scales(scales, int(row["points"])), scales, "scales")
    with right:
        figures.chart(layers.fit(fit, row["id_full"]), fit, "fit")


def _per_class(run: ProfileRun, layer: int, label: str | None) -> None:
    if label is None:
        raise InputError("This run has no labels. Give it a label column with --label.")
    table = run.rows_of("class_overlap", layer)
    table = table[table["label"] == label]
    k = view.select("Neighbours (k)", "k", sorted(table["k"].unique().tolist()) or [run.k], run.k)
    rows = table.loc[table["k"] == k, ["class", "overlap", "queries"]].sort_values(
        "queries", ascending=False
    )
    figures.table(rows, "classes", lambda row: view.put(classes=[row["class"]]))
    st.caption(
        "The share of each class's neighbours that are of that class. Click one to colour it."
    )


with shell.page("Layer explorer"):
    left, right = st.columns([3, 2])
    with left:
        run = pickers.one(pickers.available(ProfileRun), "run")
    with right:
        best = run.suggestion()
        layer = view.slider(
            "Layer", "layer", range(run.last_layer + 1), best.layer if best else run.last_layer
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = view.segments("Map", "map", layers.MAP_NAMES)
        label = view.select("Label", "label", run.labels, run.label) if run.labels else None
        items, classes = run.items(label), []
        if label:
            known = items["label"].value_counts().index.tolist()
            classes = view.several(
                "Colour", "classes", known, placeholder="The largest classes", max_selections=10
            )
    item = view.number("item", range(run.size))
    left, right = st.columns([3, 2])
    with left, shell.guarded():
        _map(run, layer, method, items, item, classes)
    with right:
        item_panel.search(run, items)
        item_panel.neighbours(run, items, item, layer)
    if item is not None:
        item_panel.through_depth(run, items, item)
    st.subheader("Can this ID be trusted?", anchor=False)
    with shell.guarded():
        _evidence(run, layer)
    literal.notes(run.notes, expanded=True)
    st.subheader("Overlap by class", anchor=False)
    _per_class(run, layer, label)
