"""Layer against layer, within one model and between two."""

import streamlit as st

from layerscope.charts import matrices
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import CrossCka
from layerscope.results.comparison import display_names
from pages.widgets import figures, literal, pickers, shell, vectors, view

with shell.page("Compare layers"):
    runs, first = pickers.profiles()
    columns = st.columns([3, 3, 1])
    with columns[0]:
        run = pickers.one(runs, "run", default=first)
    with columns[1]:
        same_items = {each.id: each for each in (run, *pickers.companions(run, runs))}
        other = pickers.other(same_items, "other", "Against (runs on the same items)", run.id)
    with columns[2]:
        stored = run.stored_neighbours
        k = view.select(
            "k", "k", [k for k in run.ks if other is run or k <= stored], min(10, run.k)
        )
    names = display_names([run, other])
    literal.terms("overlap", "k", "CKA", "imbalance")
    if len(same_items) == 1:
        st.caption("To compare two models, profile both on the same data.")
    for column, measure in zip(st.columns(2), ("overlap", "cka"), strict=True):
        with column, shell.guarded():
            table = run.matrix(measure, k, other)
            if table is None:
                st.caption("CKA between two models is computed once, in the background.")
                job = Job(f"CKA: {run.name} and {other.name}", CrossCka(run.id, other.id))
                vectors.offer(job, "CKA", [run, other])
            elif table.empty:
                literal.message("There are no two layers to compare in this run.")
            else:
                subtitle = f"k = {k}" if measure == "overlap" else "all items"
                chart = matrices.layers(table, measure, names[run.id], names[other.id], subtitle)
                figures.chart(chart, table, measure)
    if other.id == run.id and len(run.spread_layers()) > 1:
        with st.columns(2)[0], shell.guarded():
            table = run.matrix("imbalance", k)
            if table is None:
                st.caption("This run was made before the information imbalance was measured.")
                vectors.offer_measures([run])
            else:
                name, subtitle = names[run.id], "from the row's layer to the column's"
                chart = matrices.layers(table, "imbalance", name, name, subtitle)
                figures.chart(chart, table, "imbalance")
