"""A sentence as a path through the states, sentences that share it, and frequent templates."""

import pandas as pd
import streamlit as st

from layerscope.analysis import paths
from layerscope.charts import transitions as charts
from layerscope.jobs.queue import Job
from layerscope.results.states import StatesRun
from pages.widgets import figures, jobs, literal, pickers, shell, state_parts, view

_MOST_OFFERED = 50


def _chips(run: StatesRun, pieces: pd.DataFrame) -> None:
    rows = pieces[["piece", "state", "function"]].itertuples(index=False)
    literal.chips(
        (piece, state, function, view.link("states", states=run.id, state=state))
        for piece, state, function in rows
    )


def _path(run: StatesRun, validation: bool) -> tuple[pd.DataFrame | None, int | None]:
    """The decoded pieces of the typed or picked sentence, and its number in the corpus."""
    sentences = run.table("sentences")
    texts = sentences.loc[sentences["validation"] | (not validation), "text"]
    left, right = st.columns([1, 2])
    with left:
        if wanted := view.text("Find in the corpus", "contains", "A word or phrase"):
            texts = texts[texts.str.contains(wanted, case=False, regex=False)]
    offered = texts.head(_MOST_OFFERED).str.slice(0, 160).to_dict()
    if (linked := view.number("sentence", range(len(sentences)))) is not None and not wanted:
        offered[linked] = sentences["text"][linked][:160]
    with right:
        number = (
            view.select(f"Sentence ({len(offered)} of {len(texts):,})", "sentence", offered)
            if offered
            else None
        )
    if typed := view.text("Or type your own", "typed", "It is decoded by the run's model"):
        pieces = run.typed(typed)
        if pieces is None:
            jobs.offer(
                Job(f"Decode a sentence: {run.name}", "sentence", [run.id, typed], {}), "Decode it"
            )
        return pieces, None
    if number is None:
        literal.message("No sentence holds that text.")
        return None, None
    return run.sentence(number), number


def _show(run: StatesRun, pieces: pd.DataFrame, number: int | None) -> None:
    _chips(run, pieces)
    left, right = st.columns([3, 2])
    with left:
        colour = "function" if run.splits_function_words else "none"
        chart = charts.path(run.states(), pieces, colour=colour, method=state_parts.map_name(run))
        opened = figures.leading_to("states", lambda mark: {"state": mark["edge"].split("-")[0]})
        figures.chart(chart, pieces, "path", opened)
    with right:
        st.markdown("**Sentences that share its longest stretches**")
        shared = run.sharing(pieces["state"].tolist(), skip=number)
        literal.highlighted(zip(shared["text"], shared["start"], shared["end"], strict=True))
        if shared.empty:
            st.caption("No other sentence shares even two states in a row.")


with shell.page("Sentence paths"):
    run, validation = pickers.states_run()
    corpus = run.table("pieces")
    with shell.guarded():
        pieces, number = _path(run, validation)
        if pieces is not None:
            _show(run, pieces, number)

    st.subheader("Frequent templates", anchor=False)
    length = view.segments("States in a row", "length", {3: "3", 4: "4", 5: "5"})
    found = run.kept(
        ("templates", length, validation),
        lambda: paths.templates(corpus[corpus["validation"]] if validation else corpus, length),
    )
    rows = found[["count", "fillings"]].assign(
        states=[" → ".join(map(str, each)) for each in found["states"]], row=range(len(found))
    )
    figures.table(
        rows,
        "templates",
        lambda row: view.put(template=row["row"]),
        hidden=("row",),
        empty="No run of states repeats.",
    )
    if len(found):
        template = found["states"][view.number("template", range(len(found))) or 0]
        states = run.states().set_index("state").loc[template].reset_index()
        st.caption("The states of the clicked template:")
        _chips(run, states.assign(piece=states["name"], function=states["function_share"] > 0.5))
