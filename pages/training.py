"""Whether a run's states are any good, what to change if not, and how training went."""

from html import escape

import streamlit as st

from layerscope.analysis.states.stability import RECURS
from layerscope.analysis.states.verdicts import Verdict
from layerscope.charts.states import scorecard as charts
from layerscope.charts.style import GREY, PALETTE
from layerscope.results.share.methods import methods
from pages.widgets import figures, literal, pickers, shell, state_parts

_GRADES = {
    "good": ("✓", PALETTE[2]),
    "fair": ("~", PALETTE[1]),
    "poor": ("✗", PALETTE[5]),
    "unknown": ("?", GREY),
}
_STYLE = """<style>
.ls-verdicts { display: grid; gap: .7rem;
  grid-template-columns: repeat(auto-fit, minmax(19rem, 1fr)); }
.ls-verdict { border-left: 4px solid; border-radius: 4px; padding: .55rem .9rem; }
.ls-verdict p { margin: .25rem 0 0; font-size: .92rem; overflow-wrap: anywhere; }
</style>"""


def card(verdict: Verdict) -> str:
    sign, colour = _GRADES[verdict.grade]
    advice = f"<p><i>{escape(verdict.advice)}</i></p>" * bool(verdict.advice)
    return (
        f'<div class="ls-verdict" style="border-color: {colour}; background: {colour}1c">'
        f'<b><span title="{verdict.grade}">{sign}</span> {escape(verdict.question)}</b>'
        f"<p>{escape(verdict.finding)}</p>{advice}</div>"
    )


with shell.page("Scorecard"):
    run = pickers.states_run_alone()
    scorecard = run.scorecard()
    st.html(f'{_STYLE}<div class="ls-verdicts">{"".join(map(card, scorecard.verdicts()))}</div>')

    shown = [
        (key, draw, table)
        for key, draw, table in (
            ("accuracy", charts.accuracies, scorecard.accuracies()),
            ("quality", charts.quality, scorecard.quality()),
        )
        if len(table)
    ]
    for column, (key, draw, table) in zip(st.columns(2), shown, strict=False):
        with column:
            figures.chart(draw(table), table, key)
    literal.terms("accuracy", "word baseline", "k-means baseline", "catch-all", "loss recovered")

    if (recurrence := scorecard.recurrence()) is not None:
        left, right = st.columns(2)
        with left:
            figures.chart(charts.recurrence(recurrence), recurrence, "recurrence")
        with right:
            literal.title("The states that recur best")
            best = recurrence[recurrence["jaccard"] >= RECURS]
            state_parts.state_table(run, best, "recurring", height=290)

    st.subheader("Training", anchor=False)
    curves = run.table("training")
    st.caption(f"Epoch {curves.loc[curves['kept'], 'epoch'].iloc[0]} was kept.")
    for column, measure in zip([*st.columns(2), *st.columns(2)], charts.TRAINING, strict=True):
        with column:
            figures.chart(charts.training(curves, measure), curves, measure)
    literal.small(methods(run))
    literal.notes(run.notes)
