"""A profile's measures: those that it was made with, and those that it gained later."""

import pandas as pd

from layerscope.measures import Measure, registry
from layerscope.results.run import Run
from layerscope.store.folder import Folder
from layerscope.store.manifest import MeasureManifest, ProfileManifest

# What a run holds whose manifest lists no measures.
_FIRST = {"id": 1, "id_error": 1, "id_full": 1, "duplicates": 1, "near_copies": 1}


class MeasuredRun(Run):
    record: ProfileManifest

    def _gained(self) -> list[Folder]:
        return self.kept("gained", lambda: self.folder.sides("measure"))

    def _versions(self) -> dict[str, int]:
        versions = dict(self.record.measures or _FIRST)
        for side in self._gained():
            versions |= side.record_of(MeasureManifest).measures
        return versions

    def missing_measures(self) -> list[Measure]:
        """Those that are newer than the run. `layerscope measure` adds them."""
        held = self._versions()
        return [m for m in registry().values() if m.function and held.get(m.name, 0) < m.version]

    def has_table(self, name: str) -> bool:
        return any(name in folder.names() for folder in (self.folder, *self._gained()))

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's stored tables, with what it gained."""
        later = [side for side in self._gained() if name in side.names()]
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

        return self.kept(("gained", name), merged).copy(deep=False)

    def measured(self) -> pd.DataFrame:
        """`layer`, and each measure that is one number a layer: NaN where the run lacks it."""
        names = [measure.name for measure in registry().values() if measure.function]
        outdated = [measure.name for measure in self.missing_measures()]
        table = self.table("layers").drop(columns=outdated, errors="ignore")
        return table.reindex(columns=["layer", *names])
