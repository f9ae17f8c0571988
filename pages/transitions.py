"""The transitions between states: around one state, by community, or as a network."""

from functools import partial

import pandas as pd
import streamlit as st

from layerscope.errors import InputError
from layerscope.results.look import in_order
from layerscope.results.share import export
from layerscope.results.states import atlas, names, sentences, steps
from layerscope.results.states.graph import EDGE_TYPES, Graph
from layerscope.results.states.scope import is_text
from pages.canvas import graphs
from pages.canvas.mount import reveal
from pages.widgets import bar, figures, literal, shell, state_parts, view

_SCOPES = {
    "around": "Around a state",
    "overview": "Overview",
    "constructions": "Constructions",
    "backbone": "Backbone",
    "top": "Top states",
}
_RANKS = {"count": "Count", "npmi": "Surprise"}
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
    row, ends = graph.edge(source, target).iloc[0], graph.states.loc[[source, target]]
    literal.title(in_order((ends["name"] + " " + ends["mark"]).str.strip()))
    literal.small(
        f"Transition {source} → {target} · {row['count']:,} times · npmi {row['npmi']:.2f}"
    )
    state_parts.bigram_table(graph.run, "bigrams", source, target)
    st.button("Close", icon=":material/close:", on_click=lambda: view.put(edge=None))


def _pairs(graph: Graph, state: int, end: str) -> None:
    """The bigrams with `state` at this end. A click makes the other end the centre."""
    other = "target" if end == "source" else "source"
    rows = steps.bigram_list(graph.run, **{end: state})
    st.caption(f"Word pairs {'out of' if end == 'source' else 'into'} it")
    rows = names.named(graph.run, rows, other)
    name = (rows["name"] + " " + rows["mark"]).str.strip().where(rows[other].notna(), "")
    shown = rows[["bigram", "count", other]].assign(state=name)
    figures.table(shown, end, lambda row: _centre(row[other]), hidden=(other,), height=215)


def _centre(state: int | None) -> None:
    if state is not None:
        view.put(state=state, scope="around", edge=None, walk=None)
        reveal()


def _around(graph: Graph, state: int, edge: str | None, paint: str, rank: str, most: int) -> None:
    path, step = _walk(graph, state)
    with st.container(horizontal=True, gap="medium", wrap=False):
        with st.container():
            graphs.around(graph, graph.walk(path), step, paint, rank, most, edge)
        if edge:
            with st.container(width=_PANEL):
                _edge_panel(graph, edge)
    left, right = st.columns([5, 2], gap="medium")
    with left, shell.guarded():
        st.subheader("Sentences that take this walk", anchor=False)
        found = sentences.examples(graph.run, path, 12)
        if found.empty:
            st.caption("None. Click an earlier word of the phrase to walk on from there.")
        literal.highlighted(zip(found["text"], found["start"], found["end"], strict=True))
    with right:
        _pairs(graph, state, "source")
        _pairs(graph, state, "target")
        state_parts.open_button(graph.run, state)


def _network(
    graph: Graph, edges: pd.DataFrame, subject: str, state: int, edge: str | None, paint: str
) -> None:
    if edges.empty:
        raise InputError("No transition fits these choices. Choose another type or view.")
    with st.container(horizontal=True, gap="medium", wrap=False):
        with st.container():
            graphs.network(graph, edges, subject, paint, state, edge)
        with st.container(width=_PANEL, gap="xsmall"):
            if edge:
                return _edge_panel(graph, edge)
            state_parts.heading(graph.run, state, graph.states)
            st.button("Walk from here", icon=":material/route:", on_click=_centre, args=[state])
            _pairs(graph, state, "source")
            return _pairs(graph, state, "target")


def _constructions(graph: Graph, paint: str, rank: str, length: int, most: int) -> None:
    run, order = graph.run, _RANKS[rank].lower()
    wordy = rank == "npmi" and is_text(run)
    found = run.constructions(length, order, most=min(most, 80), wordy=wordy)
    if found.empty:
        raise InputError(f"No run of {length} states recurs often enough. Rank by count.")
    graphs.chains(graph, found, paint, order)


def _open_community(row: figures.Row) -> None:
    view.put(scope="overview", community=row["community"], state=None, edge=None)
    reveal()


with shell.page("Transitions"):
    run = bar.states()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scope = view.segments("Show", "scope", _SCOPES)
        extras = st.container(horizontal=True, vertical_alignment="bottom")
        with st.popover("More"):
            usual = 16 if scope in ("around", "constructions") else 80
            most = view.select("Edges", "edges", [16, 30, 80, 150, 300, 500], usual)
            kind = (
                view.select("Type", "type", EDGE_TYPES) if run.record.has_function_words else "all"
            )
            paint = view.select("Colour by", "paint", atlas.colourings(run))
    graph = Graph(run, kind)
    communities, edge = graph.communities(), _edge(graph)
    opened = view.number("community", communities["community"].tolist())
    opened = opened if scope == "overview" else None
    state = state_parts.chosen_state(graph.states, graph.openings(opened))

    with shell.guarded():
        if scope == "around":
            with extras:
                view.select("State", "state", graph.titles(), state)
                rank = view.segments("Rank by", "rank", _RANKS)
            _around(graph, state, edge, paint, rank, most)
        elif scope == "constructions":
            with extras:
                length = view.segments(
                    "States in a row", "length", {n: str(n) for n in range(2, 6)}
                )
                rank = view.segments("Rank by", "order", dict(reversed(_RANKS.items())))
            _constructions(graph, paint, rank, length, most)
        elif opened is not None:
            back = partial(view.put, community=None)
            extras.button("All communities", icon=":material/arrow_back:", on_click=back)
            _network(
                graph, graph.community(opened, most), f"community {opened}", state, edge, paint
            )
        elif scope == "overview":
            graphs.groups(graph)
        else:
            edges = graph.backbone(most) if scope == "backbone" else graph.top(most)
            _network(graph, edges, _SCOPES[scope].lower(), state, edge, paint)

    left, right = st.columns(2)
    with left:
        st.subheader("Hubs", anchor=False)
        hubs = graph.states.nlargest(100, "neighbours")
        hubs = hubs[["state", "name", "mark", "neighbours", "pagerank"]]
        figures.table(hubs, "hubs", lambda row: _centre(row["state"]))
    with right:
        st.subheader("Communities", anchor=False)
        figures.table(communities.drop(columns="share"), "communities", _open_community)
    st.caption("Hubs and Louvain communities are those of the network over all sentences.")
    figures.download(
        "The whole network as GraphML", partial(export.graphml, run), "network.graphml"
    )
