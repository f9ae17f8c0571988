"""What a states run stores, over all its sentences or the validation ones. All readers take it."""

from copy import copy
from functools import partial
from typing import Self

import pandas as pd

from layerscope.analysis.states import counts, whole_words
from layerscope.errors import InputError
from layerscope.results.run import Run, cached
from layerscope.results.states.grounding import Grounding
from layerscope.store.manifest import StatesManifest


class Scope(Run):
    record: StatesManifest

    @property
    def validation(self) -> bool:
        return self._validation

    @property
    def layer(self) -> int | None:
        """None for a control."""
        return self.record.layer

    def scope(self, validation: bool = False) -> Self:
        """The same run, counting only its validation sentences, or all. Names stay the same."""
        chosen = copy(self)
        chosen._validation = validation
        return chosen

    def table(self, name: str) -> pd.DataFrame:
        """A table as it is stored, whatever the scope."""
        return Run.table(self.scope(), name)

    def groundings(self) -> list[Grounding]:
        """On the run's own validation data first, if that has tags."""
        folders, whole = (self.folder, *self.folder.sides("grounding")), self.scope()
        found = [cached(whole, each.path, partial(Grounding, self.id, each)) for each in folders]
        return [each for each in found if each.tagsets]

    def marks(self) -> dict[int, dict[str, str]]:
        return self.workspace.user.marks(self.record.states_hash)

    def mark(self, state: int, category: str | None = "", name: str | None = "") -> None:
        """Mark a state LEX, SYN, SEM or not interpretable, or name it. Saved at once.

        A part that is left out is cleared, and one that is None stays as it is stored.
        """
        self.workspace.user.mark(self.record.states_hash, checked(self, state), category, name)


def counted(run: Scope, name: str) -> pd.DataFrame:
    """`states`, `state_words`, `transitions` or `bigrams` within the scope, commonest first."""
    table = cached(run, ("counted", name), lambda: counts.scoped(run.table(name), run.validation))
    return table.copy(deep=False)


def decoded(run: Scope, name: str = "pieces") -> pd.DataFrame:
    """The `pieces` or `sentences` within the scope, under their numbers in the whole corpus."""
    table = run.table(name)
    return table[table["validation"]] if run.validation else table


def counted_words(run: Scope) -> pd.DataFrame | None:
    """`whole_words` within the scope. Proteins have none, and a slim copy may have none."""
    if run.folder.has("whole_words"):
        return counted(run, "whole_words")
    if not (is_text(run) and run.folder.has("pieces")):
        return None
    tables = map(run.table, ("pieces", "words", "sentences"))
    found = cached(run.scope(), "words counted", lambda: whole_words.counted(*tables))
    return cached(run, "words scoped", lambda: counts.scoped(found, run.validation))


def is_text(run: Scope) -> bool:
    """Or else it is of proteins."""
    return run.record.data.kind == "text"


def checked(run: Scope, state: int) -> int:
    if not 0 <= state < run.record.states:
        raise InputError(f"There is no state {state}. Use 0 to {run.record.states - 1}.")
    return state
