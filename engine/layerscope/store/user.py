"""What the user typed: run names and marks on states. Never pruned, never inside a run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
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
            with self._editing("names") as names:
                names[run_id] = name.strip()

    def marks(self, states_hash: str) -> dict[int, dict[str, str]]:
        """By the hash of the state matrix, since state 17 differs between trainings."""
        return {int(state): mark for state, mark in self._read(f"marks-{states_hash}").items()}

    def mark(
        self, states_hash: str, state: int, category: str | None = None, name: str | None = None
    ) -> None:
        """A part left at None keeps what is stored. With both parts empty, the mark is removed."""
        if category and category not in CATEGORIES:
            raise InputError(f"'{category}' is no category. Use {listing(CATEGORIES)}.")
        with self._editing(f"marks-{states_hash}") as marks:
            mark = marks.get(str(state), {"category": "", "name": ""})
            given = {"category": category, "name": name}
            mark |= {part: text.strip() for part, text in given.items() if text is not None}
            marks[str(state)] = mark if any(mark.values()) else None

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

    @contextmanager
    def _editing(self, name: str) -> Iterator[dict[str, Any]]:
        with locked(self.folder / ".lock"):
            entries = self._read(name)
            yield entries
            write_json(self._path(name), {key: value for key, value in entries.items() if value})
