"""What profile runs, states runs and series share."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import pandas as pd

from layerscope.errors import InputError, listing
from layerscope.results import commands, quotes
from layerscope.store.folder import Folder
from layerscope.store.manifest import RunManifest, SeriesManifest
from layerscope.store.workspace import Workspace

T = TypeVar("T")

_TEXT_TABLES = {"profile": ("content",), "states": ("sentences", "pieces", "words")}


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows for JSON: null in place of NaN."""
    return list(json.loads(table.to_json(orient="records", double_precision=8)))


class Stored:
    """A run or a series, as the workspace holds it."""

    record: RunManifest | SeriesManifest
    runs: list["Run"]  # its members; of a run, itself

    def __init__(self, folder: Folder, workspace: Workspace, remarks: Sequence[str] = ()) -> None:
        """`remarks` are notes for the caller who asked for it now; they are not stored."""
        self.folder, self.workspace, self.remarks = folder, workspace, list(remarks)
        self.record = cast(Any, folder.record)  # the library picks the class by its kind
        self.manifest = folder.manifest
        self.id = folder.path.name
        self._kept: dict[Any, Any] = {}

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
        """A run never changes, so what is derived from it is computed once."""
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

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

    def __init__(self, folder: Folder, workspace: Workspace, remarks: Sequence[str] = ()) -> None:
        super().__init__(folder, workspace, remarks)
        self.runs = [self]

    @property
    def model(self) -> str | None:
        return self.record.model.name if self.record.model else None

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's stored tables."""
        if name in self.folder.names():
            return self.kept(name, lambda: self._read(name)).copy(deep=False)
        if self.folder.is_slim and name in _TEXT_TABLES[self.kind]:
            raise self.lacking("the text of its items")
        raise InputError(
            f"There is no such table as '{name}' in this run. "
            f"Use {listing(self.folder.names(), 30)}."
        )

    def _read(self, name: str) -> pd.DataFrame:
        if self.record.quoted and name in quotes.RESTORED:
            return quotes.restored(self.folder, name, self.table)
        return self.folder.table(name)

    def lacking(self, what: str) -> InputError:
        remedy = commands.again(self.record, "Compute it in full", in_gallery=self.in_gallery)
        return InputError(f"This copy of the run does not hold {what}. {remedy}")

    def __repr__(self) -> str:
        return f"<{self.kind} run {self.id}: {self.name}>"
