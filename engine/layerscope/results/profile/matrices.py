"""Layer against layer, within one profile or between two: tables of `layer`, `other`, a value."""

from functools import partial

import numpy as np
import pandas as pd

from layerscope.analysis.curves.matrices import cross_overlap, mirrored, transposed
from layerscope.errors import InputError
from layerscope.results.comparison import display_names
from layerscope.results.profile import items, neighbours, stored
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import cached
from layerscope.results.view import View
from layerscope.store.folder import finished


def require_same_items(run: StoredProfile, other: StoredProfile) -> None:
    if run.record.items_hash != other.record.items_hash:
        raise InputError(
            "These runs hold different items, so their neighbours cannot be compared. "
            "Profile both models on the same data, with the same --limit and --seed."
        )


def overlap(run: StoredProfile, other: StoredProfile, k: int) -> pd.DataFrame:
    """Between two runs k is at most 10."""
    if other.id == run.id:
        table = run.table("layer_overlap")
        return mirrored(table[table["k"] == k], "overlap")
    require_same_items(run, other)
    if k > (most := neighbours.most(run)):
        raise InputError(f"Runs keep {most} neighbours of each item. Use k up to {most}.")
    if not (both := items.is_query(run) & items.is_query(other)).any():
        raise InputError("These runs share no queries. Use the same --queries and --seed.")

    def lists(of: StoredProfile) -> dict[int, np.ndarray]:
        return {layer: neighbours.at(of, layer)[both, :k] for layer in stored.spread_layers(of)}

    return cached(run, ("cross", other.id, k), lambda: cross_overlap(lists(run), lists(other)))


def cka(run: StoredProfile, other: StoredProfile) -> pd.DataFrame | None:
    """Between two runs it is None until it has been computed."""
    if other.id == run.id:
        return mirrored(run.table("cka"), "cka")
    require_same_items(run, other)
    if side := finished(run.folder.side_path(f"cka-{other.id}")):
        return side.table("cka")
    side = finished(other.folder.side_path(f"cka-{run.id}"))
    return transposed(side.table("cka")) if side else None


def imbalance(run: StoredProfile) -> pd.DataFrame | None:
    """From `layer` to `other`. None if the run is older than this measure."""
    return run.table("imbalance") if stored.holds(run, "imbalance") else None


def view(
    table: pd.DataFrame, measure: str, run: StoredProfile, other: StoredProfile, subtitle: str
) -> View:
    from layerscope.charts import matrices  # Altair is slow to import

    names = display_names([run, other])
    titles = names[run.id], names[other.id], subtitle
    return View(table, partial(matrices.layers, table, measure, *titles))
