"""Every measure against depth, for any runs together."""

import shlex
from functools import partial
from typing import Any

import streamlit as st

from layerscope.results.profile import curves, items, stored
from layerscope.results.profile.overlay import Overlay
from layerscope.results.share import pictures
from layerscope.results.share.figure import Figure, overlay
from layerscope.results.view import View
from pages.widgets import (
    bar,
    figures,
    jobs,
    literal,
    overlaid,
    pickers,
    related,
    shell,
    vectors,
    view,
)
from pages.widgets.wording import reworded


def _measures(drawn: Overlay) -> list[str]:
    usual = list(dict.fromkeys(["id", "overlap_label", *drawn.headline()]))
    usual += ["nn_accuracy"] if drawn.holds("nn_accuracy") else []
    titles = {name: each.title for name, each in drawn.measures.items()}
    chosen = view.several("Measures", "y", titles, usual)
    if chosen == usual:
        view.omit("y")
    return chosen


def _open(drawn: Overlay, to_states: bool, point: figures.Row) -> None:
    run = next((run for run in drawn.runs if run.id == point.get("run_id")), None)
    if run:  # or else it is a published point
        view.put(run=run.id, layer=point["layer"])
        is_words = to_states and items.are_words(run)
        st.session_state.update({"to_states": True} if is_words else {"destination": "layers"})


def _for_a_paper(figure: Figure) -> None:
    def picture(form: str) -> bytes:
        return pictures.picture(figure.chart(), form, " ".join(figure.drawn.warnings()))

    look: dict[str, Any] = {
        "icon": ":material/picture_as_pdf:",
        "key": "paper",
        "on_change": "rerun",
    }
    if not (place := st.expander("The figure for a paper", **look)).open:
        return
    with place:
        st.caption("These panels at a column's width, their caption, and their command.")
        with st.container(horizontal=True):
            for form in pictures.FORMATS:
                file = figures.file_name(figure.drawn.runs, f"figure.{form}")
                figures.download(f"Figure as {form.upper()}", partial(picture, form), file)
        st.code(figure.caption(), None, wrap_lines=True)
        st.code(shlex.join(figure.command()), "bash", wrap_lines=True)


with shell.page("Curves"):
    jobs.refresh_on_results()
    lead, layer = overlaid.lead()
    sentence, row = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with row:
        runs = overlaid.runs(lead)
        controls = related.controls(lead)
    with bar.options():
        menu = st.container()
        usual = "depth" if len({stored.layers(run)[-1] for run in runs}) > 1 else "layer"
        x = view.segments("Depth", "depth", {"depth": "Relative", "layer": "Absolute"}, usual)
        ks = sorted({k for run in runs for k in curves.ks(run)})
        k = view.select("Neighbours (k)", "k", ks, lead.record.options.k)
        labels = list(dict.fromkeys(label for run in runs for label in curves.labels(run)))
        label = view.select("Label", "label", labels, lead.record.label) if labels else None
        drawn = overlay([*runs, *controls], k, label)
        heat = len(drawn.steps) > 1 and view.toggle("Heat map of layers by step", "heat")
        with menu:
            chosen = _measures(drawn)
        known = any(drawn.published(measure) for measure in chosen)
        published = known and not heat and view.toggle("Published curves", "published")
        of_words = any(map(items.are_words, runs))
        to_states = of_words and view.toggle("A click opens the layer's states", "opens", True)
    with sentence:
        finding = curves.finding(lead, k, label)
        literal.lead(f"{drawn.names[lead.id]}: {finding}" if runs[1:] else finding)
    with shell.guarded():
        related.missing_controls(lead)

    held = list(filter(drawn.holds, chosen))
    click, older = partial(_open, drawn, to_states), list(filter(drawn.lacking, chosen))
    places = [st.container()] + [column for _ in chosen[1::2] for column in st.columns(2)]
    for place, measure in zip(places, chosen, strict=False):
        with place, shell.guarded():
            if measure in held:
                panel = drawn.panel(measure, x, published=published, lead=lead.id)
                columns = 5 if measure == chosen[0] else 3
                alone = Figure(drawn, [panel], heat)
                draw = panel.heat_map if heat else partial(panel.chart, 350, columns, marked=True)
                figures.chart(
                    View(drawn.table, draw),
                    measure,
                    click,
                    runs=drawn.runs,
                    printed=alone.chart,
                    caption=alone.caption,
                    tables=None if heat else panel.marker(layer),
                )
            if lacking := drawn.lacking(measure):
                names = ", ".join(drawn.names[run.id] for run in lacking)
                literal.message(f"{drawn.measures[measure].title} is not computed for {names}.")
                if measure == older[0]:  # one job adds all that a run lacks
                    vectors.offer_measures([run for name in older for run in drawn.lacking(name)])
            elif measure not in held:
                literal.message(reworded(drawn.why_not(measure)))
            if measure == chosen[0]:
                for warning in drawn.warnings():
                    literal.message(reworded(warning))
            if published and measure == "overlap_label" and (why := drawn.left_out()):
                literal.small(why)
    st.caption("Click a point on any curve to explore that layer.")
    st.subheader("Phases and the layer to use", anchor=False)
    figures.table(drawn.findings(), "findings")
    pickers.run_notes(drawn.runs)
    if held:
        _for_a_paper(Figure(drawn, [drawn.panel(n, x, published=published) for n in held], heat))
