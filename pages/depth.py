"""Tokens through the layers of a series, or before and after contextualisation in any two runs."""

import streamlit as st

from layerscope.errors import InputError
from layerscope.results.comparison import display_names
from layerscope.results.states import words
from layerscope.results.states.depth import DepthSeries
from pages.widgets import depth, figures, literal, pickers, shell, state_parts, view

_PAIR = "pair"
_VIEWS = {
    "river": ("A word's river", depth.river),
    "family": ("A state's family", depth.family),
    "sentence": ("A sentence", depth.sentence),
    "look": ("Where to look", depth.look),
}


def _series(series: DepthSeries) -> None:
    if finding := series.finding():
        literal.lead(finding)
    left, _, right = st.columns([11, 1, 4])  # stacked panels overrun their column by an axis
    with left:
        state_parts.draw(series.curves(), "depth", runs=[series.first])
    with right:
        if series.is_chained:
            st.caption(
                "Each layer's states start from those of the layer before, so that they can be "
                "followed. That gives them a memory: they are late to show what a layer gains, "
                "and keep what it has let go. The dashed k-means starts afresh at each layer, so "
                "rest a claim about one layer on it, or on the overlap."
            )
        elif "id" not in set(series.curves().table["measure"]):
            st.caption("`--layer all` adds the curves of the ID and the overlap.")
        literal.terms("ID", "tag overlap", "accuracy", "word baseline", "kept", "loss recovered")
        depth.word_curves(series)
        literal.notes(series.notes)
    along = view.segments("Follow", "along", {key: title for key, (title, _) in _VIEWS.items()})
    _VIEWS[along][1](series)


def _pair() -> None:
    run = pickers.states_run()
    beside = pickers.counterpart(run, same_corpus=True)
    if beside is None:
        raise InputError(
            "This view compares two runs on one corpus, or follows a series of layers. "
            "Choose all layers on New run, or try `layerscope states minilm sotu --limit 500 "
            "--layer all`."
        )
    if beside.model != run.model:
        literal.message("These runs differ in model, so more than the context has changed.")
    pair = sorted([run, beside], key=lambda each: -1 if each.layer is None else each.layer)
    names = display_names(pair)
    changed = words.changed_company(pair[0], pair[1])
    first, *columns = st.columns([2, 3, 3])
    with first:
        usual = changed["piece"].iloc[0] if len(changed) else ""
        token = view.text("Token", "token", "A word or piece, such as -ed") or usual
        st.caption(
            "Tokens whose company changed most, from 0 (the same words share its states) to 1."
        )
        none = "No token occurs 20 times in both runs."
        figures.table(
            changed.head(300),
            "changed",
            lambda row: view.put(token=row["piece"]),
            height=480,
            empty=none,
        )
    for column, each, side in zip(columns, pair, ("before", "after"), strict=True):
        with column:
            literal.title(f"'{token}' {side}")
            literal.small(names[each.id])
            state_parts.state_table(each, words.states_of(each, token), side, height=520)


def _default(known: dict[str, DepthSeries]) -> str:
    """The series of the chosen run. A link to a run outside any opens the pair."""
    holding = (key for key, each in known.items() if view.get("states") in each.labels())
    return next(holding, _PAIR if "states" in st.query_params else next(iter(known)))


with shell.page("Through depth"):
    known = {each.id: each for each in pickers.depth_series()}
    options = {key: each.name for key, each in known.items()} | {_PAIR: "Any two runs"}
    if view.get("chain") not in (None, "", *options):
        view.unselected("Series", "chain", options)
        raise InputError("That series is not here. Choose another above, or import it on Home.")
    chosen = view.select("Series", "chain", options, _default(known)) if known else _PAIR
    if chosen != _PAIR:
        _series(known[chosen])
    else:
        _pair()
        if not known:
            st.caption("To follow words through every layer, choose all layers on New run.")
