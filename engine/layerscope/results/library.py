"""Opens runs and series by id or name."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from layerscope.errors import InputError
from layerscope.results.profile import ProfileRun
from layerscope.results.run import Run, Stored
from layerscope.results.series import Series
from layerscope.results.states import StatesRun
from layerscope.store.folder import DamagedError, Folder
from layerscope.store.manifest import SeriesManifest
from layerscope.store.workspace import Workspace

_KINDS: dict[str, type[ProfileRun | StatesRun]] = {"profile": ProfileRun, "states": StatesRun}


def load(run: str, workspace: str | Path | None = None) -> ProfileRun | StatesRun | Series:
    """A finished run or a series, by its id, the start of its id, or its name."""
    place = Workspace.locate(workspace)
    folder = Folder(place.find(run))
    return (
        open_series(folder.path, place) if folder.record.kind == "series" else _open(folder, place)
    )


def open_series(path: Path, workspace: Workspace, remarks: Sequence[str] = ()) -> Series:
    folder, paths, runs = Folder(path), workspace.run_paths(), []
    for run_id in dict.fromkeys(each.run for each in folder.record_of(SeriesManifest).members):
        with suppress(InputError, KeyError):  # the series says which are gone
            runs.append(_open(Folder(paths[run_id]), workspace))
    return Series(folder, workspace, [*runs], remarks)


def all_runs(workspace: str | Path | None = None) -> tuple[list[Run], list[str]]:
    """The user's runs, newest first, then the gallery by corpus; and a message for each damaged."""
    runs, _, faults = _everything(Workspace.locate(workspace))
    return runs, faults


def all_series(workspace: str | Path | None = None) -> list[Series]:
    return _everything(Workspace.locate(workspace))[1]


def entries(workspace: str | Path | None = None) -> tuple[list[Stored], list[str]]:
    """As `all_runs`, with a series in the place of the runs that were computed for it."""
    runs, series, faults = _everything(Workspace.locate(workspace))
    inside = {member.run for each in series for member in each.record.members if member.own}
    listed: list[Stored] = [*series, *(run for run in runs if run.id not in inside)]
    own = [each for each in listed if not each.in_gallery]
    own.sort(key=lambda each: each.record.created, reverse=True)
    return own + [each for each in listed if each.in_gallery], faults


def _everything(place: Workspace) -> tuple[list[Run], list[Series], list[str]]:
    folders, faults = place.runs()
    runs: list[Run] = []
    series = []
    for folder in folders:
        try:
            if folder.record.kind == "series":
                series.append(open_series(folder.path, place))
            else:
                runs.append(_open(folder, place))
        except InputError as error:
            faults.append(str(error))
    runs.sort(key=lambda run: run.record.created)
    series.sort(key=lambda each: each.record.created, reverse=True)
    shipped = [run for run in runs if run.in_gallery]
    corpora = [run.record.data.name for run in shipped]
    gallery = sorted(shipped, key=lambda run: (run.kind, corpora.index(run.record.data.name)))
    return [run for run in reversed(runs) if not run.in_gallery] + gallery, series, faults


def _open(folder: Folder, workspace: Workspace) -> ProfileRun | StatesRun:
    written = (folder.path / "manifest.json").stat().st_mtime_ns
    gained = tuple(sorted(folder.path.glob("side/measure-*")))
    return _shared(folder.path, workspace, written, gained)


@lru_cache(maxsize=1024)
def _shared(path: Path, workspace: Workspace, *state: object) -> ProfileRun | StatesRun:
    """One object for all viewers of a run, so that they share its tables in memory."""
    folder = Folder(path)
    if folder.record.kind not in _KINDS:
        raise DamagedError(path, "it is of no known kind")
    return _KINDS[folder.record.kind](folder, workspace)


def profile_run(run: Stored | str, workspace: str | Path | None = None) -> ProfileRun:
    found = _one(run, workspace)
    if not isinstance(found, ProfileRun):
        raise InputError(f"Run {found.id} holds states. This needs a run of `layerscope profile`.")
    return found


def states_run(run: Stored | str, workspace: str | Path | None = None) -> StatesRun:
    found = _one(run, workspace)
    if not isinstance(found, StatesRun):
        raise InputError(f"Run {found.id} is a profile. This needs a run of `layerscope states`.")
    return found


def _one(run: Stored | str, workspace: str | Path | None) -> Stored:
    found = load(run, workspace) if isinstance(run, str) else run
    if isinstance(found, Series):
        runs = ", ".join(f"{id} ({label})" for id, label in found.labels().items())
        raise InputError(f"{found.id} is a series, and this needs one of its runs: {runs}.")
    return found
