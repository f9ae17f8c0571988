"""The views of the transitions: around a state, as a network, and as constructions."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Any

import pandas as pd

from layerscope.results import look
from layerscope.results.canvas.packing import Scene
from layerscope.results.canvas.states import described, nodes
from layerscope.results.look import in_order
from layerscope.results.states.graph import FEWEST_SURPRISING, Graph, Walk
from layerscope.results.states.scope import Scope

MOST_AROUND = 16  # edges, unless a reader asks for more
_ORDERS = {"surprise": "Surprise", "beyond": "Beyond the words", "count": "Count"}
_ENDS = ["source", "target"]
_FIGURES = {  # by rank: how a band shows it, and what that is
    "count": ("{:,}", "count"),
    "npmi": ("{:.2f}", "npmi"),
    "beyond": ("{:.1f}\u00d7", "count over one more than the words alone would give"),
}


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def facts(run: Scope, edge: Any) -> str:
    """`edge` is a row of `Graph.edges`."""
    alone = "" if pd.isna(edge.expected) else f", {edge.expected:,.1f} by the words alone"
    return run.record.nouns.say(f"{_times(edge.count)}{alone} · npmi {edge.npmi:.2f}")


def _edge(run: Scope, edge: Any, names: Mapping[Any, str]) -> dict[str, Any]:
    tip = [in_order([names[edge.source], names[edge.target]]), facts(run, edge)]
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


def hubs(
    graph: Graph,
    states: pd.DataFrame,
    centre: int | None = None,
    rank: str = "count",
    most: int = MOST_AROUND,
    taken: Collection[tuple[int, int]] = (),
) -> dict[int, dict[str, Any]]:
    """The `facts` and the two `sides` of this state, or of each of the `described` states.

    The steps that are `taken` are shown whatever their rank.
    """
    names, lines = states["name"].to_dict(), states["facts"].to_dict()
    loops = graph.loops().to_dict()
    found: dict[int, dict[str, Any]] = {
        state: {
            "centre": state,
            "facts": lines[state].split(" · "),
            "sides": [{"rows": [], "rest": "None"} for _ in range(2)],
        }
        for state in (states.index.tolist() if centre is None else [centre])
    }
    for state in found.keys() & loops:
        found[state]["facts"].append(f"follows itself {_times(loops[state])}")
    sides = (graph.before(centre, rank), graph.after(centre, rank))
    for at, (edges, own, other) in enumerate(zip(sides, _ENDS[::-1], _ENDS, strict=True)):
        is_shown = edges.groupby(own).cumcount() < most // 2
        is_shown |= pd.MultiIndex.from_frame(edges[_ENDS]).isin(taken)
        for row in edges[is_shown].itertuples():
            side = found[getattr(row, own)]["sides"][at]
            side["rest"] = ""
            side["rows"].append(
                _edge(graph.run, row, names)
                | {"other": getattr(row, other), "walked": (row.source, row.target) in taken}
                | {"pair": row.pair, "pairCount": row.pair_count}
                | {"figure": _FIGURES[rank][0].format(getattr(row, rank))}
            )
        shown = edges[is_shown].groupby(own)["share"].sum().to_dict()
        for state, more in edges.loc[~is_shown, own].value_counts().to_dict().items():
            rest = f"and {more:,} more, {1 - shown[state]:.0%} of the transitions"
            found[state]["sides"][at]["rest"] = rest
    return found


def around(
    graph: Graph,
    walk: Walk,
    step: int,
    colouring: str,
    rank: str = "count",
    most: int = MOST_AROUND,
    edge: str | None = None,
) -> Scene:
    states, legend = described(graph.run, colouring)
    state, say = walk.states[step], graph.run.record.nouns.say
    taken = set(pairwise(walk.states[max(0, step - 1) : step + 2]))
    hub = hubs(graph, states, state, rank, most, taken)[state]
    others = [row["other"] for side in hub["sides"] for row in side["rows"]]
    known = {node["state"]: node for node in nodes(states.loc[[*walk.states, *others]])}
    floor = "" if rank == "count" else f", if seen {FEWEST_SURPRISING} times or more"
    figure = _FIGURES[rank][1] + floor
    shown = {
        "title": _title(graph, f"around state {state}"),
        "caption": say(
            f"A thicker band is commoner. On it stands its {figure}; above it, its "
            "commonest word pair and how often that pair occurs."
        ),
        "how": say("Click a state to walk there, or a band for its word pairs."),
        "legend": legend,
        "nodes": known,
        "trail": [known[s] | {"word": w} for s, w in zip(walk.states, walk.words, strict=True)],
        "step": step,
        "trailNote": say(_trail_note(walk)),
        "edge": edge,
    }
    return Scene("around", shown | hub)


def network(
    graph: Graph, edges: pd.DataFrame, subject: str, colouring: str, state: int, edge: str | None
) -> Scene:
    states, legend = described(graph.run, colouring)
    names, say = states["name"].to_dict(), graph.run.record.nouns.say
    own = states[states["state"].isin({*edges["source"], *edges["target"]})]
    places = own[["x", "y"]].to_numpy().tolist()
    shown = {
        "title": _title(graph, subject),
        "caption": f"{look.sampled(len(edges), len(graph.edges), 'transitions')}, thicker if "
        "frequent.",
        "how": say("Click a state or an arrow for its word pairs; scroll to zoom."),
        "legend": [legend[code] for code in sorted(set(own["code"]))],
        "nodes": [node | {"x": x, "y": y} for node, (x, y) in zip(nodes(own), places, strict=True)],
        "edges": [
            _edge(graph.run, row, names)
            | {"ends": own.index.get_indexer([row.source, row.target]).tolist()}
            for row in edges.itertuples()
        ],
        "state": None if edge else state,
        "edge": edge,
    }
    return Scene("network", shown)


def chains(graph: Graph, found: pd.DataFrame, colouring: str, order: str) -> Scene:
    """`found` holds rows of `run.constructions`."""
    states, legend = described(graph.run, colouring)
    say = graph.run.record.nouns.say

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

    shown = {
        "title": _title(graph, say(f"constructions ({_ORDERS[order].lower()})")),
        "caption": say(
            "Each row is a run of states, and each box has the commonest words of one. "
            "The count is that of the whole row, whatever its words."
        ),
        "how": say("Click a row for its sentences, and for what comes next."),
        "legend": legend,
        "figure": say("by words alone") if order == "beyond" else "npmi",
        "chains": [chain(row) for row in found.itertuples()],
    }
    return Scene("chains", shown)
