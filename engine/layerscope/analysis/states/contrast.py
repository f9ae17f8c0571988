"""What contextualisation changes: a piece's company, and the spread of function words."""

import numpy as np
import pandas as pd
from scipy import sparse

HEAD_STATES = 50


def changed_company(before: pd.DataFrame, after: pd.DataFrame, least: int = 20) -> pd.DataFrame:
    """For two `state_words` tables: how far each frequent piece's company moved, from 0 to 1.

    A piece's company is the mix of its states' word lists, sum_s P(s | piece) P(other | s).
    The change is the total variation distance between its two companies.
    """
    vocabulary = pd.Index(pd.concat([before["piece"], after["piece"]]).unique())
    totals = [table.groupby("piece")["count"].sum() for table in (before, after)]
    counts = pd.concat(totals, axis=1).fillna(0).min(axis=1)
    frequent = counts[counts >= least].nlargest(2000)
    if frequent.empty:
        return pd.DataFrame(columns=["piece", "count", "change"])

    def company(table: pd.DataFrame) -> sparse.csr_array:
        where = (vocabulary.get_indexer(table["piece"]), table["state"].to_numpy())
        shape = (len(vocabulary), table["state"].max() + 1)
        count = table["count"]
        of_piece = count / count.groupby(table["piece"]).transform("sum")
        of_state = count / count.groupby(table["state"]).transform("sum")
        states = sparse.csr_array((of_piece, where), shape)[vocabulary.get_indexer(frequent.index)]
        return states @ sparse.csr_array((of_state, where), shape).T

    change = abs(company(before) - company(after)).sum(axis=1) / 2
    table = pd.DataFrame(
        {"piece": frequent.index, "count": frequent.to_numpy(int), "change": change}
    )
    return table.sort_values("change", ascending=False, ignore_index=True)


def function_spread(states: pd.DataFrame) -> dict[str, float]:
    """For states sorted by count: where the function words are."""
    function = states["function"].to_numpy(float)
    share = function / states["count"]
    total = function.sum() or 1
    return {
        "in_head_states": float(function[:HEAD_STATES].sum() / total),
        "states_for_90_percent": int(np.searchsorted(np.sort(function)[::-1].cumsum(), 0.9 * total))
        + 1,
        "mixed_states": float(((share >= 0.1) & (share <= 0.9)).mean()),
    }
