"""Runs that differ in named options, such as the seed, the layer or the model."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from layerscope.errors import InputError, listing
from layerscope.results import comparison
from layerscope.results.run import Run, Stored
from layerscope.store.folder import Folder
from layerscope.store.manifest import SeriesManifest
from layerscope.store.workspace import Workspace


class Series(Stored):
    record: SeriesManifest

    def __init__(self, folder: Folder, workspace: Workspace, runs: list[Run]) -> None:
        """`runs` are those of its members that are there."""
        super().__init__(folder, workspace)
        self.runs = runs
        varied = {member.run: member.varied for member in self.record.members}
        self.varied = [varied[run.id] for run in runs]
        self.planned = len(varied)
        gone = sorted(varied.keys() - {run.id for run in runs})
        fault, remedy = f"Removed or damaged: {listing(gone)}.", "This brings them back"
        if self.record.unfinished:
            fault, remedy = "This series is unfinished.", "To resume it"
        if self.record.superseded:
            remedy = "An earlier version made it, so this computes a new series"
        if self.is_unfinished:
            self._remarks.append(f"{fault} {remedy}: {self.record.command}")

    @property
    def is_unfinished(self) -> bool:
        """Whether it was cut short, is still being computed, or has lost a run."""
        return self.record.unfinished or len(self.runs) < self.planned

    def labels(self) -> dict[str, str]:
        """By id, what sets each run apart."""
        return {
            r.id: comparison.varied_label(v) for r, v in zip(self.runs, self.varied, strict=True)
        }

    def summary(self) -> dict[str, Any]:
        runs = [r.summary() | {"varied": v} for r, v in zip(self.runs, self.varied, strict=True)]
        return {
            "series": self.id,
            "runs": runs,
            "unfinished": self.is_unfinished,
            "notes": self.notes,
        }

    def table(self, name: str | None = None) -> pd.DataFrame:
        """The runs' curves or scores, or their tables of this name, beside the values that vary."""
        if name in self.folder.names():
            return self.folder.table(name or "")
        parts = []
        for run, varied in zip(self._present(), self.varied, strict=True):
            own = run.table(name) if name else self._main_table(run)
            own = own.drop(columns="thumbnail", errors="ignore")
            front = {"run": run.id} | {key: v for key, v in varied.items() if key not in own}
            columns = {key: [value] * len(own) for key, value in front.items()}
            parts.append(own.assign(**columns)[[*front, *own.columns]])
        return pd.concat(parts, ignore_index=True)

    def _main_table(self, run: Any) -> pd.DataFrame:
        raise NotImplementedError

    def _present(self) -> Sequence[Run]:
        if not self.runs:
            raise InputError(f"This series holds no run. To compute it: {self.record.command}")
        return self.runs


def extent(series: Series) -> str:
    """How many runs it has, and whether that is all."""
    count = len(series.runs)
    return f"{series.planned} (unfinished: {count} here)" if series.is_unfinished else str(count)
