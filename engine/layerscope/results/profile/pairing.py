"""Which items two profiles share."""

import numpy as np
import pandas as pd

from layerscope.data.dataset import row_ids
from layerscope.results.profile import items
from layerscope.results.profile.stored import StoredProfile


def shared_rows(run: StoredProfile, other: StoredProfile) -> tuple[np.ndarray, np.ndarray]:
    """Their rows in each run. Items are joined on their ids.

    Ids that may only count rows join nothing by themselves: the items must be known to be the same.
    """
    if run.record.items_hash == other.record.items_hash:
        return (np.arange(run.record.data.items),) * 2
    ours, theirs = (items.table(each).reset_index(names="row") for each in (run, other))
    if has_names(run) and has_names(other):
        keys = ["id"]
    elif "item" in ours and "item" in theirs:
        keys = ["id", "item"]
    else:
        return (np.empty(0, int),) * 2
    both = pd.merge(*(each.drop_duplicates(keys, keep=False) for each in (ours, theirs)), on=keys)
    return both["row_x"].to_numpy(), both["row_y"].to_numpy()


def has_names(run: StoredProfile) -> bool:
    """Whether its ids are surely no row numbers, which a slim copy may have in any case."""
    ids = run.table("items")["id"]
    if run.folder.is_slim and ids.tolist() == row_ids(len(ids)):
        return False
    return bool(run.record.options.id_column) or not ids.str.fullmatch(r"[\d:#]+").all()
