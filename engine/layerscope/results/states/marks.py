"""The states by the user's marks, and those that wait for one."""

import pandas as pd

from layerscope.results.states import names, tags
from layerscope.results.states.scope import Scope
from layerscope.store import user

CATEGORIES = user.CATEGORIES
QUEUE = "To judge"


def groups(run: Scope) -> dict[str, pd.Series]:
    """The states of the queue, all that have a mark or a name, and those of each category."""
    states = names.states(run)
    found = {QUEUE: unjudged(run), "Marked": states[states["state"].isin(run.marks())]}
    found |= {category: states[states["mark"] == category] for category in CATEGORIES}
    return {name: own["state"] for name, own in found.items()}


def unjudged(run: Scope) -> pd.DataFrame:
    """The states that align with no tag and have no mark, commonest first."""
    states = names.states(run)
    aligned = [state for each in tags.aligned(run).values() for state in each.index]
    return states[~states["state"].isin(aligned) & (states["mark"] == "")]


def next_unjudged(run: Scope, state: int) -> int | None:
    """The next rarer one after a state, or else the commonest other."""
    order, waiting = names.states(run)["state"], unjudged(run)["state"]
    later = waiting[waiting.index > order.index[order == state][0]]
    return next((int(each) for each in (*later, *waiting) if each != state), None)
