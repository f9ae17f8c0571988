"""ID and overlaps against depth, for any runs together."""

import streamlit as st

from layerscope.analysis.published import comparable
from layerscope.charts import curves
from layerscope.results import comparison
from layerscope.results.library import all_runs
from pages.widgets import figures, jobs, literal, pickers, shell, view

_TERMS = (
    "ID", "TwoNN", "drift", "near-copy", "peak", "plateau", "ascent",
    "overlap", "k", "chance", "relative depth", "tap", "pooling",
)  # fmt: skip

with shell.page("Curves"):
    jobs.refresh_on_results()
    profiles, first = pickers.profiles()
    runs = pickers.many(profiles, "runs", "run", first)
    lead = next(run for run in runs if run.id == view.get("run"))
    labels = list(dict.fromkeys(label for run in runs for label in run.labels))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        x = view.segments("Depth", "depth", {"depth": "Relative", "layer": "Absolute"})
        k = view.select("Neighbours (k)", "k", sorted({k for run in runs for k in run.ks}), lead.k)
        label = view.select("Label", "label", labels, lead.label) if labels else None
        if len(runs) > 1:
            view.select("Shade the phases of", "run", comparison.display_names(runs))
        proteins = any(run.record.data.kind == "protein" for run in runs)
        published = proteins and view.toggle("Published ESM-2 35M", "published")
    literal.terms(*_TERMS)
    table = comparison.overlay(runs, k, label)
    if differing := comparison.differences(runs, table):
        literal.message(f"These runs are not like for like. They differ in {', '.join(differing)}.")
    if published and "overlap_label" not in comparable(table):
        st.caption(
            "The published overlap is left out: it holds for k = 10 and SCOPe superfamilies, "
            "without neighbours of the same family."
        )
    models = comparison.model_order(all_runs()[0])
    explore = figures.leading_to(
        "layers", lambda point: {"run": point["run_id"], "layer": point["layer"]}
    )

    def draw(measure: str, height: int, columns: int) -> None:
        if table[measure].isna().all():
            cause = (
                "see the notes below"
                if measure in ("id", "overlap_next")
                else "give the run a label column with --label"
            )
            literal.message(f"{curves.MEASURES[measure][0]} is not available: {cause}.")
            return
        chart = curves.curve(
            table,
            measure,
            x=x,
            models=models,
            phases=(lead.phases, lead.curves) if measure == "id" else None,
            published=comparable(table) if published else None,
            height=height + 16 * -(-len(runs) // columns),
            columns=columns,
        )
        figures.chart(chart, table, measure, explore)

    draw("id", 380, 2)
    for column, measure in zip(st.columns(2), ("overlap_label", "overlap_next"), strict=True):
        with column:
            draw(measure, 340, 1)
    if table["nn_accuracy"].notna().any():
        draw("nn_accuracy", 300, 2)
    st.caption("Click a point on any curve to explore that layer.")
    st.subheader("Phases and the layer to use", anchor=False)
    figures.table(comparison.findings(runs, k, label), "findings")
    pickers.run_notes(runs)
