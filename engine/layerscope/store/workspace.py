"""Where everything is kept, and how a run is found."""

import hashlib
import json
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from layerscope.errors import InputError, listing
from layerscope.startup import APP_FOLDER, IS_INSTALLED
from layerscope.store import folder, upgrade
from layerscope.store.arrays import Arrays
from layerscope.store.files import is_locked, locked, size_of, write_bytes, writing
from layerscope.store.folder import Folder
from layerscope.store.manifest import RunManifest, SeriesManifest, StatesManifest
from layerscope.store.user import UserData

_HEX = "[0-9a-f]"  # other folders may be the user's own, and are never listed or removed


def gallery_folder() -> Path:
    return Path(os.environ.get("LAYERSCOPE_GALLERY") or APP_FOLDER / "cache" / "gallery")


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def locate(cls, given: str | Path | None = None) -> "Workspace":
        default = (
            platformdirs.user_data_path("layerscope") if IS_INSTALLED else APP_FOLDER / "cache"
        )
        root = Path(given or os.environ.get("LAYERSCOPE_WORKSPACE") or default)
        return cls(root.expanduser().resolve())

    @property
    def user(self) -> UserData:
        return UserData(self.root / "user", self.run_paths)

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    def arrays(self, key: str) -> Arrays:
        return Arrays(self.root / "arrays" / Path(key).name)

    def run_path(self, run_id: str) -> Path:
        return self.root / "runs" / run_id

    def side_path(self, run: Folder, key: str) -> Path:
        """The gallery is read-only, so what its runs gain lies among the cached arrays."""
        if self.in_gallery(run.path) and not run.side_path(key).exists():
            return self.root / "arrays" / run.path.name / "side" / key
        return run.side_path(key)

    def computing(self, key: str) -> Any:
        """A lock held while a result is computed: it keeps twins and pruning away."""
        return locked(self.root / "locks" / f"{key}.lock")

    def is_computing(self, run_id: str) -> bool:
        """Whether it, or a side result of it, is being computed."""
        return any(map(is_locked, self.root.glob(f"locks/{run_id}*.lock")))

    def keep_upload(self, name: str, content: bytes) -> Path:
        plain = re.sub(r"[^\w.-]", "_", name)[-100:].lstrip(".") or "upload"
        path = self.root / "uploads" / hashlib.sha256(content).hexdigest()[:16] / plain
        if not path.exists():
            write_bytes(path, content)
        return path

    def run_paths(self) -> dict[str, Path]:
        """By id. A run that the user computed stands in for its gallery copy."""
        upgrade.adopt_earlier_gallery(self, gallery_folder(), APP_FOLDER)
        folders = (gallery_folder(), self.root / "runs")
        return {p.name: p for f in folders for p in sorted(f.glob(_HEX * 12)) if p.is_dir()}

    def faults(self) -> list[str]:
        """A message for whatever the user typed that cannot be shown."""
        earlier = upgrade.adopt_earlier_gallery(self, gallery_folder(), APP_FOLDER)
        return self.user.faults() + earlier

    def runs(self) -> tuple[list[Folder], list[str]]:
        """The runs that open, and a message for each that does not."""
        folders, faults = [], self.faults()
        for path in self.run_paths().values():
            try:
                folders.append(Folder(path))
            except InputError as error:
                faults.append(str(error))
        return folders, faults

    def find(self, run: str) -> Path:
        """By id, by name, by the start of an id or by title. `run` is never used as a path."""
        paths = self.run_paths()
        if run in paths:
            return paths[run]
        names = self.user.names()
        matches = [key for key in paths if names.get(key) == run]
        alias = self.user.aliases().get(run)
        matches = matches or [key for key in paths if key == alias]
        matches = matches or [key for key in paths if run and key.startswith(run)]
        if not matches:  # by title, the user's own runs come before the gallery's
            titled = [key for key, path in paths.items() if _title(path) == run]
            matches = [key for key in titled if not self.in_gallery(paths[key])] or titled
        if len(matches) > 1:
            raise InputError(f"'{run}' fits several runs: {listing(matches)}. Give a whole id.")
        if not matches:
            said = f"There is no run '{run}'. `layerscope runs` lists the runs."
            raise InputError(" ".join([said, *self.faults()]))
        return paths[matches[0]]

    def in_gallery(self, path: Path) -> bool:
        return path.parent == gallery_folder()

    def series(self) -> dict[str, SeriesManifest]:
        """By id."""
        found = {}
        for key, path in self.run_paths().items():
            with suppress(InputError, OSError):  # a damaged one holds nothing
                if b'"series"' in (path / "manifest.json").read_bytes():  # opening a run is slow
                    found[key] = Folder(path).record_of(SeriesManifest)
        return found

    def of_series(self) -> set[str]:
        """The runs that are here, or will be, only because a series asked for them."""
        members = (member for each in self.series().values() for member in each.members)
        return {member.run for member in members if member.own} - self.user.claimed()

    def claim(self, run_id: str) -> None:
        """The user asked for this run alone, so it outlasts any series that holds it."""
        if run_id in self.of_series():
            self.user.claim(run_id)

    def remove(self, run: str) -> tuple[str, list[str]]:
        """Returns its id, and notes. A series takes along the runs that nothing else wants."""
        path = self.find(run)
        if self.in_gallery(path):
            raise InputError(f"Run {path.name} is in the gallery, which is read-only.")
        series = self.series()
        held = {key: [each.run for each in own.members] for key, own in series.items()}
        members = [key for key in held.pop(path.name, []) if self.run_path(key).exists()]
        if members and (faults := self.user.faults()):
            raise InputError(f"It is not known which of its runs you named or marked. {faults[0]}")
        wanted = {key for own in held.values() for key in own} | set(self.user.names())
        loose = self.of_series() - wanted
        doomed = [key for key in members if key in loose and not self._is_marked(key)]
        holders = [key for key, own in held.items() if path.name in own]
        if any(map(self.is_computing, [path.name, *doomed, *holders])):
            raise InputError(
                f"Run {path.name} is part of a computation that is going on. "
                "Cancel that, or wait until it ends."
            )
        for run_id in [*doomed, path.name]:
            folder.remove(self.run_path(run_id))
            self.user.forget(run_id)
        notes = [
            f"Series {key} now lacks this run. Its command "
            + ("computes a new series." if series[key].superseded else "brings it back.")
            for key in holders
        ]
        if kept := [key for key in members if key not in doomed]:
            notes.append(
                f"Kept {listing(kept)}: named, marked, asked for alone, or in another series."
            )
        return path.name, notes

    def _is_marked(self, run_id: str) -> bool:
        found = folder.finished(self.run_path(run_id))
        record = found and found.record
        return isinstance(record, StatesManifest) and bool(self.user.marks(record.states_hash))

    def sizes(self) -> dict[str, int]:
        parts = ("arrays", "runs", "user", "downloads", "uploads")
        return {part: size_of(self.root / part) for part in parts}

    def prune(self) -> int:
        """Remove the arrays, uploads that nothing needs, and what killed processes left behind.

        Returns the bytes freed.
        """
        if any(map(is_locked, self.root.glob("locks/*.lock"))):
            raise InputError("A computation is using this workspace. Prune when it has ended.")
        doomed = [*self.root.glob(f"arrays/{_HEX * 16}"), *self.root.glob("runs/.*.partial")]
        doomed += self.root.glob(f"arrays/{_HEX * 12}")
        named = b"".join(path.read_bytes() for path in self.root.glob("runs/**/manifest.json"))
        jobs = (path.read_bytes() for path in self.root.glob("jobs/*.json"))
        named += b"".join(job for job in jobs if _may_run(job))
        doomed += [
            p for p in self.root.glob(f"uploads/{_HEX * 16}") if p.name.encode() not in named
        ]
        freed = sum(map(size_of, doomed))
        with writing(self.root):
            for path in doomed:
                shutil.rmtree(path)
        return freed


def _may_run(job: bytes) -> bool:
    """One that waits, failed or was cancelled can still be run."""
    with suppress(ValueError, KeyError, TypeError):
        return bool(json.loads(job)["state"] != "done")
    return False


def _title(path: Path) -> str | None:
    with suppress(InputError):  # a damaged run has none
        if isinstance(record := Folder(path).record, RunManifest | SeriesManifest):
            return record.title
    return None
