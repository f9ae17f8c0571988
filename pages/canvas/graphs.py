"""The views of the transitions: what each is sent, and what a click in it chooses."""

from itertools import pairwise
from typing import Any

import pandas as pd

from layerscope.results import look
from layerscope.results.look import in_order
from layerscope.results.states.graph import FEWEST_SURPRISING, Graph, Walk
from pages.canvas.mount import Message, mount
from pages.canvas.states import described, nodes
from pages.widgets import view
from pages.widgets.literal import worded

LONGEST_WALK = 12
_ORDERS = {"surprise": "Surprise", "beyond": "Beyond the words", "count": "Count"}
_FIGURES = {  # by rank: how a band shows it, and what that is
    "count": ("{:,}", "count"),
    "npmi": ("{:.2f}", "npmi"),
    "beyond": ("{:.1f}\u00d7", "count over one more than the words alone would give"),
}


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def facts(edge: Any) -> str:
    """`edge` is a row of `Graph.edges`."""
    alone = "" if pd.isna(edge.expected) else f", {edge.expected:,.1f} by the words alone"
    return worded(f"{_times(edge.count)}{alone} · npmi {edge.npmi:.2f}")


def _edge(edge: Any, states: pd.DataFrame) -> dict[str, Any]:
    tip = [
        in_order(states.loc[[edge.source, edge.target], "name"]),
        facts(edge),
    ]
    if edge.pair:
        tip.append(f"Its commonest pair, “{edge.pair}”, {_times(edge.pair_count)}")
    return {"edge": f"{edge.source}-{edge.target}", "count": edge.count, "tip": tip}


def _title(graph: Graph, subject: str) -> str:
    scope = ", validation only" if graph.run.validation else ""
    kind = "" if graph.kind == "all" else f", {graph.kind}"
    return f"{graph.run.name}: {subject}{scope}{kind}"


def _trail_note(walk: Walk) -> str:
    if len(walk.states) == 1:
        return "Click a state on either side to extend this phrase"
    taken = "This walk" if walk.count is None else f"This walk is taken {_times(walk.count)}"
    if walk.quoted:
        return f"{taken}, and {_times(walk.quoted)} with these words"
    start = "No sentence takes this walk" if walk.count == 0 else taken
    return f"{start}; its words are joined from word pairs"


def _stepped(walk: list[int], at: int, state: int, side: int) -> tuple[list[int], int]:
    """The walk, and the place in it, after a step back (side -1) or on (1) from place `at`."""
    if 0 <= at + side < len(walk) and walk[at + side] == state:
        return walk, at + side
    if side < 0:
        return [state, *walk[at:]][:LONGEST_WALK], 0
    longer = [*walk[: at + 1], state][-LONGEST_WALK:]
    return longer, len(longer) - 1


