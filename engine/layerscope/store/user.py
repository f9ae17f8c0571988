"""What the user typed: run names and marks on states. Never pruned, never inside a run."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from layerscope.errors import InputError, listing
from layerscope.store.files import locked, write_json

CATEGORIES = ("LEX", "SYN", "SEM", "not interpretable")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Mark(TypedDict):
    category: str
    name: str


@dataclass(frozen=True)
class UserData:
    folder: Path
    run_ids: Callable[[], Collection[str]]  # only a run that is there holds on to its name

    def names(self) -> dict[str, str]:
        return self._readable("names")

    def aliases(self) -> dict[str, str]:
        """Further name -> run id."""
        return self._readable("aliases")

    def require_free(self, run_id: str, name: str | None) -> None:
        """Refuses a name that this run cannot have."""
        if not (name := (name or "").strip()):
            return
        if found := _UNPRINTABLE.search(name):
            raise InputError(
                f"The name holds the control character {found[0]!a}. Use printable text."
            )
        holders = {name, self.aliases().get(name)}
        holders |= {key for key, own in self.names().items() if own == name}
        if others := sorted(key for key in self.run_ids() if key in holders and key != run_id):
            raise InputError(
                f"The name '{name}' is in use by run {others[0]}. Choose another, or rename "
                "that run first."
            )

    def rename(self, run_id: str, name: str) -> None:
        """The run then answers to this name alone."""
        if self.names().get(run_id, "") != name.strip():
            with self._editing("names") as names:
                self.require_free(run_id, name)
                names[run_id] = name.strip()
        if run_id in self.aliases().values():
            with self._editing("aliases") as aliases:
                aliases |= {alias: None for alias, run in aliases.items() if run == run_id}

    def offer_name(self, run_id: str, name: str | None) -> list[str]:
        """Name a run. One that has a name keeps it, answers to both, and gets a note."""
        name, own = (name or "").strip(), self.names().get(run_id)
        if not name or name == own:
            return []
        if own is None:
            self.rename(run_id, name)
            return []
        with self._editing("aliases") as aliases:
            self.require_free(run_id, name)
            aliases[name] = run_id
        return [
            f"This run exists as '{own}' and keeps that name; '{name}' finds it too. "
            f"To change it, rename run {run_id}."
        ]

    def claimed(self) -> set[str]:
        """The runs that the user asked for alone, though a series had computed them."""
        return set(self._readable("claimed"))

    def claim(self, run_id: str) -> None:
        if run_id not in self.claimed():
            with self._editing("claimed") as claimed:
                claimed[run_id] = "alone"

    def forget(self, run_id: str) -> None:
        """Its names go with a run. Marks stay: they belong to the states."""
        self.rename(run_id, "")
        if run_id in self.claimed():
            with self._editing("claimed") as claimed:
                del claimed[run_id]

    def faults(self) -> list[str]:
        """A damaged file reads as empty, and is never written over. This says which are."""
        found = []
        for path in sorted(self.folder.glob("*.json")):
            try:
                self._read(path.stem)
            except InputError as error:
                found.append(f"{error} Until then, the names or marks in it are left out.")
        return found

    def marks(self, states_hash: str) -> dict[int, Any]:
        """By the hash of the state matrix, since state 17 differs between trainings."""
        return {int(state): mark for state, mark in self._readable(f"marks-{states_hash}").items()}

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
        kind: Any = dict[int, Mark] if name.startswith("marks") else dict[str, str]
        try:
            entries = msgspec.convert(
                json.loads(self._path(name).read_bytes()), kind, str_keys=True
            )
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, msgspec.ValidationError) as error:
            raise InputError(
                f"Cannot read {self._path(name)} ({error}). Mend the file or move it away."
            ) from error
        return {str(key): value for key, value in entries.items()}

    def _readable(self, name: str) -> dict[str, Any]:
        try:
            return self._read(name)
        except InputError:
            return {}

    @contextmanager
    def _editing(self, name: str) -> Iterator[dict[str, Any]]:
        with locked(self.folder / ".lock"):
            entries = self._read(name)
            yield entries
            write_json(self._path(name), {key: value for key, value in entries.items() if value})
