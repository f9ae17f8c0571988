"""A run or a series as one zip file, with the user's names and marks, to carry elsewhere.

A series holds each of its runs under runs/ID/, laid out as that run's own bundle would be.
"""

import re
import shutil
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

import msgspec

from layerscope.errors import InputError, counted, first_line
from layerscope.store.folder import DamagedError, Folder, finished, staging, write_folder
from layerscope.store.manifest import RunId, RunManifest, SeriesManifest, StatesManifest
from layerscope.store.slim import slim_copy
from layerscope.store.tables import TABLES
from layerscope.store.user import Mark
from layerscope.store.workspace import Workspace

_ABOUT = "bundle.json"
_PART = re.compile(r"(runs/\w{12}/)?(side/\w[\w-]*/)?\w+\.(json|parquet|safetensors)", re.ASCII)
# What file managers add when an export is unzipped and zipped again.
_LITTER = re.compile(r"(^|/)(__MACOSX/|\._|\.DS_Store$|Thumbs\.db$|desktop\.ini$)|/$")
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError)
_MOST_FILES = 10_000
_MOST_BYTES = 20 << 30
_MOST_JSON_BYTES = 64 << 20


class _About(msgspec.Struct):
    run: RunId
    name: str | None
    marks: dict[int, Mark]


def is_bundle(path: Path) -> bool:
    with suppress(*_BAD_ZIP), zipfile.ZipFile(path) as archive:
        return any(file.name == _ABOUT for file in _files(archive))
    return False


def write_bundle(
    run: Folder, workspace: Workspace, target: IO[bytes], *, slim: bool = False
) -> list[str]:
    """Returns a warning for each thing that had to be left out. A damaged run is refused."""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        members = {Path("runs", each.path.name): each for each in _members(run, workspace)}
        for place, whole in ({Path(): run} | members).items():
            whole.verify()
            archive.writestr((place / _ABOUT).as_posix(), _about(whole, workspace))
            with tempfile.TemporaryDirectory() as scratch:
                copy = slim_copy(whole, Path(scratch)) if slim else whole
                for folder in filter(None, (copy, *map(finished, copy.side_paths()))):
                    for name in (*folder.record.files, "manifest.json"):
                        file = folder.path / name
                        archive.write(file, place / file.relative_to(copy.path))
    return omissions(run, workspace)


def omissions(run: Folder, workspace: Workspace) -> list[str]:
    """A warning for each thing that is damaged, and so is in no bundle."""
    return workspace.user.faults() + [
        f"The export leaves out the damaged result {path.name} of run {whole.path.name}."
        for whole in (run, *_members(run, workspace))
        for path in whole.side_paths()
        if not finished(path)
    ]


def _members(run: Folder, workspace: Workspace) -> list[Folder]:
    """The series itself says which are gone."""
    paths = workspace.run_paths()
    members = run.record.members if isinstance(run.record, SeriesManifest) else []
    return [Folder(paths[member.run]) for member in members if member.run in paths]


def _about(run: Folder, workspace: Workspace) -> bytes:
    record, user = run.record, workspace.user
    marks = user.marks(record.states_hash) if isinstance(record, StatesManifest) else {}
    about = _About(run.path.name, user.names().get(run.path.name), marks)
    return msgspec.json.format(msgspec.json.encode(about), indent=1)


def read_bundle(
    source: Path | IO[bytes], workspace: Workspace, name: str | None = None
) -> tuple[str, list[str]]:
    """Add it to the workspace. Returns its id, and notes. Nothing of the user's is lost."""
    with tempfile.TemporaryDirectory() as scratch:
        found, here = _unpacked(source, Path(scratch)), workspace.run_paths()
        top = found[-1][0]
        if name is not None:  # which replaces the one that it brings
            workspace.user.require_free(top.run, name)
            top.name = None
        alone = set(here) - workspace.of_series()
        notes = []
        for about, run in found:
            if isinstance(run.record, SeriesManifest):
                run = _disowning(run, run.record, alone)
            with workspace.computing(about.run):
                notes += _add(run, workspace.run_path(about.run))
            notes += _merge_user_data(about, run, workspace, is_new=about.run not in here)
    workspace.claim(top.run)
    if name is not None:
        workspace.user.rename(top.run, name)
    return top.run, list(dict.fromkeys(notes))


