"""An item's stored neighbours, at one layer and through depth."""

from typing import Any

import numpy as np
import pandas as pd

from layerscope.data.dataset import find_column
from layerscope.errors import InputError
from layerscope.results.profile import items, stored
from layerscope.results.profile.stored import StoredProfile


def at(run: StoredProfile, layer: int) -> np.ndarray:
    """Row numbers [items, up to 10], nearest first; -1 where there are none."""
    return stored.views(run)["neighbours"][stored.place(run, layer)]


def most(run: StoredProfile) -> int:
    """How many are stored of each item."""
    return int(stored.views(run)["neighbours"].shape[2])


def kin(run: StoredProfile, item: int) -> np.ndarray | None:
    """Which items [N] share this one's value of --exclude-same, if this copy holds the column."""
    columns, excluded = items.columns(run), run.record.options.exclude_same
    if not excluded:
        return None
    try:
        values = columns[find_column(excluded, list(columns))]
    except InputError:
        return None
    return (values == values.iloc[item]).to_numpy(bool, na_value=False)


def of_item(run: StoredProfile, item: int, layer: int, *, hide_kin: bool = False) -> np.ndarray:
    near = at(run, layer)[item].astype(int)
    near, left_out = near[near >= 0], kin(run, item) if hide_kin else None
    return near if left_out is None else near[~left_out[near]]


def table(
    run: StoredProfile, item: int, layer: int, label: str | None = None, *, hide_kin: bool = False
) -> pd.DataFrame:
    """As `items.shown`, with a mark on those that --exclude-same leaves out."""
    near, left_out = of_item(run, item, layer, hide_kin=hide_kin), kin(run, item)
    found = items.shown(run, near.tolist(), label)
    if left_out is not None and left_out[near].any():
        mark = f"same {run.record.options.exclude_same}"
        found.insert(1, "left_out", np.where(left_out[near], mark, ""))
    return found


def through_depth(
    run: StoredProfile, item: int, label: str | None = None, *, hide_kin: bool = False
) -> pd.DataFrame:
    """For each layer: how the item's neighbours change, and the nearest as in `items.shown`."""
    compared = {"same_label": run.table("labels")[label]} if label else {}
    if (words := items.words(run)) is not None and label != "word":
        compared[f"same_{items.noun(run)}"] = words
    rows, nearest, before = [], {}, None
    for place, layer in enumerate(stored.spread_layers(run)):
        near = of_item(run, item, layer, hide_kin=hide_kin)
        row: dict[str, Any] = {"layer": layer}
        row["kept_from_before"] = "" if before is None else _share(np.isin(near, before))
        for name, values in compared.items():
            own = values.iloc[item]
            row[name] = items.NO_LABEL if pd.isna(own) else _share(values.iloc[near] == own)
        rows.append(row)
        if len(near):
            nearest[place] = int(near[0])
        before = near
    found = items.shown(run, list(nearest.values()), label)
    return pd.DataFrame(rows).join(found.set_axis(list(nearest)))


def near_copies(run: StoredProfile, layer: int) -> pd.DataFrame:
    """Examples beside their originals. Empty if the run stored none."""
    if not run.folder.has("near_copy_pairs"):
        return pd.DataFrame()
    pairs, known = stored.rows_of(run, "near_copy_pairs", layer), items.table(run)
    shown = known["item" if "item" in known else "id"].to_numpy()
    sides = {"near_copy": shown[pairs["row"]], "original": shown[pairs["twin"]]}
    return pd.DataFrame({**sides, "row": pairs["row"].to_numpy()})


def _share(hits: Any) -> str:
    return f"{hits.sum()} of {len(hits)}"
