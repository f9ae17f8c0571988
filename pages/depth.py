"""Tokens through the layers of a series, or before and after contextualisation in any two runs."""

import streamlit as st

from layerscope.errors import InputError
from layerscope.results.comparison import display_names
from layerscope.results.findings import leading
from layerscope.results.states import words
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import is_text
from pages.widgets import bar, depth, figures, literal, pickers, shell, state_parts, view
from pages.widgets.wording import reworded

_PAIR = "pair"
_VIEWS = {
    "river": ("A word's river", depth.river),
    "family": ("A state's family", depth.family),
    "sentence": ("A sentence", depth.sentence),
    "look": ("Where to look", depth.look),
}


def _series(series: DepthSeries) -> None:
    literal.lead(series.finding() or f"The same tokens at {len(series.by_layer)} layers.")
    left, _, right = st.columns([11, 1, 4])  # stacked panels overrun their column by an axis
    with left:
        figures.chart(series.curves(), "depth", runs=[series.runs[0]])
    with right:
        if any(run.record.chained_from is not None for run in series.runs):
            literal.small(
                "Each layer's states start from those of the layer before, so that they can be "
                "followed. That gives them a memory: they are late to show what a layer gains, "
                "and keep what it has let go. The dashed k-means starts afresh at each layer, so "
                "rest a claim about one layer on it, or on the overlap."
            )
        elif "id" not in set(series.curves().table["measure"]):
            literal.small("Computing all layers adds the curves of the ID and the overlap.")
        literal.notes([*map(reworded, series.notes)])
    titles = {key: literal.worded(title) for key, (title, _) in _VIEWS.items()}
    along = view.segments("Follow", "along", titles)
    shell.part(lambda: _VIEWS[along][1](series))


def _pair(run: StatesRun) -> None:
    with bar.options():
        beside = pickers.counterpart(run, same_corpus=True)
    if beside is None:
        raise InputError(
            "This view compares two runs on one corpus, or follows a series of layers. "
            "Choose all layers on New run."
        )
    if beside.model != run.model:
        literal.message("These runs differ in model, so more than the context has changed.")
    pair = sorted([run, beside], key=lambda each: -1 if each.layer is None else each.layer)
    names = display_names(pair)
    changed = words.changed_company(pair[0], pair[1])
    usual = changed["piece"].iloc[0] if len(changed) else ""
    most = f": “{usual}” changes its company most" if usual else ""
    literal.lead(f"From {names[pair[0].id]} to {names[pair[1].id]}{most}.")
    first, *columns = st.columns([2, 3, 3])
    with first:
        hint = "A word or piece, such as -ed" if is_text(run) else "A residue, such as G"
        token = view.text("Token", "token", hint) or usual
        word = run.record.nouns.word
        literal.small(f"A change runs from 0, if the same {word}s share a token's states, to 1.")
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


def _follow_link() -> None:
    """A link's series takes the place of the chosen run, unless it holds that run."""
    if (wanted := view.get("chain")) in (None, "", _PAIR):
        return
    view.put(chain=None)
    series = next((each for each in pickers.depth_series() if each.id == wanted), None)
    if series is None:
        raise InputError("That series is not here. Import it on Home.")
    if view.get("states") not in series.labels():
        view.put(states=leading(series).id)


with shell.page("Through depth"):
    _follow_link()
    run = bar.states()
    series = pickers.series_of(run)
    with bar.options():
        shown = {"": "The whole series", _PAIR: "Any two runs"}
        is_pair = series is None or view.segments("Follow", "chain", shown) == _PAIR
    if series and not is_pair:
        _series(series.scope(run.validation))
    else:
        _pair(run)
