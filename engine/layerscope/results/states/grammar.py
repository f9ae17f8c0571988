"""A run's states in roles, and the transitions between those. It needs only the stored counts."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from scipy import sparse

from layerscope.analysis.states import roles as grouping
from layerscope.analysis.states.counts import fold, regrouped
from layerscope.errors import InputError
from layerscope.results.run import cached
from layerscope.results.states import names
from layerscope.results.states.scope import Scope, counted, is_text
from layerscope.store import thinning

USUAL = 24
MOST = 96


@dataclass(frozen=True)
class Grammar:
    roles: pd.DataFrame  # role, name, states, tokens; the largest first
    states: pd.DataFrame  # state, role
    transitions: pd.DataFrame  # source, target, count; the commonest first
    bits: float  # what a token's role tells of the next one's


def grammar(run: Scope, roles: int = USUAL) -> Grammar:
    """Its states grouped by the company they keep. Roles and their names are those of all
    sentences; the counts and the bits are those of the scope."""
    role, sizes = role_of(run, roles), counted(run, "states")
    table = sizes["count"].groupby(sizes["state"].map(role)).agg(states="size", tokens="sum")
    table = reading(run, roles).described[["name"]].join(table).fillna(0)
    steps = regrouped(counted(run, "transitions"), role)[["source", "target", "count"]]
    return Grammar(
        table.astype({"states": int, "tokens": int}).rename_axis("role").reset_index(),
        role.reset_index(),
        steps,
        grouping.bits(grouping.matrix(steps, len(table))),
    )


def role_of(run: Scope, roles: int = USUAL) -> pd.Series:
    """By state, for those that occur. The largest role is number 0."""
    if not isinstance(roles, Integral) or not 1 <= roles <= MOST:
        raise InputError(f"A grammar has 1 to {MOST} roles, not {roles!r}.")
    whole = run.scope()

    def search() -> pd.Series:
        sizes = counted(whole, "states").set_index("state")["count"].sort_index()
        counts = grouping.matrix(counted(whole, "transitions"), run.record.states)
        words = cached(whole, "words of roles", lambda: _words(whole))
        found = grouping.search(counts[sizes.index][:, sizes.index], words[sizes.index], roles)
        rank = np.argsort(np.argsort(-np.bincount(found, sizes), kind="stable"))
        return pd.Series(rank[found], sizes.index, name="role")

    return cached(whole, ("roles", roles), search)


def _words(run: Scope) -> sparse.csr_array:
    """Tokens by [state, word], as a slim copy lists them, so that it has the same roles.

    A residue is no word: it occurs in every structure, and is not held to one role.
    """
    if not is_text(run):
        return sparse.csr_array((run.record.states, 0))
    table = thinning.words(run.table("state_words"), run.folder)
    word, words = pd.factorize(fold(table["piece"]))
    places = table["state"].to_numpy(), word
    return sparse.csr_array(
        (table["count"].to_numpy(float), places), (run.record.states, len(words))
    )


def reading(run: Scope, roles: int = USUAL) -> names.Reading:
    """Each role is read as one large state would be."""
    key = ("roles read", roles, *names.tagging(run))
    return cached(run.scope(), key, lambda: names.read(run.scope(), role_of(run, roles)))


def titles(run: Scope, roles: int = USUAL) -> pd.Series:
    """By role: its number and name, since two roles may be named alike."""
    name = reading(run, roles).described["name"].sort_index()
    return name.index.astype(str) + " · " + name
