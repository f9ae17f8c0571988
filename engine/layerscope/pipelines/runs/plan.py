"""What every plan holds, and how it comes to be computed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from layerscope.options import Command, ComputeOptions
from layerscope.store.folder import Folder, finished
from layerscope.store.workspace import Workspace


class Made(NamedTuple):
    """What a pipeline gives back."""

    id: str  # of the run or the series
    remarks: Sequence[str] = ()  # for the caller who asked now; they are not stored


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that is settled before any work: making one needs no torch, and finds bad input."""

    id: str  # a hash of facts: content, options and versions, and never wording
    options: ComputeOptions
    workspace: Workspace
    command: Command
    title: str

    @property
    def path(self) -> Path:
        return self.workspace.run_path(self.id)

    def check_name(self) -> None:
        self.workspace.user.require_free(self.id, self.options.name)

    def fulfil(self, compute: Callable[[], Folder]) -> Folder:
        """The run, found or computed."""
        if self.id not in self.workspace.run_paths():
            self.workspace.user.forget(self.id)
        return once(self.workspace, self.path, compute)


P = TypeVar("P", bound=Plan)


def run_alone(plan: P, execute: Callable[[P], Folder]) -> Made:
    """A run that the user asked for by itself."""
    plan.check_name()
    execute(plan)
    plan.workspace.claim(plan.id)
    return Made(plan.id, plan.workspace.user.offer_name(plan.id, plan.options.name))


def once(workspace: Workspace, path: Path, compute: Callable[[], Folder]) -> Folder:
    """The result at `path`, computed unless it is there or another process is at it."""

    def whole() -> Folder | None:
        found = finished(path)
        return None if found is None or found.is_slim else found

    if found := whole():
        return found
    is_side = path.parent.name == "side"
    with workspace.computing(f"{path.parents[1].name}-{path.name}" if is_side else path.name):
        return whole() or compute()
