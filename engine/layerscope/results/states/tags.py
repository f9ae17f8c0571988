"""The tags that a run's states carry, over every corpus that it is grounded on."""

import numpy as np
import pandas as pd

from layerscope.results.states.scope import Scope

_MOST_TAGS = 9


def tagsets(run: Scope) -> list[str]:
    return [each.title(name) for each in run.groundings() for name in each.tagsets]


def shares(run: Scope) -> pd.DataFrame:
    """The `count` and `share` of each `tag` in each `state`, for every `tagset`."""
    empty = pd.DataFrame(columns=["state", "tag", "count", "tagset", "share"])
    return pd.concat([each.shares for each in run.groundings()] or [empty], ignore_index=True)


def main(run: Scope) -> pd.DataFrame:
    """The tags that half of a state's words or more carry, each with a `title`."""
    tags = shares(run)
    tags = tags[(tags["share"] >= 0.5) & (tags["tag"] != "")]
    return tags.assign(title=tags["tagset"] + ": " + tags["tag"])


def aligned(run: Scope) -> dict[str, pd.Series]:
    """By tag set, the tag of each state that aligns with one."""
    return {name: tags for each in run.groundings() for name, tags in each.tags_of_states.items()}


def _given(run: Scope, tagset: str) -> pd.DataFrame:
    tags = shares(run)
    return tags[(tags["tagset"] == tagset) & (tags["tag"] != "")]


def commonest_first(run: Scope, tagset: str) -> pd.Index:
    counts = _given(run, tagset).groupby("tag")["count"].sum()
    return counts.sort_values(ascending=False, kind="stable").index


def split(run: Scope, tagset: str, rows: pd.DataFrame) -> pd.DataFrame:
    """For rows of states or transitions: the share of each of the commonest tags, and the rest.

    A transition has the mean of its two states. A state with no tagged token is all rest.
    """
    common = commonest_first(run, tagset)[:_MOST_TAGS]
    wide = _given(run, tagset).pivot(index="state", columns="tag", values="share")[common]
    ends = rows.columns.intersection(["state", "source", "target"])
    means = np.mean([wide.reindex(rows[end]).fillna(0) for end in ends], axis=0)
    table = pd.DataFrame(means, rows.index, common)
    return table.assign(**{"(other or untagged)": (1 - table.sum(axis=1)).clip(lower=0)})
