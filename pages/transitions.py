"""The transitions between states: as a grammar, along a sentence, or around one state."""

from functools import partial
from typing import Any

import streamlit as st

from layerscope.errors import InputError
from layerscope.results.canvas.graphs import facts
from layerscope.results.look import in_order
from layerscope.results.share import export
from layerscope.results.states import atlas, names, sentences, steps
from layerscope.results.states.graph import EDGE_TYPES, Graph
from layerscope.results.states.scope import is_text
from pages.canvas import graphs, roles, sentence_path
from pages.canvas.mount import reveal
from pages.widgets import bar, figures, literal, shell, state_parts, view

_SCOPES = {
    "overview": "Grammar",
    "sentence": "Sentence",
    "around": "Around a state",
    "constructions": "Constructions",
    "backbone": "Backbone",
    "top": "Top states",
}
_RANKS = {"count": "Count", "npmi": "Surprise", "beyond": "Beyond the words"}
_CLAIMS = {
    "count": "occur most often",
    "surprise": "hold together most, by npmi",
    "beyond": "occur far more often than the words alone would have it: context decides them",
}
_BARE: dict[str, Any] = {"label_visibility": "collapsed"}
_PANEL = 270  # pixels


def _numbers(parts: list[str]) -> list[int]:
    return [int(part) for part in parts if part.isdecimal() and len(part) < 9]


def _edge(graph: Graph) -> str | None:
    ends = _numbers((view.get("edge") or "").split("-"))
    is_taken = len(ends) == 2 and len(graph.edge(*ends))
    return view.use("edge", f"{ends[0]}-{ends[1]}") if is_taken else None


def _walk(graph: Graph, state: int) -> tuple[list[int], int]:
    """The walk so far and the state's place in it. A state from elsewhere starts a new one."""
    path = _numbers(view.listed("walk") or [])[: graphs.LONGEST_WALK]
    places = [at for at, each in enumerate(path) if each == state]
    if len(path) < 2 or not places or not set(path) <= set(graph.states.index):
        return [state], 0
    return view.use("walk", path), view.number("step", places) or places[0]


def _edge_panel(graph: Graph, edge: str) -> None:
    source, target = _numbers(edge.split("-"))
    row, ends = next(graph.edge(source, target).itertuples()), graph.states.loc[[source, target]]
    literal.title(in_order((ends["name"] + " " + ends["mark"]).str.strip()))
    literal.small(f"Transition {source} → {target} · {facts(run, row)}")
    state_parts.bigram_table(run, "bigrams", source, target)
    st.button("Close", icon=":material/close:", on_click=lambda: view.put(edge=None))


def _examples(path: list[int], subject: str) -> None:
    with shell.guarded():
        st.subheader(f"{run.record.nouns.sentence.capitalize()}s that take {subject}", anchor=False)
        found = sentences.examples(run, path, 12)
        if found.empty:
            advice = "None. Click an earlier word of the phrase to walk on from there."
            literal.small(literal.worded(advice))
        literal.highlighted(zip(found["text"], found["start"], found["end"], strict=True))


def _pairs(graph: Graph, state: int, end: str) -> None:
    """The bigrams with `state` at this end. A click makes the other end the centre."""
    other = "target" if end == "source" else "source"
    rows = steps.bigram_list(run, **{end: state})
    st.caption(literal.worded(f"Word pairs {'out of' if end == 'source' else 'into'} it"))
    rows = names.named(run, rows, other)
    name = (rows["name"] + " " + rows["mark"]).str.strip().where(rows[other].notna(), "")
    shown = rows[["bigram", "count", other]].assign(state=name)
    figures.table(shown, end, lambda row: _centre(row[other]), hidden=(other,), height=215)


def _centre(state: int | None) -> None:
    if state is not None:
        view.put(state=state, scope="around", edge=None, walk=None)
        reveal()


def _state(graph: Graph) -> int:
    return state_parts.chosen_state(graph.states, graph.openings())


