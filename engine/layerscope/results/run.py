"""What profile runs, states runs and series share."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd

from layerscope.errors import InputError, listing
from layerscope.results import commands
from layerscope.results.memory import MEMORY, Shelf
from layerscope.store.folder import Folder
from layerscope.store.manifest import RunManifest, SeriesManifest
from layerscope.store.slim import slim_copy
from layerscope.store.tables import TABLES
from layerscope.store.thinning import whole
from layerscope.store.workspace import Workspace

T = TypeVar("T")


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows for JSON: null in place of NaN."""
    return list(json.loads(table.to_json(orient="records", double_precision=8)))


class Stored:
    """A run or a series, as the workspace holds it."""

    record: RunManifest | SeriesManifest
    runs: list["Run"]  # its members; of a run, itself

    def __init__(self, folder: Folder, workspace: Workspace) -> None:
        self.folder, self.workspace = folder, workspace
        self.remarks: list[str] = []  # notes on how it is now, which are not stored
        self.record = cast(Any, folder.record)  # the library picks the class by its kind
        self.manifest = folder.manifest
        self.id = folder.path.name
        self._shelf = Shelf()

    @property
    def kind(self) -> str:
        return self.record.kind

    @property
    def name(self) -> str:
        return self.workspace.user.names().get(self.id) or self.record.title

    @property
    def notes(self) -> list[str]:
        return self.record.notes + self.remarks

    @property
    def in_gallery(self) -> bool:
        return self.workspace.in_gallery(self.folder.path)

    def kept(self, key: Any, compute: Callable[[], T]) -> T:
        """A run never changes, so what is derived from it is kept while there is room."""
        return MEMORY.get(self._shelf, key, compute)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        raise NotImplementedError

    def chart(self) -> Any:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id}: {self.name}>"

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return self.chart()._repr_mimebundle_(include, exclude)


class Run(Stored):
    record: RunManifest

    def __init__(self, folder: Folder, workspace: Workspace) -> None:
        super().__init__(folder, workspace)
        self.runs = [self]

    @property
    def model(self) -> str | None:
        return self.record.model.name if self.record.model else None

    def has(self, *names: str) -> bool:
        """Whether it holds these tables or arrays. A slim copy or an old run lacks some."""
        return all(map(self.folder.has, names))

    def require(self, *names: str) -> None:
        """A view says which tables it needs, and this explains one that is missing."""
        for name in names:
            if self.has(name):
                continue
            if self.folder.is_slim and name in TABLES and TABLES[name].slim is not whole:
                raise self.lacking(TABLES[name].holds)
            raise self._no_table(name)

    def _no_table(self, name: str) -> InputError:
        held = listing(self.folder.names(), 30)
        return InputError(f"There is no such table as '{name}' in this run. Use {held}.")

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's stored tables."""
        self.require(name)
        if name not in self.folder.names():
            raise self._no_table(name)
        return self.kept(name, lambda: self.folder.table(name, self.table)).copy(deep=False)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        self.require(name)
        return self.kept(name, lambda: self.folder.arrays(name))

    def sendable(self) -> Self:
        """Its slim copy. What is drawn from that can hold no item's text and no path."""
        if self.in_gallery:
            return self
        scratch = tempfile.mkdtemp()
        copy = type(self)(slim_copy(self.folder, Path(scratch)), self.workspace)
        weakref.finalize(copy.folder, shutil.rmtree, scratch, ignore_errors=True)
        return copy

    def lacking(self, what: str) -> InputError:
        cause = f"This copy of the run does not hold {what}."
        return commands.lacking(
            self.record, cause, "Compute it in full", in_gallery=self.in_gallery
        )

    def __repr__(self) -> str:
        return f"<{self.kind} run {self.id}: {self.name}>"