def around(
    graph: Graph, walk: Walk, step: int, colouring: str, rank: str, most: int, edge: str | None
) -> None:
    states, legend = described(graph.run, colouring)
    state, walked = walk.states[step], set(pairwise(walk.states))
    taken = set(pairwise(walk.states[max(0, step - 1) : step + 2]))

    def side(edges: pd.DataFrame, end: str) -> dict[str, Any]:
        is_walked = pd.MultiIndex.from_frame(edges[["source", "target"]]).isin(taken)
        is_shown = is_walked | edges.index.isin(edges.index[: most // 2])
        shown, rest = edges[is_shown], edges[~is_shown]
        rows = [
            _edge(row, states)
            | {"other": other, "walked": (row.source, row.target) in walked}
            | {"pair": row.pair, "pairCount": row.pair_count}
            | {"figure": _FIGURES[rank][0].format(getattr(row, rank))}
            for row, other in zip(shown.itertuples(), nodes(states.loc[shown[end]]), strict=True)
        ]
        more = f"and {len(rest):,} more, {1 - shown['share'].sum():.0%} of the transitions"
        return {"rows": rows, "rest": more if len(rest) else "" if rows else "None"}

    def chosen(message: Message) -> None:
        if "edge" in message:
            return view.put(edge=message["edge"])
        path, at = walk.states, int(message.get("step", step))
        if "side" in message:
            path, at = _stepped(path, at, message["state"], message["side"])
        return view.put(walk=path, step=at, state=path[at], edge=None)

    lines = states.at[state, "facts"].split(" · ")
    if loops := int(graph.edge(state, state)["count"].sum()):
        lines.append(f"follows itself {_times(loops)}")
    floor = "" if rank == "count" else f", if seen {FEWEST_SURPRISING} times or more"
    figure = _FIGURES[rank][1] + floor
    shown = {
        "title": _title(graph, f"around state {state}"),
        "caption": worded(
            f"A thicker band is commoner. On it stands its {figure}; above it, its "
            "commonest word pair and how often that pair occurs."
        ),
        "how": worded("Click a state to walk there, or a band for its word pairs."),
        "legend": legend,
        "centre": nodes(states.loc[[state]])[0],
        "facts": lines,
        "sides": [
            side(graph.before(state, rank), "source"),
            side(graph.after(state, rank), "target"),
        ],
        "trail": [
            node | {"word": word}
            for node, word in zip(nodes(states.loc[walk.states]), walk.words, strict=True)
        ],
        "step": step,
        "trailNote": worded(_trail_note(walk)),
        "edge": edge,
    }
    mount("around", shown, chosen)


def network(
    graph: Graph, edges: pd.DataFrame, subject: str, colouring: str, state: int, edge: str | None
) -> None:
    states, legend = described(graph.run, colouring)
    own = states[states["state"].isin({*edges["source"], *edges["target"]})]
    places = own[["x", "y"]].to_numpy().tolist()
    shown = {
        "title": _title(graph, subject),
        "caption": f"{look.sampled(len(edges), len(graph.edges), 'transitions')}, thicker if "
        "frequent.",
        "how": worded("Click a state or an arrow for its word pairs; scroll to zoom."),
        "legend": [legend[code] for code in sorted(set(own["code"]))],
        "nodes": [node | {"x": x, "y": y} for node, (x, y) in zip(nodes(own), places, strict=True)],
        "edges": [
            _edge(row, states) | {"ends": own.index.get_indexer([row.source, row.target]).tolist()}
            for row in edges.itertuples()
        ],
        "state": None if edge else state,
        "edge": edge,
    }
    mount("network", shown, lambda m: view.put(state=m.get("state", state), edge=m.get("edge")))


def chains(graph: Graph, found: pd.DataFrame, colouring: str, order: str) -> None:
    """`found` holds rows of `run.constructions`."""
    states, legend = described(graph.run, colouring)

    def chain(row: Any) -> dict[str, Any]:
        own = states.loc[row.states]
        slots = [
            {"words": " · ".join(words), "colour": colour}
            for words, colour in zip(row.slots, own["colour"], strict=True)
        ]
        tip = [in_order(own["name"]), f"{_times(row.count)}, in {row.fillings:,} fillings"]
        figure, bar = f"{row.npmi:.2f}", row.npmi
        if order == "beyond":
            figure, bar = f"{row.expected:,.1f}", row.expected / row.count
        return {"slots": slots, "count": row.count, "figure": figure, "bar": bar, "tip": tip}

    def chosen(message: Message) -> None:
        path = found["states"].iloc[message["chain"]]
        view.put(scope="around", walk=path, step=len(path) - 1, state=path[-1], edge=None)

    shown = {
        "title": _title(graph, worded(f"constructions ({_ORDERS[order].lower()})")),
        "caption": worded(
            "Each row is a run of states, and each box has the commonest words of one. "
            "The count is that of the whole row, whatever its words."
        ),
        "how": worded("Click a row for its sentences, and for what comes next."),
        "legend": legend,
        "figure": worded("by words alone") if order == "beyond" else "npmi",
        "chains": [chain(row) for row in found.itertuples()],
    }
    mount("chains", shown, chosen)
