"""The directed network of transitions between decoded states."""

import networkx as nx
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


def strongest(transitions: pd.DataFrame, most: int) -> pd.DataFrame:
    """Of edges sorted by count, each state's commonest way in and way out."""
    leading = ~transitions.duplicated("source") | ~transitions.duplicated("target")
    return transitions[leading].head(most)


def hub_links(transitions: pd.DataFrame, hubs: pd.Series, members: pd.DataFrame) -> pd.DataFrame:
    """The `count` of transitions, in either direction, between each `hub` and `community`."""
    community = members.set_index("state")["community"]
    halves = [
        pd.DataFrame(
            {
                "hub": transitions[end],
                "community": transitions[other].map(community),
                "count": transitions["count"],
            }
        )[transitions[end].isin(hubs)]
        for end, other in (("source", "target"), ("target", "source"))
    ]
    return pd.concat(halves).dropna().astype(int).groupby(["hub", "community"]).sum().reset_index()


def graph(transitions: pd.DataFrame) -> nx.DiGraph:
    network = nx.DiGraph()
    columns = (transitions[name].tolist() for name in ("source", "target", "count"))
    network.add_weighted_edges_from(zip(*columns, strict=True))
    return network


def roles(transitions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """For each state: distinct neighbours, PageRank, and its Louvain community (largest first)."""
    network = graph(transitions)
    joined = nx.Graph()
    for a, b, weight in network.edges(data="weight"):
        joined.add_edge(a, b, weight=weight + joined.get_edge_data(a, b, {"weight": 0})["weight"])
    groups = sorted(nx.community.louvain_communities(joined, seed=seed), key=len, reverse=True)
    community = {state: number for number, group in enumerate(groups, 1) for state in group}
    ranks = nx.pagerank(network)
    rows = [(s, len(set(joined[s]) - {s}), ranks[s], community[s]) for s in sorted(network)]
    return pd.DataFrame(rows, columns=["state", "neighbours", "pagerank", "community"])


def communities(states: pd.DataFrame) -> pd.DataFrame:
    """Each community's size, and a `name` from its first states, content states before others."""
    is_function = states["function_share"].to_numpy() > 0.5
    groups = states.iloc[is_function.argsort(kind="stable")].groupby("community")
    name = groups["label"].agg(lambda each: " · ".join(each.drop_duplicates().head(3)))
    table = pd.DataFrame({"name": name, "states": groups.size(), "tokens": groups["count"].sum()})
    return table.sort_values("tokens", ascending=False, kind="stable").reset_index()
