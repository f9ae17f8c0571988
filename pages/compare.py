"""Two models, or two layers of one: their maps side by side, what moved, and all their layers."""

from typing import Any

import numpy as np
import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import CrossCka
from layerscope.results import changes, side_by_side
from layerscope.results.profile import colouring, curves, items, matrices, neighbours, stored
from layerscope.results.profile.run import ProfileRun
from pages.canvas import items as canvas
from pages.canvas import lasso, plane
from pages.widgets import bar, figures, item_panel, literal, pickers, shell, vectors, view
from pages.widgets.wording import reworded

_MENU: dict[str, Any] = {"label_visibility": "collapsed", "width": 380}


def _other(run: ProfileRun) -> ProfileRun:
    """A run that shares items, or this one for another of its layers."""
    runs = pickers.profiles()[0]
    alike = side_by_side.partners(run, runs.values())
    names = {key: f"Against {name}" for key, name in pickers.labels(alike).items()}
    names[run.id] = "Against another of its layers"
    if (wanted := view.get("other")) and wanted not in names:
        view.unselected("Against", "other", names, **_MENU)
        raise InputError(changes.NOTHING_SHARED if wanted in runs else pickers.not_here([wanted]))
    return runs[view.select("Against", "other", names, None, **_MENU)]


def _diff(run: ProfileRun, other: ProfileRun, layer: int) -> changes.Diff:
    if layer not in stored.spread_layers(run):
        raise InputError(f"All items coincide at layer {layer}. Choose another above.")
    if other.id != run.id:
        return changes.diff(run, other)
    if not (others := [each for each in stored.spread_layers(run) if each != layer]):
        raise InputError("This run has one layer. To compare, profile a model on the same data.")
    usual = others[-1] if layer < others[-1] else others[len(others) // 2]
    names = {each: f"Layer {each}" for each in others}
    second = view.select("Other layer", "other_layer", names, usual, **_MENU | {"width": 130})
    return changes.diff(run, run, layers=(layer, second))


def _colours(found: changes.Diff, layer: int) -> colouring.Colouring:
    if (label := found.a.record.label) and view.toggle("Colour by label", "labelled"):
        return colouring.by_label(found.a, label)
    return colouring.by_kept(found.a, side_by_side.kept(found, layer))


def _maps(
    found: changes.Diff,
    layer: int,
    colours: colouring.Colouring,
    item: int | None,
    held: np.ndarray | None,
) -> None:
    for column, place, side in zip(
        st.columns(2), "ab", side_by_side.sides(found, layer), strict=True
    ):
        with column, plane.placeholder(place):
            title, maps, kept = side
            canvas.show(
                maps, maps.layers[0], colours, item, held, kept=kept, title=title, place=place
            )


def _moved(found: changes.Diff, layer: int, item: int | None, held: np.ndarray | None) -> None:
    table = side_by_side.moved(found, layer, held)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        literal.title("Moved most" if held is None else "Moved most, of those selected")
        figures.table(table, "moved", item_panel.follow, hidden=("row",), height=425)
        with st.container(horizontal=True):
            figures.csv(side_by_side.flat(found, layer), "moved", verbatim=True)
    if table.empty:
        return
    row = table["row"].iloc[0] if item is None else item
    with right:
        literal.small(f"The neighbours of {items.brief(found.a, row)}")
        for column, side in zip(st.columns(2), side_by_side.sides(found, layer), strict=True):
            with column:
                literal.small(side.title)
                near = side.neighbours(row)
                figures.table(near, side.title, item_panel.follow, hidden=("row",), height=390)


def _items(found: changes.Diff, layer: int, colours: colouring.Colouring) -> None:
    size = found.a.record.data.items
    item, held = view.number("item", range(size)), lasso.held(size)
    _maps(found, layer, colours, item, held)
    vectors.ask_for_islands([run, other])
    _moved(found, layer, item, held)


def _through_depth(found: changes.Diff, layer: int) -> None:
    left, right = st.columns([2, 3], gap="medium")
    if found.has_label:
        with left:
            literal.title("By class")
            figures.table(found.classes(layer), "classes")
            literal.small("Before and after: the share of its neighbours that are of the class.")
    if len(found.pairs) > 1:
        with right:
            figures.chart(side_by_side.agreement(found), "agreement")


def _matrices(run: ProfileRun, other: ProfileRun) -> None:
    with bar.options():
        ks = [k for k in curves.ks(run) if other.id == run.id or k <= neighbours.most(run)]
        k = view.select("k of the matrix", "k", ks, min(10, run.record.options.k))
    for column, measure in zip(st.columns(2), ("overlap", "cka"), strict=True):
        with column, shell.guarded():
            table = (
                matrices.cka(run, other) if measure == "cka" else matrices.overlap(run, other, k)
            )
            if table is None:
                literal.small("CKA between two models is computed once, in the background.")
                job = Job(f"CKA: {run.name} and {other.name}", CrossCka(run.id, other.id))
                vectors.offer(job, "CKA", [run, other])
            elif table.empty:
                literal.message("There are no two layers to compare in this run.")
            else:
                subtitle = f"k = {k}" if measure == "overlap" else "all items"
                figures.chart(matrices.view(table, measure, run, other, subtitle), measure)
    if other.id == run.id and len(stored.spread_layers(run)) > 1:
        with st.columns(2)[0], shell.guarded():
            table = matrices.imbalance(run)
            if table is None:
                literal.small("This run was made before the information imbalance was measured.")
                vectors.offer_measures([run])
            else:
                subtitle = "from the row's layer to the column's"
                figures.chart(matrices.view(table, "imbalance", run, run, subtitle), "imbalance")


with shell.page("Compare"):
    run, layer = bar.profile()
    lead, row = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with row:
        other = _other(run)
    with shell.guarded():
        with row:
            found = _diff(run, other, layer)
            colours = _colours(found, layer)
        with lead:
            literal.lead(found.finding(layer))
        shell.part(lambda: _items(found, layer, colours))
        _through_depth(found, layer)
        literal.notes([*map(reworded, found.notes)])
    if run.record.items_hash == other.record.items_hash:
        _matrices(run, other)
