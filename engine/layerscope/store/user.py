"""What the user typed: run names and marks on states. Never pruned, never inside a run."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from layerscope.errors import InputError, listing
from layerscope.store.files import locked, write_json

CATEGORIES = ("LEX", "SYN", "SEM", "not interpretable")


@dataclass(frozen=True)
class UserData:
    folder: Path

    def names(self) -> dict[str, str]:
        return self._read("names")

    def rename(self, run_id: str, name: str) -> None:
        if self.names().get(run_id) != name.strip():
            self._update("names", {run_id: name.strip()})

    def marks(self, states_hash: str) -> dict[int, dict[str, str]]:
        """By the hash of the state matrix, since state 17 differs between trainings."""
        return {int(state): mark for state, mark in self._read(f"marks-{states_hash}").items()}

    def mark(self, states_hash: str, state: int, category: str = "", name: str = "") -> None:
        """With neither category nor name, the mark is removed."""
        if category and category not in CATEGORIES:
            raise InputError(f"'{category}' is no category. Use {listing(CATEGORIES)}.")
        mark = {"category": category, "name": name.strip()} if category or name.strip() else None
        self._update(f"marks-{states_hash}", {str(state): mark})

    def _path(self, name: str) -> Path:
        return self.folder / Path(f"{name}.json").name

    def _read(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self._path(name).read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"Cannot read {self._path(name)} ({error}). Mend the file or move it away."
            ) from error

    def _update(self, name: str, changes: dict[str, Any]) -> None:
        with locked(self.folder / ".lock"):
            merged = self._read(name) | changes
            write_json(self._path(name), {key: value for key, value in merged.items() if value})
