"""What profile runs and state runs share."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd

from layerscope.errors import InputError
from layerscope.store.folder import Folder
from layerscope.store.workspace import Workspace

T = TypeVar("T")


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows for JSON: null in place of NaN."""
    return list(json.loads(table.to_json(orient="records", double_precision=8)))


class Run:
    def __init__(self, folder: Folder, workspace: Workspace) -> None:
        self.folder, self.workspace = folder, workspace
        self.manifest = folder.manifest
        self.id = folder.path.name
        self._kept: dict[Any, Any] = {}

    @property
    def kind(self) -> str:
        return str(self.manifest["kind"])

    @property
    def name(self) -> str:
        return self.workspace.user.names().get(self.id) or self.manifest["title"]

    @property
    def model(self) -> str | None:
        return (self.manifest["model"] or {}).get("name")

    @property
    def notes(self) -> list[str]:
        return list(self.manifest["notes"])

    @property
    def in_gallery(self) -> bool:
        return self.workspace.in_gallery(self.folder.path)

    def kept(self, key: Any, compute: Callable[[], T]) -> T:
        """A run never changes, so what is derived from it is computed once."""
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's stored tables."""
        if not self.folder.has(name):
            raise self.lacking("the text of its items")
        return self.kept(name, lambda: self.folder.table(name)).copy(deep=False)

    def lacking(self, what: str) -> InputError:
        return InputError(
            f"This copy of the run does not hold {what}. "
            f"Compute it in full with: {self.manifest['command']}"
        )

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        raise NotImplementedError

    def chart(self) -> Any:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{self.kind} run {self.id}: {self.name}>"

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return self.chart()._repr_mimebundle_(include, exclude)
