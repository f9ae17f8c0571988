"""Layer against layer, within one model and between two."""

import streamlit as st

from layerscope.jobs.queue import Job
from layerscope.jobs.requests import CrossCka
from layerscope.results.profile import curves, matrices, neighbours, stored
from pages.widgets import bar, figures, literal, pickers, shell, vectors, view

with shell.page("Compare layers"):
    run, _ = bar.profile()
    runs, columns = pickers.profiles()[0], st.columns([3, 1])
    with columns[0]:
        same_items = {each.id: each for each in (run, *pickers.companions(run, runs))}
        other = pickers.other(same_items, "other", "Against (runs on the same items)", run.id)
    with columns[1]:
        ks = [k for k in curves.ks(run) if other is run or k <= neighbours.most(run)]
        k = view.select("k", "k", ks, min(10, run.record.options.k))
    if len(same_items) == 1:
        st.caption("To compare two models, profile both on the same data.")
    for column, measure in zip(st.columns(2), ("overlap", "cka"), strict=True):
        with column, shell.guarded():
            table = (
                matrices.cka(run, other) if measure == "cka" else matrices.overlap(run, other, k)
            )
            if table is None:
                st.caption("CKA between two models is computed once, in the background.")
                job = Job(f"CKA: {run.name} and {other.name}", CrossCka(run.id, other.id))
                vectors.offer(job, "CKA", [run, other])
            elif table.empty:
                literal.message("There are no two layers to compare in this run.")
            else:
                subtitle = f"k = {k}" if measure == "overlap" else "all items"
                figures.chart(matrices.chart(table, measure, run, other, subtitle), table, measure)
    if other.id == run.id and len(stored.spread_layers(run)) > 1:
        with st.columns(2)[0], shell.guarded():
            table = matrices.imbalance(run)
            if table is None:
                st.caption("This run was made before the information imbalance was measured.")
                vectors.offer_measures([run])
            else:
                subtitle = "from the row's layer to the column's"
                chart = matrices.chart(table, "imbalance", run, run, subtitle)
                figures.chart(chart, table, "imbalance")
