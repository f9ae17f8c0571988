"""A run as one zip file, with the user's name and marks, to carry between workspaces."""

import json
import re
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

from layerscope.errors import InputError, counted, first_line
from layerscope.store.folder import DamagedError, Folder, finished, staging
from layerscope.store.workspace import Workspace

_ABOUT = "bundle.json"
_MEMBER = re.compile(r"(side/\w[\w-]*/)?\w+\.(json|parquet|safetensors)", re.ASCII)
_MOST_MEMBERS = 10_000
_MOST_BYTES = 20 << 30
_MOST_JSON_BYTES = 64 << 20


def is_bundle(path: Path) -> bool:
    return zipfile.is_zipfile(path) and _ABOUT in zipfile.ZipFile(path).namelist()


def write_bundle(run: Folder, workspace: Workspace, target: IO[bytes]) -> None:
    run_id, states_hash = run.path.name, run.manifest.get("states_hash")
    about = {
        "run": run_id,
        "name": workspace.user.names().get(run_id),
        "marks": workspace.user.marks(states_hash) if states_hash else {},
    }
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_ABOUT, json.dumps(about, indent=1))
        for folder in (run, *run.sides()):
            for name in (*folder.manifest["files"], "manifest.json"):
                archive.write(folder.path / name, (folder.path / name).relative_to(run.path))


def read_bundle(source: Path | IO[bytes], workspace: Workspace) -> tuple[str, list[str]]:
    """Add the run to the workspace. Returns its id, and notes. Nothing of the user's is lost."""
    try:
        with zipfile.ZipFile(source) as archive:
            _check_members(archive.infolist())
            about = json.loads(archive.read(_ABOUT))
            if not re.fullmatch(r"[0-9a-f]{12}", about["run"]):
                raise ValueError("it names no run")
            path = workspace.run_path(about["run"])
            with workspace.computing(path.name):
                notes = _unpack(archive, path)
        return path.name, notes + _merge_user_data(about, Folder(path), workspace)
    except DamagedError as error:
        raise InputError("The run in this file is damaged. Export it again.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, OSError) as error:
        raise InputError(
            f"This is not a readable exported run ({first_line(error)}). "
            "Make one with `layerscope export RUN run.zip`."
        ) from error


def _check_members(members: list[zipfile.ZipInfo]) -> None:
    if len(members) > _MOST_MEMBERS or sum(m.file_size for m in members) > _MOST_BYTES:
        raise ValueError(f"it is over the limit of {_MOST_MEMBERS:,} files or 20 GiB")
    for member in members:
        too_long = member.filename.endswith(".json") and member.file_size > _MOST_JSON_BYTES
        if too_long or not _MEMBER.fullmatch(member.filename):
            raise ValueError(f"'{member.filename}' is no part of a run")


def _unpack(archive: zipfile.ZipFile, path: Path) -> list[str]:
    def extract(into: Path) -> Folder:
        archive.extractall(into, [name for name in archive.namelist() if name != _ABOUT])
        return Folder(into, name=path.name)

    here = finished(path)
    if here is None or (here.is_slim and not json.loads(archive.read("manifest.json")).get("slim")):
        with staging(path) as partial:
            extract(partial)
        return []
    with tempfile.TemporaryDirectory() as scratch:
        for side in extract(Path(scratch)).sides():
            if not here.side_path(side.path.name).exists():
                with staging(here.side_path(side.path.name)) as partial:
                    shutil.copytree(side.path, partial, dirs_exist_ok=True)
    return ["This workspace already holds the run, and keeps its own copy."]


def _merge_user_data(about: dict[str, Any], run: Folder, workspace: Workspace) -> list[str]:
    if about["name"] and run.path.name not in workspace.user.names():
        workspace.user.rename(run.path.name, str(about["name"]))
    marks = {int(state): mark for state, mark in dict(about["marks"]).items()}
    own = workspace.user.marks(run.manifest["states_hash"]) if marks else {}
    for state in marks.keys() - own.keys():
        category, name = (str(marks[state][part]) for part in ("category", "name"))
        workspace.user.mark(run.manifest["states_hash"], state, category, name)
    differing = sum(marks[state] != own[state] for state in marks.keys() & own.keys())
    return [f"Kept your own marks on {counted(differing, 'state')}."] if differing else []
