"""Opens runs by id or name."""

from functools import lru_cache
from pathlib import Path

from layerscope.errors import InputError
from layerscope.results.profile import ProfileRun
from layerscope.results.run import Run
from layerscope.results.states import StatesRun
from layerscope.store.folder import DamagedError, Folder
from layerscope.store.workspace import Workspace

_KINDS: dict[str, type[ProfileRun | StatesRun]] = {"profile": ProfileRun, "states": StatesRun}


def load(run: str, workspace: str | Path | None = None) -> ProfileRun | StatesRun:
    """A finished run, by its id, the start of its id, or its name."""
    place = Workspace.locate(workspace)
    return _open(Folder(place.find(run)), place)


def all_runs(workspace: str | Path | None = None) -> tuple[list[Run], list[str]]:
    """The user's runs, newest first, then the gallery by corpus; and a message for each damaged."""
    place = Workspace.locate(workspace)
    folders, faults = place.runs()
    runs: list[Run] = []
    for folder in folders:
        try:
            runs.append(_open(folder, place))
        except InputError as error:
            faults.append(str(error))
    runs.sort(key=lambda run: run.record.created)
    shipped = [run for run in runs if run.in_gallery]
    corpora = [run.record.data.name for run in shipped]
    gallery = sorted(shipped, key=lambda r: (r.kind, corpora.index(r.record.data.name)))
    return [run for run in reversed(runs) if not run.in_gallery] + gallery, faults


def _open(folder: Folder, workspace: Workspace) -> ProfileRun | StatesRun:
    return _shared(folder.path, (folder.path / "manifest.json").stat().st_mtime_ns, workspace)


@lru_cache(maxsize=64)
def _shared(path: Path, written: int, workspace: Workspace) -> ProfileRun | StatesRun:
    """One object for all viewers of a run, so that they share its tables in memory."""
    folder = Folder(path)
    if folder.record.kind not in _KINDS:
        raise DamagedError(path, "it is of no known kind")
    return _KINDS[folder.record.kind](folder, workspace)


def profile_run(run: Run | str, workspace: str | Path | None = None) -> ProfileRun:
    found = load(run, workspace) if isinstance(run, str) else run
    if not isinstance(found, ProfileRun):
        raise InputError(f"Run {found.id} holds states. This needs a run of `layerscope profile`.")
    return found


def states_run(run: Run | str, workspace: str | Path | None = None) -> StatesRun:
    found = load(run, workspace) if isinstance(run, str) else run
    if not isinstance(found, StatesRun):
        raise InputError(f"Run {found.id} is a profile. This needs a run of `layerscope states`.")
    return found
