"""Every measure against depth, for any runs together."""

import shlex
from functools import partial

import streamlit as st

from layerscope.charts import paper, style
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Measures
from layerscope.results.overlay import Overlay
from pages.widgets import figures, jobs, literal, pickers, related, shell, vectors, view

_TERMS = (
    "ID", "TwoNN", "Gride", "drift", "near-copy", "peak", "plateau", "ascent",
    "overlap", "k", "chance", "control", "relative depth", "tap", "pooling",
)  # fmt: skip
_USUAL = ("id", "overlap_label", "overlap_next", "nn_accuracy")


def _offer_measures(drawn: Overlay, chosen: list[str]) -> None:
    older = {run.id: run for measure in chosen for run in drawn.lacking(measure)}
    if not older:
        return
    titles = ", ".join(drawn.measures[name].title for name in chosen if drawn.lacking(name))
    names = ", ".join(drawn.names[run] for run in older)
    literal.message(f"Made before {titles} was measured: {names}.")
    own = [run for run in older.values() if not run.in_gallery]
    if not own:
        vectors.own_run("a new measure", list(older.values())[:1])
        return
    for run in own:
        run.require_vectors()
    waiting = [Job(f"New measures: {run.name}", Measures(run.id)) for run in own]
    vectors.offer_all(waiting, "Compute it from the stored vectors")


with shell.page("Curves"):
    jobs.refresh_on_results()
    runs = pickers.overlaid()
    lead = next(run for run in runs if run.id == view.get("run"))
    labels = list(dict.fromkeys(label for run in runs for label in run.labels))
    menu = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        x = view.segments("Depth", "depth", {"depth": "Relative", "layer": "Absolute"})
        k = view.select("Neighbours (k)", "k", sorted({k for run in runs for k in run.ks}), lead.k)
        label = view.select("Label", "label", labels, lead.label) if labels else None
        if len(runs) > 1:
            view.select("Phases and controls of", "run", pickers.labels(runs))
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        drawn = Overlay(list(dict.fromkeys([*runs, *related.controls(lead)])), k, label)
        heat = len(drawn.steps) > 1 and view.toggle("Heat map of layers by step", "heat")
        with menu:
            usual = [n for n in _USUAL if drawn.holds(n) or n != "nn_accuracy"] + drawn.headline()
            titles = {name: each.title for name, each in drawn.measures.items()}
            chosen = view.several("Measures", "y", titles, usual)
        known = any(drawn.published(measure) for measure in chosen)
        published = known and not heat and view.toggle("Published curves", "published")
        of_words = any(run.record.options.unit == "word" for run in runs)
        to_states = of_words and view.toggle("A click opens the layer's states", "opens", True)
    with shell.guarded():
        related.missing_controls(lead)
    related.missing_states(drawn.runs)
    for warning in drawn.warnings():
        literal.message(warning)
    if published and "overlap_label" in chosen and (why := drawn.left_out()):
        st.caption(why)
    with shell.guarded():
        _offer_measures(drawn, chosen)
    literal.lead(f"{drawn.names[lead.id]}: " * (len(runs) > 1) + lead.finding(*lead.own(k, label)))
    panels = {n: drawn.curves(n, x, published=published) for n in chosen if drawn.holds(n)}
    click = related.opener(drawn.runs, to_states)
    places = [st.container()] + [c for _ in chosen[1::2] for c in st.columns(2)]
    for place, measure in zip(places, chosen, strict=False):
        with place:
            if measure not in panels:
                if not drawn.lacking(measure):
                    literal.message(drawn.why_not(measure))
                continue
            panel, wide = panels[measure], measure == chosen[0]
            phases = (lead.phases, lead.curves) if measure == "id" else None
            chart = panel.heat_map() if heat else panel.chart(phases, 340, 4 if wide else 2)
            printed = partial(paper.fitted, [panel], heat=heat)
            caption = drawn.caption([panel], heat=heat)
            figures.chart(
                chart,
                drawn.table,
                measure,
                click,
                runs=drawn.runs,
                printed=printed,
                caption=caption,
            )
    st.caption("Click a point on any curve to explore that layer.")
    literal.terms(*_TERMS)
    st.subheader("Phases and the layer to use", anchor=False)
    figures.table(drawn.findings(), "findings")
    pickers.run_notes(drawn.runs)
    if shown := list(panels.values()):
        with st.expander("The figure for a paper", icon=":material/picture_as_pdf:"):
            st.caption("These panels at a column's width, their caption, and their command.")
            with st.container(horizontal=True):
                for form in style.FORMATS:
                    figures.download(
                        f"Figure as {form.upper()}",
                        lambda form=form: style.picture(paper.fitted(shown, heat=heat), form),
                        f"figure.{form}",
                    )
            st.code(drawn.caption(shown, heat=heat), None, wrap_lines=True)
            st.code(shlex.join(drawn.command(shown, heat=heat)), "bash", wrap_lines=True)
