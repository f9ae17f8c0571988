"""The same tokens at several layers: how they flow from state to state, split and merge.

`states` has a row for each token and a column for each layer, in order of depth.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

OTHER = -1  # the branch that pools a layer's small states
_MOST_BRANCHES = 8
_LEAST_SHARE = 0.025
_FREQUENT = 20  # occurrences of a word, for it to be ranked
_MOST_WORDS = 2000


def kept(before: np.ndarray, after: np.ndarray) -> float:
    """The share of tokens that go to the commonest successor of their state."""
    moves = pd.DataFrame({"before": before, "after": after}).value_counts()
    return float(moves.groupby("before").max().sum() / moves.sum())


def line(states: pd.DataFrame, layer: int, state: int) -> dict[int, int]:
    """A state at each layer, for as long as each step keeps 2/3 of both states' tokens."""
    layers, found = states.columns.tolist(), {layer: state}
    at = layers.index(layer)
    for direction in (layers[at:], layers[at::-1]):
        for here, there in pairwise(direction):
            moved = states.loc[states[here] == found[here], there].value_counts()
            larger = max(moved.sum(), (states[there] == moved.index[0]).sum())
            if 3 * moved.iloc[0] < 2 * larger:
                break
            found[there] = int(moved.index[0])
    return dict(sorted(found.items()))


def branched(states: pd.DataFrame) -> pd.DataFrame:
    """The states of some tokens, with each layer's small ones pooled as `OTHER`."""

    def pooled(column: pd.Series) -> pd.Series:
        shares = column.value_counts(normalize=True).head(_MOST_BRANCHES)
        return column.where(column.isin(shares.index[shares >= _LEAST_SHARE]), OTHER)

    return states.apply(pooled)


def flow(branches: pd.DataFrame, tags: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each branch (`layer`, `state`), from left to right, and one for each link from it
    to a branch at the next layer (`next_layer`, `next`). Both have a `count` and a `tag`."""
    size = len(branches)
    steps = branches.melt(var_name="layer", value_name="state").astype({"layer": int})
    steps["tag"] = tags.array.take(np.tile(np.arange(size), branches.shape[1]))
    nodes = _tagged(steps.assign(place=_places(steps, tags))[["layer", "place", "state", "tag"]])
    later = steps[size:].reset_index(drop=True)
    links = steps[:-size].assign(next_layer=later["layer"], next=later["state"])
    return nodes.drop(columns="place"), _tagged(links)


def _tagged(rows: pd.DataFrame) -> pd.DataFrame:
    """For rows alike but for their `tag`: their `count`, the commonest `tag`, its `tag_share`."""
    by = rows.columns.drop("tag").tolist()
    table = rows[[*by, "tag"]].value_counts().reset_index(name="own")
    table["count"] = table.groupby(by)["own"].transform("sum")
    table["tag_share"] = table.pop("own") / table["count"]
    return table.drop_duplicates(by).sort_values(by, ignore_index=True)


def _places(steps: pd.DataFrame, tags: pd.Series) -> pd.Series:
    """Puts each branch amid its tokens and each token amid its branches, so few links cross.

    `steps` has the `state` of every token at one `layer`, then at the next.
    """
    token = tags.map(tags.value_counts().rank(method="first", ascending=False)).astype(float)
    branch, layers = steps.groupby(["layer", "state"]).ngroup(), len(steps) // len(tags)
    for _ in range(6):
        places = pd.Series(np.tile(token, layers)).groupby(branch).transform("mean")
        token = pd.DataFrame(places.to_numpy().reshape(layers, -1).T).rank().mean(axis=1)
    return places.mask(steps["state"] == OTHER, np.inf)


def _frequent(words: pd.Series) -> pd.Series:
    counts = words[words.str.isalpha()].value_counts().head(_MOST_WORDS)
    return counts[counts >= _FREQUENT]


def _shares(states: pd.DataFrame, words: pd.Series, counts: pd.Series) -> list[sparse.csr_array]:
    """For each layer, P(state | word): [words of `counts`, states]."""
    row = counts.index.get_indexer(words)
    listed, shape = row >= 0, (len(counts), states.to_numpy().max() + 1)
    weight = 1 / counts.to_numpy()[row[listed]]
    return [
        sparse.csr_array((weight, (row[listed], own[listed])), shape) for _, own in states.items()
    ]


def splits(states: pd.DataFrame, words: pd.Series) -> pd.DataFrame:
    """Frequent words by the `gain` in the entropy of their states, in bits, from the first layer to
    the layer where it is highest. `layer` is the first that has half of that gain."""
    counts = _frequent(words)
    entropy = np.zeros((len(counts), states.shape[1]))
    for at, shares in enumerate(_shares(states, words, counts)):
        shares.data *= -np.log2(shares.data)
        entropy[:, at] = shares.sum(axis=1).clip(0)  # a share may round to over 1
    table = pd.DataFrame({"word": counts.index, "count": counts.to_numpy()})
    table = table.assign(**_rise(entropy, states.columns))
    return table[table["gain"] >= 0.5].sort_values("gain", ascending=False, kind="stable")


def merges(states: pd.DataFrame, words: pd.Series) -> pd.DataFrame:
    """Pairs of frequent words by the `gain` in how far they share states, from 0 to 1 (the
    Bhattacharyya coefficient). They begin apart and are not spelt alike; a word is listed once."""
    counts = _frequent(words)
    roots = [shares.sqrt() for shares in _shares(states, words, counts)]
    shared = [sparse.triu(root @ root.T, 1, format="csr") for root in roots]
    first, second = sum((each >= 0.5 for each in shared[1:]), shared[0] >= 0.5).nonzero()
    curves = np.stack([each.toarray()[first, second] for each in shared], axis=1)
    least = np.minimum(counts.to_numpy()[first], counts.to_numpy()[second])
    table = pd.DataFrame({"word": counts.index[first], "other": counts.index[second]})
    table = table.assign(count=least, **_rise(curves, states.columns))
    table["state"] = _common_state(roots, first, second, states.columns.get_indexer(table["layer"]))
    table = table[(table["before"] < 0.1) & (table["word"].str[:3] != table["other"].str[:3])]
    sure = table["gain"] * table["count"] / (table["count"] + _FREQUENT)
    table = table.loc[sure.sort_values(ascending=False, kind="stable").index]
    return table[~table[["word", "other"]].stack().duplicated().groupby(level=0).any()[table.index]]


def _common_state(
    roots: list[sparse.csr_array], first: np.ndarray, second: np.ndarray, at: np.ndarray
) -> np.ndarray:
    """The state that each pair of words shares most, at the pair's own layer."""
    best = np.stack([(root[first] * root[second]).argmax(axis=1) for root in roots])
    return best[at, np.arange(len(at))]


def _rise(curves: np.ndarray, layers: pd.Index) -> dict[str, np.ndarray]:
    """Of [rows, layers]: the value `before`, the `gain` to the highest, and where it is half."""
    rise = curves - curves[:, :1]
    gain = rise.max(axis=1)
    halfway = (rise >= gain[:, None] / 2).argmax(axis=1)
    return {"layer": layers.to_numpy()[halfway], "before": curves[:, 0], "gain": gain}
