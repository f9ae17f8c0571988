"""Layer against layer, within one model and between two."""

import streamlit as st

from layerscope.charts import matrices
from layerscope.jobs.queue import Job
from layerscope.pipelines.running.reuse import require_writable
from layerscope.results.comparison import display_names
from layerscope.results.profile import ProfileRun
from pages.widgets import figures, jobs, literal, pickers, shell, view

with shell.page("Compare layers"):
    runs = pickers.available(ProfileRun)
    columns = st.columns([3, 3, 1])
    with columns[0]:
        run = pickers.one(runs, "run")
    with columns[1]:
        same_items = {each.id: each for each in (run, *pickers.companions(run, runs))}
        other = pickers.other(same_items, "other", "Against (runs on the same items)", run.id)
    with columns[2]:
        stored = run.neighbours(0).shape[1]
        k = view.select(
            "k", "k", [k for k in run.ks if other is run or k <= stored], min(10, run.k)
        )
    names = display_names([run, other])
    if len(same_items) == 1:
        st.caption("To compare two models, profile both on the same data.")
    for column, measure in zip(st.columns(2), ("overlap", "cka"), strict=True):
        with column, shell.guarded():
            table = run.matrix(measure, k, other)
            if table is None:
                require_writable(run)
                run.require_vectors()
                other.require_vectors()
                st.caption("CKA between two models is computed once, in the background.")
                jobs.offer(
                    Job(f"CKA: {run.name} and {other.name}", "cross_cka", [run.id, other.id], {}),
                    "Compute CKA",
                )
            elif table.empty:
                literal.message("There are no two layers to compare in this run.")
            else:
                subtitle = f"k = {k}" if measure == "overlap" else "all items"
                chart = matrices.layers(table, measure, names[run.id], names[other.id], subtitle)
                figures.chart(chart, table, measure)
