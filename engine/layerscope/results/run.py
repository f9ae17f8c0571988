"""What runs and series share. Their members are those that the docs name, so what only readers
need is a function here."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from pathlib import Path
from typing import Any, TypeVar, cast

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
R = TypeVar("R", bound="Run")
S = TypeVar("S", bound="Stored")


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows for JSON: null in place of NaN."""
    return list(json.loads(table.to_json(orient="records", double_precision=8)))


class Stored:
    """A run or a series, as the workspace holds it."""

    record: RunManifest | SeriesManifest
    runs: Sequence["Run"]  # its members; of a run, itself
    _validation = False  # whether it counts only the validation sentences

    def __init__(self, folder: Folder, workspace: Workspace) -> None:
        self.folder, self.workspace = folder, workspace
        self._remarks: list[str] = []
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
        return self.record.notes + self._remarks

    @property
    def in_gallery(self) -> bool:
        return self.workspace.in_gallery(self.folder.path)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        raise NotImplementedError

    def chart(self) -> Any:
        raise NotImplementedError

    def view(self, *, with_text: bool = False) -> Any:
        """Its report, for a notebook to show inline. A saved notebook keeps what it shows."""
        from layerscope.results.share import report  # it reads every kind of run

        return report.Inline(report.report([self], with_text=with_text))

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

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's stored tables."""
        require(self, name)
        if name not in self.folder.names():
            raise _no_table(self, name)
        return cached(self, name, lambda: self.folder.table(name, self.table)).copy(deep=False)

    def __repr__(self) -> str:
        return f"<{self.kind} run {self.id}: {self.name}>"


def cached(run: Stored, key: Any, compute: Callable[[], T]) -> T:
    """A run never changes, so what is derived from it in a scope is kept while there is room."""
    return MEMORY.get(run._shelf, (key, run._validation), compute)


def latest(run: Stored, key: Any, given: object, compute: Callable[[], T]) -> T:
    """As `cached`, for what also depends on the user's marks or choices, and so has no end of
    versions. It is kept while what is `given` stays the same."""
    place = "latest", key, run._validation
    while (kept := MEMORY.get(run._shelf, place, lambda: (given, compute())))[0] != given:
        MEMORY.drop(run._shelf, place)
    return kept[1]


def in_passing(run: Stored) -> AbstractContextManager[None]:
    """For reading a run that the reader may never open."""
    return MEMORY.in_passing(run._shelf)


def require(run: Run, *names: str) -> None:
    """A view says which tables it needs, and this explains one that is missing."""
    for name in names:
        if run.folder.has(name):
            continue
        if run.folder.is_slim and name in TABLES and TABLES[name].slim is not whole:
            raise lacking(run, TABLES[name].holds)
        raise _no_table(run, name)


def _no_table(run: Run, name: str) -> InputError:
    held = listing(run.folder.names(), 30)
    return InputError(f"There is no such table as '{name}' in this run. Use {held}.")


def lacking(run: Run, what: str) -> InputError:
    cause = f"This copy of the run does not hold {what}."
    return commands.lacking(run.record, cause, "Compute it in full", in_gallery=run.in_gallery)


def arrays_of(run: Run, name: str) -> dict[str, np.ndarray]:
    require(run, name)
    return cached(run, name, lambda: run.folder.arrays(name))


def sendable(run: R) -> R:
    """Its slim copy. What is drawn from that can hold no item's text and no path."""
    if run.in_gallery and not run.record.quoted:
        return run
    scratch = tempfile.mkdtemp()
    slim = type(run)(slim_copy(run.folder, Path(scratch)), run.workspace)
    weakref.finalize(slim.folder, shutil.rmtree, scratch, ignore_errors=True)
    return slim


def with_remarks(found: S, added: Sequence[str]) -> S:
    """A copy for the caller who asked for it now, since others share the one that was loaded."""
    own = copy(found)
    own._remarks = [*found._remarks, *added]
    return own


def remarks(found: Stored) -> list[str]:
    """Its notes on how it is now, which are not stored."""
    return found._remarks
