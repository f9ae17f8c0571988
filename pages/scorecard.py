"""Whether a run's states are any good, how they align with tags, and how training went."""

from html import escape

import streamlit as st

from layerscope.results import scorecard
from layerscope.results.look import GREY, PALETTE
from layerscope.results.share.methods import methods
from pages.widgets import bar, figures, grounding, literal, shell, state_parts
from pages.widgets.wording import reworded

_GRADES = {
    "good": ("✓", PALETTE[2]),
    "fair": ("~", PALETTE[1]),
    "poor": ("✗", PALETTE[5]),
    "unknown": ("?", GREY),
}
_STYLE = """<style>
.ls-verdicts { display: grid; gap: .7rem; }
.ls-verdict { border-left: 4px solid; border-radius: 4px; padding: .55rem .9rem; }
.ls-verdict p { margin: .25rem 0 0; font-size: .92rem; overflow-wrap: anywhere; }
</style>"""


def card(question: str, grade: str, finding: str, advice: str) -> str:
    sign, colour = _GRADES[grade]
    advice = f"<p><i>{escape(reworded(advice))}</i></p>" if advice else ""
    return (
        f'<div class="ls-verdict" style="border-color: {colour}; background: {colour}1c">'
        f'<b><span title="{grade}">{sign}</span> {escape(question)}</b>'
        f"<p>{escape(finding)}</p>{advice}</div>"
    )


with shell.page("Scorecard"):
    run = bar.states(scoped=False)
    literal.lead(scorecard.finding(run))
    left, right = st.columns(2, gap="medium")
    with left:
        bars = {"accuracy": scorecard.accuracies(run), "quality": scorecard.quality(run)}
        for key, each in bars.items():
            if len(each.table):
                figures.chart(each, key)
    with right:
        cards = "".join(card(*verdict) for verdict in scorecard.verdicts(run))
        st.html(f'{_STYLE}<div class="ls-verdicts">{cards}</div>')

    st.subheader("Grounding", anchor=False)
    if run.groundings():
        grounding.show(run)
    else:
        literal.message(state_parts.NO_TAGS)

    if recurrence := scorecard.recurrence(run):
        left, right = st.columns(2)
        with left:
            figures.chart(recurrence, "recurrence")
        with right:
            literal.title("The states that recur best")
            best = recurrence.table.query("recurs").drop(columns="recurs")
            state_parts.state_table(run, best, "recurring", height=290)

    st.subheader("Training", anchor=False)
    st.caption(f"Epoch {run.table('training').query('kept')['epoch'].iloc[0]} was kept.")
    columns = [*st.columns(2), *st.columns(2)]
    for column, (measure, curve) in zip(columns, scorecard.training(run).items(), strict=True):
        with column:
            figures.chart(curve, measure)
    literal.small(methods(run))
    literal.notes([*map(reworded, run.notes)])
