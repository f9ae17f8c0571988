"""Opens runs and series by id or name."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from typing import IO

from layerscope.errors import InputError
from layerscope.results.profile.run import ProfileRun
from layerscope.results.profile.series import ProfileSeries
from layerscope.results.run import Run, Stored
from layerscope.results.series import Series
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.run import StatesRun
from layerscope.results.states.series import SeedSeries, StatesSeries
from layerscope.store.bundle import read_bundle
from layerscope.store.folder import DamagedError, Folder, written
from layerscope.store.manifest import SeriesManifest
from layerscope.store.workspace import Workspace, gallery_folder

Listing = tuple[list[Stored], list[str]]  # and a message for each that is damaged

FRONT = "front.txt"  # in the gallery: the ids that Home shows, in order
_KINDS: dict[str, type[ProfileRun | StatesRun]] = {"profile": ProfileRun, "states": StatesRun}
_lister: ContextVar[Callable[[Workspace], Listing]] = ContextVar("lister")


def load(run: str, workspace: str | Path | None = None) -> ProfileRun | StatesRun | Series:
    """A finished run or a series, by its id, the start of its id, or its name."""
    place = Workspace.locate(workspace)
    found = _open(place.find(run), place)
    return _open_series(found, place) if isinstance(found, Folder) else found


def imported(file: IO[bytes]) -> tuple[Stored, list[str]]:
    """Adds an exported run or series to the workspace. Returns it, and notes."""
    key, notes = read_bundle(file, Workspace.locate())
    return load(key), notes


def _open_series(folder: Folder, workspace: Workspace) -> Series:
    paths, runs = workspace.run_paths(), {}
    for member in folder.record_of(SeriesManifest).members:
        with suppress(InputError, KeyError):  # the series says which are gone
            if isinstance(run := _open(paths[member.run], workspace), Run):
                runs[run.id] = run
    return _series(folder, workspace, tuple(runs.values()))


def all_runs(workspace: str | Path | None = None) -> tuple[list[Run], list[str]]:
    """The user's runs, newest first, then the gallery's; and a message for each that is damaged."""
    found, faults = _everything(Workspace.locate(workspace))
    return [each for each in found if isinstance(each, Run)], faults


def all_series(workspace: str | Path | None = None) -> list[Series]:
    found, _ = _everything(Workspace.locate(workspace))
    return [each for each in found if isinstance(each, Series)]


def entries(workspace: str | Path | None = None) -> tuple[list[Stored], list[str]]:
    """As `all_runs`, with a series in the place of the unnamed runs that it computed."""
    place = Workspace.locate(workspace)
    found, faults = _everything(place)
    series = (each for each in found if isinstance(each, Series))
    inside = {member.run for each in series for member in each.record.members if member.own}
    inside -= place.user.claimed() | place.user.names().keys()
    return [each for each in found if each.id not in inside], faults


def matching(listed: Sequence[Stored], words: str, kind: str | None = None) -> list[Stored]:
    """Those of this kind that have every word in a name, title or model, or in their runs'."""
    names, wanted = listed[0].workspace.user.names() if listed else {}, words.lower().split()

    def fits(entry: Stored) -> bool:
        parts = [f"{names.get(each.id, '')} {each.record.title}" for each in (entry, *entry.runs)]
        about = " ".join(parts + [run.model or "" for run in entry.runs]).lower()
        return all(word in about for word in wanted)

    of_kind = (each for each in listed if not kind or any(run.kind == kind for run in each.runs))
    return list(filter(fits, of_kind))


def front() -> list[str]:
    """The ids of the gallery's best entries. The others open all the same."""
    file = gallery_folder() / FRONT
    return file.read_text().split() if file.exists() else []


@contextmanager
def listed_once() -> Iterator[None]:
    """Within this block a workspace is listed only once, however often its runs are asked for."""
    token = _lister.set(cache(_listed))
    try:
        yield
    finally:
        _lister.reset(token)


def _everything(place: Workspace) -> Listing:
    return _lister.get(_listed)(place)


def _listed(place: Workspace) -> Listing:
    opened, faults = {}, place.faults()
    for key, path in place.run_paths().items():
        try:
            opened[key] = _open(path, place)
        except InputError as error:
            faults.append(str(error))
    runs = {key: each for key, each in opened.items() if isinstance(each, Run)}
    found: dict[str, Stored] = {**runs}
    for key, each in opened.items():
        if isinstance(each, Folder):
            members = (member.run for member in each.record_of(SeriesManifest).members)
            found[key] = _series(each, place, tuple({runs[m]: m for m in members if m in runs}))
    by_age = sorted(found.values(), key=lambda each: each.record.created)
    gallery = gallery_folder()
    own = [each for each in reversed(by_age) if each.folder.path.parent != gallery]
    best = [each for key in front() if key in found for each in (found[key], *found[key].runs)]
    return list(dict.fromkeys([*own, *best, *by_age])), faults


def _open(path: Path, workspace: Workspace) -> ProfileRun | StatesRun | Folder:
    """A run, or the folder of a series. It is read and verified again only if a file changed."""
    try:
        files = written(path)
    except OSError as error:  # it is being removed
        raise DamagedError(path, "its folder is unreadable") from error
    return _shared(path, workspace, files, frozenset(path.glob("side/measure-*")))


@lru_cache(maxsize=4096)
def _shared(path: Path, workspace: Workspace, *state: object) -> ProfileRun | StatesRun | Folder:
    """One object for all viewers of a run, so that they share its tables in memory."""
    folder = Folder(path)
    if folder.record.kind == "series":
        return folder
    if folder.record.kind not in _KINDS:
        raise DamagedError(path, "it is of no known kind")
    return _KINDS[folder.record.kind](folder, workspace)


@lru_cache(maxsize=256)
def _series(folder: Folder, workspace: Workspace, runs: tuple[Run, ...]) -> Series:
    record = folder.record_of(SeriesManifest)
    kind: type[Series] = ProfileSeries if record.arguments[0] == "profile" else StatesSeries
    if record.of == "depth" and runs:
        kind = DepthSeries
    elif record.of == "seeds" and folder.has("stability"):  # which takes two finished runs
        kind = SeedSeries
    return kind(folder, workspace, [*runs])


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
