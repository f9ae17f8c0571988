"""The views of a series through depth, below its curves."""

import streamlit as st

from layerscope.results.states.depth import OTHER, DepthSeries, Flow
from layerscope.results.states.scope import is_text
from pages.widgets import figures, literal, shell, state_parts, state_text, view
from pages.widgets import sentence as choice

_MOST_SENTENCES = 10


def _tagset(series: DepthSeries) -> str | None:
    return view.select("Colour by", "tagset", series.tagsets) if series.tagsets else None


def _layers(numbers: list[int]) -> str:
    return f"{'layers' if len(numbers) > 1 else 'layer'} {', '.join(map(str, numbers))}"


def _show_family(series: DepthSeries, layer: int, state: int) -> None:
    view.put(along="family", states=series.at(layer).id, state=state, branch=None)


def _flow(series: DepthSeries, flow: Flow, key: str, layer: int) -> None:
    """The diagram, beside the sentences of the clicked branch, or else of the layer's widest."""
    table, (left, right) = flow.table, st.columns([3, 2], gap="medium")
    with left:
        figures.chart(
            flow,
            key,
            lambda bar: view.put(branch=f"{bar['layer']}:{bar['state']}"),
            runs=[series.runs[0]],
            verbatim=True,
        )
    places = table["layer"].astype(str) + ":" + table["state"].astype(str)
    clicked = table[places == view.get("branch")]
    view.use("branch", view.get("branch") if len(clicked) else None)
    own = table[table["layer"] == layer].assign(named=table["state"] != OTHER)
    row = (clicked if len(clicked) else own.sort_values(["named", "count"])).iloc[-1]
    layer, state = int(row["layer"]), int(row["state"])
    with right:
        literal.title(f"Layer {layer}: {row['name']}")
        found = flow.sentences(layer, state)
        tags = found.loc[found["tag"] != "", "tag"].value_counts().head(4) / len(found)
        facts = [f"{len(found):,} of these tokens", *(f"{t} {n:.0%}" for t, n in tags.items())]
        literal.small(" · ".join(filter(None, [*facts, row["mark"]])))
        state_text.concordance({"A sample": found.head(2 * _MOST_SENTENCES)})
        if state != OTHER:
            with st.container(horizontal=True):
                state_parts.open_button(series.at(layer), state)
                st.button("Its family", on_click=_show_family, args=(series, layer, state))


def river(series: DepthSeries) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Such as like, bank or to" if is_text(series.runs[0]) else "Such as G or C"
        word = view.text(literal.worded("Word"), "word", hint)
        tagset = _tagset(series)
    flow = series.river(word or series.telling_word(), tagset)
    _flow(series, flow, "river", max(series.by_layer))


def family(series: DepthSeries) -> None:
    run = next(run for run in series.runs if run.id == view.get("states"))
    layer = run.layer or 0
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ranked = run.ranked()[["state", "name", "mark"]].itertuples(index=False)
        state = view.select("State", "state", {row[0]: state_text.about(*row) for row in ranked})
        tagset = _tagset(series)
    _flow(series, series.family(layer, state, tagset), "family", layer)
    line = list(series.line(layer, state))
    if len(line) == 1:
        literal.small(f"State {state} has no line: it splits or merges on either side.")
    else:
        literal.small(f"The line of state {state} runs from layer {line[0]} to layer {line[-1]}.")
    state_parts.mark_editor(run, state)
    is_ready = state in run.marks() and len(line) > 1
    if shell.may_write() and st.button("Carry them along its line", disabled=not is_ready):
        st.session_state["carried"] = series.carry(layer, state)
        view.rerun()
    if done := st.session_state.pop("carried", None):
        said = {"carried": "Carried to {}.", "differ": "Your other marks or names stay at {}."}
        literal.message(" ".join(said[key].format(_layers(n)) for key, n in done.items() if n))


def sentence(series: DepthSeries) -> None:
    run = series.runs[0]
    if (chosen := choice.chosen(run, series)) is None:
        return
    figures.chart(
        series.grid(chosen),
        "grid",
        lambda cell: _show_family(series, cell["layer"], cell["state"]),
        runs=[run],
        verbatim=True,
    )


def look(series: DepthSeries) -> None:
    def follow(row: figures.Row) -> None:
        if "state" in row:
            _show_family(series, row["layer"], row["state"])
        else:
            view.put(along="river", word=row["word"], branch=None)

    found = {"splits": series.splits(), "merges": series.merges()}
    for column, (key, each) in zip(st.columns(2, gap="medium"), found.items(), strict=True):
        with column:
            if each.table.empty:
                st.caption(literal.worded(f"No frequent word {key}."))
            else:
                figures.chart(each, key, follow, runs=[series.runs[0]])
