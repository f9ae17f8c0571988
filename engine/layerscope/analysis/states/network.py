"""The directed network of transitions between decoded states."""

from typing import Any

import pandas as pd

EDGE_TYPES = (
    "function to function",
    "function to content",
    "content to function",
    "content to content",
)


def typed(transitions: pd.DataFrame, states: pd.DataFrame) -> pd.DataFrame:
    """Add each edge's `type`. A function state is one whose pieces are mostly function words."""
    is_content = (states.set_index("state")["function_share"] <= 0.5).astype(int)
    code = 2 * transitions["source"].map(is_content) + transitions["target"].map(is_content)
    return transitions.assign(type=pd.Categorical.from_codes(code, list(EDGE_TYPES)))


def backbone(transitions: pd.DataFrame, most: int) -> pd.DataFrame:
    """The edges that weigh most for their two ends, by the disparity filter of Serrano et al.

    Of a node's k edges, one with share p of its weight would arise by chance with (1 - p)^(k - 1).
    Unlike a cut by count, this also keeps the defining edges of rarer states.
    """
    edges = transitions[transitions["source"] != transitions["target"]]

    def chance(end: str) -> pd.Series:
        counts = edges.groupby(end)["count"]
        return (1 - edges["count"] / counts.transform("sum")) ** (counts.transform("size") - 1)

    weaker_end = pd.concat([chance("source"), chance("target")], axis=1).max(axis=1)
    return edges.loc[weaker_end.nsmallest(most).index]


def among(transitions: pd.DataFrame, states: pd.Series, most: int) -> pd.DataFrame:
    inside = transitions["source"].isin(states) & transitions["target"].isin(states)
    return transitions[inside & (transitions["source"] != transitions["target"])].head(most)


def graph(transitions: pd.DataFrame) -> Any:
    import networkx as nx  # slow to import

    network = nx.DiGraph()
    columns = (transitions[name].tolist() for name in ("source", "target", "count"))
    network.add_weighted_edges_from(zip(*columns, strict=True))
    return network


def hubs(transitions: pd.DataFrame) -> pd.DataFrame:
    """For each state: its distinct `neighbours` on either side, and its `pagerank`."""
    import networkx as nx

    network = graph(transitions)
    ranks = nx.pagerank(network)
    rows = [(s, len(set(nx.all_neighbors(network, s)) - {s}), ranks[s]) for s in sorted(network)]
    return pd.DataFrame(rows, columns=["state", "neighbours", "pagerank"])
