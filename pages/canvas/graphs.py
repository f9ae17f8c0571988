"""The views of the transitions: what a click in each chooses."""

import pandas as pd

from layerscope.results.canvas import graphs
from layerscope.results.states.graph import Graph, Walk
from pages.canvas.mount import Message, mount
from pages.widgets import view

LONGEST_WALK = 12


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
    def chosen(message: Message) -> None:
        if "edge" in message:
            return view.put(edge=message["edge"])
        path, at = walk.states, int(message.get("step", step))
        if "side" in message:
            path, at = _stepped(path, at, message["state"], message["side"])
        return view.put(walk=path, step=at, state=path[at], edge=None)

    mount(graphs.around(graph, walk, step, colouring, rank, most, edge), chosen)


def network(
    graph: Graph, edges: pd.DataFrame, subject: str, colouring: str, state: int, edge: str | None
) -> None:
    scene = graphs.network(graph, edges, subject, colouring, state, edge)
    mount(scene, lambda said: view.put(state=said.get("state", state), edge=said.get("edge")))


def chains(graph: Graph, found: pd.DataFrame, colouring: str, order: str) -> None:
    """`found` holds rows of `run.constructions`."""

    def chosen(message: Message) -> None:
        path = found["states"].iloc[message["chain"]]
        view.put(scope="around", walk=path, step=len(path) - 1, state=path[-1], edge=None)

    mount(graphs.chains(graph, found, colouring, order), chosen)