def _around(graph: Graph, paint: str, most: int) -> None:
    state, edge = _state(graph), _edge(graph)
    with controls:
        view.select("State", "state", graph.titles(), state, **_BARE)
        rank = view.segments("Rank by", "rank", literal.titles(_RANKS), **_BARE)
    with lead:
        name, count = graph.states.loc[state, ["name", "count"]]
        literal.lead(f"What comes before and after the {count:,} tokens of “{name}”.")
    path, step = _walk(graph, state)
    with st.container(horizontal=True, gap="medium", wrap=False):
        with st.container():
            graphs.around(graph, graph.walk(path), step, paint, rank, most, edge)
        if edge:
            with st.container(width=_PANEL):
                _edge_panel(graph, edge)
    left, right = st.columns([5, 2], gap="medium")
    with left:
        if edge:
            _examples(_numbers(edge.split("-")), "this band")
        else:
            _examples(path, "this walk")
    with right:
        _pairs(graph, state, "source")
        _pairs(graph, state, "target")
        state_parts.open_button(run, state)


def _network(graph: Graph, scope: str, paint: str, most: int) -> None:
    edges = graph.backbone(most) if scope == "backbone" else graph.top(most)
    if edges.empty:
        raise InputError("No transition fits these choices. Choose another type or view.")
    state, edge = _state(graph), _edge(graph)
    with lead:
        which = (
            "form the backbone" if scope == "backbone" else "join the commonest states most often"
        )
        literal.lead(f"Of this run's {len(graph.edges):,} transitions, these {len(edges)} {which}.")
    with st.container(horizontal=True, gap="medium", wrap=False):
        with st.container():
            graphs.network(graph, edges, _SCOPES[scope].lower(), paint, state, edge)
        with st.container(width=_PANEL, gap="xsmall"):
            if edge:
                _edge_panel(graph, edge)
            else:
                state_parts.heading(run, state, graph.states)
                st.button("Walk from here", icon=":material/route:", on_click=_centre, args=[state])
                _pairs(graph, state, "source")
                _pairs(graph, state, "target")
    if edge:
        _examples(_numbers(edge.split("-")), "this arrow")
    st.subheader(literal.worded("Hubs, over all sentences"), anchor=False)
    hubs = graph.states.nlargest(100, "neighbours")
    hubs = hubs[["state", "name", "mark", "neighbours", "pagerank"]]
    figures.table(hubs, "hubs", lambda row: _centre(row["state"]))


def _constructions(graph: Graph, paint: str, most: int) -> None:
    with controls:
        length = view.select("Length", "length", {n: f"{n} states" for n in range(2, 6)}, **_BARE)
        rank = view.segments("Rank by", "order", literal.titles(_RANKS), "npmi", **_BARE)
    order = "surprise" if rank == "npmi" else rank
    with bar.options():
        wordy = order == "surprise" and is_text(run)
        wordy = wordy and not view.toggle("With numbers and punctuation", "marks")
    with lead:
        literal.lead(f"This run's paths of {length} states that {literal.worded(_CLAIMS[order])}.")
    found = run.constructions(length, order, most=min(most, 80), wordy=wordy)
    if found.empty:
        raise InputError(f"No path of {length} states does so often enough. Rank by count.")
    graphs.chains(graph, found, paint, order)


def _between_states(scope: str) -> None:
    with bar.options():
        usual = 16 if scope in ("around", "constructions") else 80
        most = view.select("Edges", "edges", [16, 30, 80, 150, 300, 500], usual)
        kind = view.select("Type", "type", EDGE_TYPES) if run.record.has_function_words else "all"
        paint = view.select("Colour by", "paint", atlas.colourings(run))
    graph = Graph(run, kind)
    if scope == "around":
        _around(graph, paint, most)
    elif scope == "constructions":
        _constructions(graph, paint, most)
    else:
        _network(graph, scope, paint, most)


with shell.page("Transitions"):
    run, lead = bar.states(), st.container()
    controls = st.container(horizontal=True, vertical_alignment="center")
    with controls:
        scope = view.segments("Show", "scope", literal.titles(_SCOPES), **_BARE)
    with shell.guarded():
        if scope == "overview":
            diagram = roles.diagram(run, controls)
            with lead:
                literal.lead(roles.finding(diagram))
            roles.show(diagram)
        elif scope == "sentence":
            sentence_path.show(run, lead, controls)
        else:
            _between_states(scope)
    with bar.options():
        name = figures.file_name([run], "network.graphml")
        figures.download("The network as GraphML", partial(export.graphml, run), name)
