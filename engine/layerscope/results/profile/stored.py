"""What a profile stores: its tables, the measures that it gained later, its layers and vectors."""

import numpy as np
import pandas as pd

from layerscope.errors import InputError
from layerscope.measures import Measure, registry
from layerscope.results import commands
from layerscope.results.run import Run, arrays_of, cached
from layerscope.store import upgrade
from layerscope.store.arrays import LayerVectors
from layerscope.store.folder import Folder
from layerscope.store.manifest import MeasureManifest, ProfileManifest


class StoredProfile(Run):
    """The tables that the functions of this package read. Users get a `ProfileRun`."""

    record: ProfileManifest

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's stored tables, with what it gained."""
        later = [side for side in _gained(self) if name in side.names()]
        if not later:
            return super().table(name)

        def merged() -> pd.DataFrame:
            if name != "layers":
                return later[-1].table(name)
            table = self.folder.table(name)
            for side in later:
                gained = side.table(name)
                table[gained.columns] = gained
            return table

        return cached(self, ("gained", name), merged).copy(deep=False)


def _gained(run: StoredProfile) -> list[Folder]:
    return cached(run, "gained", lambda: run.folder.sides("measure"))


def holds(run: StoredProfile, table: str) -> bool:
    """From the start, or by a measure that it gained."""
    return any(folder.has(table) for folder in (run.folder, *_gained(run)))


def missing_measures(run: StoredProfile) -> list[Measure]:
    """Those that are newer than the run. `layerscope measure` adds them."""
    held = dict(run.record.measures)
    for side in _gained(run):
        held |= side.record_of(MeasureManifest).measures
    return [m for m in registry().values() if m.function and held.get(m.name, 0) < m.version]


def rows_of(run: StoredProfile, table: str, layer: int) -> pd.DataFrame:
    rows = run.table(table)
    return rows[rows["layer"] == layer].drop(columns="layer")


def layers(run: StoredProfile) -> list[int]:
    """Ascending. Imported layers keep their own numbers, such as 0, 6, 12 or -3, -2, -1."""
    return cached(run, "numbers", lambda: run.table("layers")["layer"].tolist())


def spread_layers(run: StoredProfile) -> list[int]:
    """The layers at which the items do not all coincide."""
    table = run.table("layers")
    return table.loc[~table["coincide"], "layer"].tolist()


def layer_number(run: StoredProfile, layer: int | str) -> int:
    numbers = layers(run)
    first, last = numbers[0], numbers[-1]
    known = {str(number): number for number in numbers} | {"last": last}
    if str(layer) not in known:
        is_whole = last - first == len(numbers) - 1
        span = f"{first} to {last}" if is_whole else ", ".join(map(str, numbers))
        raise InputError(f"There is no layer '{layer}'. Use {span}, or last.")
    return known[str(layer)]


def place(run: StoredProfile, layer: int | str) -> int:
    """The layer's row in the tables, and its index in the stored arrays."""
    return layers(run).index(layer_number(run, layer))


def views(run: StoredProfile) -> dict[str, np.ndarray]:
    """`maps` [layers, items, 2], by PCA, and `neighbours` [layers, items, up to 10]."""
    return arrays_of(run, "layer_views")


def originals(run: StoredProfile) -> np.ndarray:
    """[items]: the row of the first of each item's copies and near-copies, or its own."""
    return cached(run, "originals", lambda: upgrade.originals(views(run)))


def vectors(run: StoredProfile) -> LayerVectors:
    return LayerVectors(run.workspace.arrays(run.record.arrays.key), run.record.arrays.shards)


def require_vectors(run: StoredProfile) -> LayerVectors:
    if not vectors(run).complete():
        cause, aim = "This workspace does not hold the run's vectors.", "Compute them"
        if run.record.superseded and not run.in_gallery:
            cause += " An earlier version made it, so its command now gives a new run."
            aim = "Compute that run and its vectors"
        raise commands.lacking(run.record, cause, aim, in_gallery=run.in_gallery, restore=True)
    return vectors(run)