def _unpacked(source: Path | IO[bytes], scratch: Path) -> list[tuple[_About, Folder]]:
    """A series comes after its runs. All are checked before the workspace sees any."""
    try:
        with zipfile.ZipFile(source) as archive:
            for name, member in _parts(archive).items():
                member.filename = f"top/{name}"
                archive.extract(member, scratch)
        found = []
        for number, path in enumerate([*sorted(scratch.glob("top/runs/*")), scratch / "top"]):
            about = msgspec.json.decode((path / _ABOUT).read_bytes(), type=_About)
            (path / _ABOUT).unlink()
            shutil.rmtree(path / "runs", ignore_errors=True)
            found.append((about, _checked(path.rename(scratch / str(number)), about.run)))
    except DamagedError as error:
        raise InputError("The run in this file is damaged. Export it again.") from error
    except _BAD_ZIP as error:
        raise InputError(
            f"This is not a readable exported run ({first_line(error)}). "
            "Make one with `layerscope export RUN run.zip`."
        ) from error
    return found


def _checked(path: Path, run_id: str) -> Folder:
    run = Folder(path, name=run_id)
    needed = [name for name, each in TABLES.items() if each.needed_by == run.record.kind]
    if not isinstance(run.record, RunManifest | SeriesManifest) or not all(map(run.has, needed)):
        raise DamagedError(path, "it is no whole run")
    for folder in (run, *map(Folder, run.side_paths())):
        folder.verify()
    return run


def _files(archive: zipfile.ZipFile) -> dict[PurePosixPath, zipfile.ZipInfo]:
    named = {each.filename.replace("\\", "/"): each for each in archive.infolist()}
    return {PurePosixPath(name): each for name, each in named.items() if not _LITTER.search(name)}


def _parts(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their path from the folder of the topmost bundle.json."""
    files = _files(archive)
    if len(files) > _MOST_FILES or sum(each.file_size for each in files.values()) > _MOST_BYTES:
        raise ValueError(f"it is over the limit of {_MOST_FILES:,} files or 20 GiB")
    tops = sorted(
        (path.parent for path in files if path.name == _ABOUT), key=lambda p: len(p.parts)
    )
    if not tops:
        raise ValueError(f"it has no {_ABOUT}")
    parts = {}
    for path, member in files.items():
        name = str(path.relative_to(tops[0])) if path.is_relative_to(tops[0]) else ""
        too_long = path.suffix == ".json" and member.file_size > _MOST_JSON_BYTES
        if too_long or not _PART.fullmatch(name):
            raise ValueError(f"'{path}' is no part of the run")
        parts[name] = member
    return parts


def _disowning(series: Folder, record: SeriesManifest, alone: set[str]) -> Folder:
    """Deleting a series takes its own runs along, and those that stand here alone are not."""
    for member in record.members:
        member.own = member.run not in alone
    return write_folder(series.path, record, {name: series.table(name) for name in series.names()})


def _add(run: Folder, path: Path) -> list[str]:
    is_added = _install(run, path)
    for side in run.sides():
        _install(side, path / "side" / side.path.name)
    return [] if is_added else ["This workspace already holds the run, and keeps its own copy."]


def _install(folder: Folder, path: Path) -> bool:
    """It takes the place only of what is missing, damaged or slimmer."""
    here = finished(path)
    if here and (folder.is_slim or not here.is_slim):
        return False
    with staging(path) as partial:
        for name in (*folder.record.files, "manifest.json"):
            shutil.copy(folder.path / name, partial)
    return True


def _merge_user_data(about: _About, run: Folder, workspace: Workspace, is_new: bool) -> list[str]:
    notes = []
    try:
        if about.name and is_new:  # a name on file is that of a run since deleted
            workspace.user.rename(about.run, about.name)
        notes += workspace.user.offer_name(about.run, about.name)
    except InputError as error:
        notes.append(f"{error} Then import again, to get the name too.")
    if isinstance(run.record, StatesManifest):
        try:
            notes += _merge_marks(about.marks, run.record.states_hash, workspace)
        except InputError as error:
            notes.append(f"{error} Then import again, to get the marks too.")
    return notes


def _merge_marks(marks: dict[int, Mark], states_hash: str, workspace: Workspace) -> list[str]:
    own = workspace.user.marks(states_hash)
    for state in marks.keys() - own.keys():
        workspace.user.mark(states_hash, state, **marks[state])
    differing = sum(marks[state] != own[state] for state in marks.keys() & own.keys())
    return [f"Kept your own marks on {counted(differing, 'state')}."] if differing else []
