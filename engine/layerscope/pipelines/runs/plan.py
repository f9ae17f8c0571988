"""What every plan holds, and how it comes to be computed once."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from layerscope.options import ComputeOptions
from layerscope.store.folder import Folder, finished
from layerscope.store.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that is settled before any work: making one needs no torch, and finds bad input."""

    id: str  # a hash of facts: content, options and versions, and never wording
    options: ComputeOptions
    workspace: Workspace
    command: str
    title: str

    @property
    def path(self) -> Path:
        return self.workspace.run_path(self.id)

    def fulfil(self, compute: Callable[[], Folder]) -> tuple[Folder, list[str]]:
        """The run, found or computed and then named, and a note if it had another name."""
        if self.id not in self.workspace.run_paths():
            self.workspace.user.forget(self.id)
        folder = once(self.workspace, self.path, compute)
        return folder, self.workspace.user.offer_name(self.id, self.options.name)


def once(workspace: Workspace, path: Path, compute: Callable[[], Folder]) -> Folder:
    """The result at `path`, computed unless it is there or another process is at it."""

    def whole() -> Folder | None:
        found = finished(path)
        return None if found is None or found.is_slim else found

    if found := whole():
        return found
    with workspace.computing(path.name):
        return whole() or compute()
