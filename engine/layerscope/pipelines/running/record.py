"""What every run's manifest records about how it was made."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from layerscope.options import ComputeOptions, Options
from layerscope.store.folder import Folder, finished
from layerscope.store.workspace import Workspace

_LIBRARIES = ("layerscope", "torch", "transformers", "numpy", "scikit-learn")


def source_name(source: Any, placeholder: str) -> str:
    return str(source) if isinstance(source, str | Path) else placeholder


def once(workspace: Workspace, path: Path, compute: Callable[[], Folder]) -> Folder:
    """The result at `path`, computed unless it is there or another process is at it."""

    def whole() -> Folder | None:
        found = finished(path)
        return None if found is None or found.is_slim else found

    if found := whole():
        return found
    with workspace.computing(path.name):
        return whole() or compute()


def named(workspace: Workspace, folder: Folder, options: ComputeOptions) -> Folder:
    if options.name:
        workspace.user.rename(folder.path.name, options.name)
    return folder


class Record:
    def __init__(self, options: Options, command: str) -> None:
        self.options, self.command = options, command
        self.timings: dict[str, float] = {}

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.timings[stage] = round(time.perf_counter() - start, 2)

    def manifest(self, device: object) -> dict[str, Any]:
        versions = {}
        for library in _LIBRARIES:
            with suppress(metadata.PackageNotFoundError):
                versions[library] = metadata.version(library)
        kept = (f.name for f in fields(self.options) if f.name not in ("workspace", "name"))
        return {
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "command": self.command,
            "options": {name: _plain(getattr(self.options, name)) for name in kept},
            "versions": versions,
            "device": str(device),
            "timings": self.timings,
        }


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [source_name(each, "DATA") for each in value]
    return value if isinstance(value, int | float | None) else source_name(value, "DATA")
