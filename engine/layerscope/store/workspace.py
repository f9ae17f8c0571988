"""Where everything is kept, and how a run is found."""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from layerscope.errors import InputError, listing
from layerscope.store import folder
from layerscope.store.arrays import Arrays
from layerscope.store.files import is_locked, locked, size_of, write_bytes, writing
from layerscope.store.folder import Folder
from layerscope.store.user import UserData

_PACKAGE = Path(__file__).resolve().parents[1]
_HEX = "[0-9a-f]"  # other folders may be the user's own, and are never listed or removed
_INSTALLED = (_PACKAGE / "_app").is_dir() and _PACKAGE.parent.name != "engine"
APP_FOLDER = _PACKAGE / "_app" if _INSTALLED else _PACKAGE.parents[1]


def gallery_folder() -> Path:
    return Path(os.environ.get("LAYERSCOPE_GALLERY") or APP_FOLDER / "cache" / "gallery")


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def locate(cls, given: str | Path | None = None) -> "Workspace":
        default = platformdirs.user_data_path("layerscope") if _INSTALLED else APP_FOLDER / "cache"
        root = Path(given or os.environ.get("LAYERSCOPE_WORKSPACE") or default)
        return cls(root.expanduser().resolve())

    @property
    def user(self) -> UserData:
        return UserData(self.root / "user")

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    def arrays(self, key: str) -> Arrays:
        return Arrays(self.root / "arrays" / Path(key).name)

    def run_path(self, run_id: str) -> Path:
        return self.root / "runs" / run_id

    def computing(self, key: str) -> Any:
        """A lock held while a result is computed: it keeps twins and pruning away."""
        return locked(self.root / "locks" / f"{key}.lock")

    def keep_upload(self, name: str, content: bytes) -> Path:
        plain = re.sub(r"[^\w.-]", "_", name)[-100:].lstrip(".") or "upload"
        path = self.root / "uploads" / hashlib.sha256(content).hexdigest()[:16] / plain
        if not path.exists():
            write_bytes(path, content)
        return path

    def run_paths(self) -> dict[str, Path]:
        """By id. A run that the user computed stands in for its gallery copy."""
        folders = (gallery_folder(), self.root / "runs")
        return {p.name: p for f in folders for p in sorted(f.glob(_HEX * 12)) if p.is_dir()}

    def runs(self) -> tuple[list[Folder], list[str]]:
        """The runs that open, and a message for each that does not."""
        folders, faults = [], []
        for path in self.run_paths().values():
            try:
                folders.append(Folder(path))
            except InputError as error:
                faults.append(str(error))
        return folders, faults

    def find(self, run: str) -> Path:
        """By id, by name or by the start of an id. `run` is never used as a path."""
        paths = self.run_paths()
        if run in paths:
            return paths[run]
        names = self.user.names()
        matches = [key for key in paths if names.get(key) == run]
        matches = matches or [key for key in paths if run and key.startswith(run)]
        if len(matches) > 1:
            raise InputError(f"'{run}' fits several runs: {listing(matches)}. Give a whole id.")
        if not matches:
            raise InputError(f"There is no run '{run}'. `layerscope runs` lists the runs.")
        return paths[matches[0]]

    def in_gallery(self, path: Path) -> bool:
        return path.parent == gallery_folder()

    def remove(self, run: str) -> str:
        path = self.find(run)
        if self.in_gallery(path):
            raise InputError(f"Run {path.name} is in the gallery, which is read-only.")
        folder.remove(path)
        return path.name

    def sizes(self) -> dict[str, int]:
        parts = ("arrays", "runs", "user", "downloads", "uploads")
        return {part: size_of(self.root / part) for part in parts}

    def prune(self) -> int:
        """Remove the arrays and what killed processes left behind. Returns the bytes freed."""
        if any(map(is_locked, self.root.glob("locks/*.lock"))):
            raise InputError("A computation is using this workspace. Prune when it has ended.")
        doomed = [*self.root.glob(f"arrays/{_HEX * 16}"), *self.root.glob("runs/.*.partial")]
        freed = sum(map(size_of, doomed))
        with writing(self.root):
            for path in doomed:
                shutil.rmtree(path)
        return freed
