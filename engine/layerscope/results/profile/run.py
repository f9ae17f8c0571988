"""A profile run as users meet it. Each member is a door to a function of this package."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from layerscope.analysis.curves.phases import Phases, Suggestion, find_phases, suggest_layer
from layerscope.analysis.curves.table import PROPERTY
from layerscope.results.profile import classes, curves, groups, islands, items, neighbours, stored
from layerscope.results.run import records
from layerscope.store import upgrade


class ProfileRun(stored.StoredProfile):
    @property
    def notes(self) -> list[str]:
        return super().notes + upgrade.near_copy_notes(self.record, self.table)

    @property
    def curves(self) -> pd.DataFrame:
        """A row for each layer, at the run's own k and label."""
        return curves.plain(self)

    def curves_at(self, k: int | None = None, label: str | None = None) -> pd.DataFrame:
        """The curves at any stored k and label, with 95% intervals and chance levels."""
        return curves.at(self, k, label)

    @property
    def phases(self) -> Phases:
        return find_phases(self.curves)

    def suggestion(self, k: int | None = None, label: str | None = None) -> Suggestion | None:
        return suggest_layer(self.curves_at(k, label))

    def items(self, label: str | None = None) -> pd.DataFrame:
        """Each item's `id`, its label columns and, unless this is a slim copy, the `item` itself.

        The column that `label` names is also given as `label`.
        """
        return items.with_columns(self, label)

    def map(self, layer: int | str) -> np.ndarray:
        """Places [items, 2] by UMAP; NaN outside the sample of a large run."""
        return islands.places(self, layer)

    def groups(self, layer: int | str) -> pd.DataFrame:
        """Each item's `id`, its `group` (missing if it is in none), and that one's `name`."""
        return groups.table(self, layer)

    def suspects(self, label: str | None = None) -> pd.DataFrame:
        """The items whose neighbours are of another class: `id`, `label`, `looks_like`, `doubt`.

        There are none if the label's overlap is near chance, and then `attrs["notes"]` says so.
        """
        return classes.suspects(self, label).reset_index(drop=True)

    def neighbours(self, layer: int) -> np.ndarray:
        """Row numbers [items, up to 10], nearest first; -1 where all items coincide.

        They include an item's copies, and those that --exclude-same leaves out of the overlap.
        """
        return neighbours.at(self, layer).astype(np.int32)

    def embeddings(self, layer: int | str) -> np.ndarray:
        """One layer's vectors [items, width], in the order of `items()`."""
        return stored.require_vectors(self).layer(stored.place(self, layer))

    def summary(self) -> dict[str, Any]:
        suggestion, layers, names = self.suggestion(), records(self.curves), curves.properties(self)
        for row in layers:
            row["properties"] = {name: row.pop(PROPERTY + name) for name in names}
        return {
            "run": self.id,
            "model": self.model,
            "items": self.record.data.items,
            "tap": self.record.tap,
            "k": self.record.options.k,
            "label": self.record.label,
            "notes": self.notes,
            "layers": layers,
            "phases": asdict(self.phases),
            "suggested": asdict(suggestion) if suggestion else None,
        }

    def chart(self) -> Any:
        """ID and both overlaps against relative depth."""
        from layerscope.results.profile.overlay import overview  # Altair is slow to import

        return overview([self])
