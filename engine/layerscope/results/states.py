"""A states run: word lists, transitions, decoded sentences and the user's marks."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerscope.analysis import counts, network, paths
from layerscope.errors import InputError
from layerscope.results.grounding import Grounding
from layerscope.results.run import Run
from layerscope.store.files import digest
from layerscope.store.folder import finished


class StatesRun(Run):
    """Counts are of word pieces over all sentences, or with `validation` over held-out ones."""

    @property
    def layer(self) -> int | None:
        """None for a control."""
        return self.manifest["layer"]

    @property
    def splits_function_words(self) -> bool:
        return bool(self.manifest["data"]["kind"] == "text")

    def summary(self) -> dict[str, Any]:
        stored, control = self.manifest, self.manifest["options"]["control"]
        return {
            "run": self.id,
            "model": self.model,
            "layer": self.layer,
            "control": None if control == "none" else control,
            **{key: stored[key] for key in ("states", "active_states", "notes", "tokens", "tags")},
            "grounding": stored["scores"]["grounding"],
            "baselines": stored["scores"]["baselines"],
        }

    def counts(self, name: str, validation: bool = False) -> pd.DataFrame:
        """`states`, `state_words`, `transitions` or `bigrams`, commonest first."""
        scoped = self.kept((name, validation), lambda: counts.scoped(self.table(name), validation))
        return scoped.copy(deep=False)

    def states(self, validation: bool = False) -> pd.DataFrame:
        """A row for each state that occurs: name, count, function share, places and role."""
        table = self.kept(("overview", validation), lambda: self._overview(validation))
        marks = self.marks()
        given = table["state"].map({state: mark["name"] for state, mark in marks.items()})
        categories = table["state"].map({state: mark["category"] for state, mark in marks.items()})
        name = table["name"].mask(given.notna() & (given != ""), given)
        return table.assign(name=name, mark=categories.astype("str").fillna(""))

    def _overview(self, validation: bool) -> pd.DataFrame:
        table, words = self.counts("states", validation), self.counts("state_words", validation)
        for column, most in (("name", 3), ("top_words", 10)):
            table[column] = table["state"].map(counts.top_words(words, most)).fillna("(rare words)")
        table["function_share"] = table["function"] / table["count"]
        return table.merge(self.table("state_map")).merge(self.table("roles"), how="left")

    def state_number(self, state: int) -> int:
        if not 0 <= state < self.manifest["states"]:
            raise InputError(f"There is no state {state}. Use 0 to {self.manifest['states'] - 1}.")
        return state

    def words(self, state: int, validation: bool = False) -> pd.DataFrame:
        """A state's word pieces and their counts."""
        table = self.counts("state_words", validation)
        own = table[table["state"] == self.state_number(state)]
        return own[["piece", "count"]].reset_index(drop=True)

    def states_of(self, piece: str, validation: bool = False) -> pd.DataFrame:
        """The states that a piece takes, whatever its case, and how often."""
        table = self.counts("state_words", validation)
        folded = self.kept(("folded", validation), lambda: table["piece"].str.lower())
        own = table[folded == piece.strip().lower()].groupby("state")["count"].sum()
        return own.sort_values(ascending=False).reset_index()

    def search(self, text: str, validation: bool = False) -> pd.DataFrame:
        """The state of that number, the states that list that word, then partial matches."""
        states = self.states(validation)
        rank = pd.Index(self.states_of(text, validation)["state"]).get_indexer(states["state"])
        named = (states["name"] + " " + states["top_words"]).str.contains(
            text, case=False, regex=False
        )
        rank = np.where(rank >= 0, rank, np.where(named, len(states), np.nan))
        rank[states["state"].astype(str) == text] = -1
        return states.iloc[np.argsort(rank, kind="stable")[: np.isfinite(rank).sum()]]

    def transitions(self, validation: bool = False) -> pd.DataFrame:
        def typed() -> pd.DataFrame:
            return network.typed(self.counts("transitions", validation), self.states(validation))

        return self.kept(("typed", validation), typed).copy(deep=False)

    def bigrams(
        self, source: int | None = None, target: int | None = None, validation: bool = False
    ) -> pd.DataFrame:
        table = self.counts("bigrams", validation)
        for column, state in (("source", source), ("target", target)):
            table = table if state is None else table[table[column] == state]
        return table

    def nearest(self, state: int) -> pd.DataFrame:
        table = self.table("nearest")
        return table.loc[table["state"] == state, ["other", "similarity"]]

    def sentence(self, number: int) -> pd.DataFrame:
        """The decoded pieces of one corpus sentence."""
        pieces = self.table("pieces")
        first, after = np.searchsorted(pieces["sentence"].to_numpy(), [number, number + 1])
        return pieces.iloc[first:after]

    def occurrences(self, state: int, most: int = 20, validation: bool = False) -> pd.DataFrame:
        """Pieces that took a state, spread evenly over the corpus, with their sentence's `text`."""
        pieces = self.table("pieces")
        own = pieces[(pieces["state"] == state) & (pieces["validation"] | (not validation))]
        own = own.iloc[np.linspace(0, len(own) - 1, min(most, len(own))).astype(int)]
        return own.assign(text=self.table("sentences")["text"].iloc[own["sentence"]].to_numpy())

    def sharing(self, path: list[int], most: int = 10, skip: int | None = None) -> pd.DataFrame:
        """The sentences that share the longest stretch of a path, and its characters in each."""
        pieces = self.table("pieces")
        found = paths.shared_stretches(pieces, path, most, skip)
        return found.assign(
            text=self.table("sentences")["text"].iloc[found["sentence"]].to_numpy(),
            start=pieces["start"].to_numpy()[found["last"] - found["length"] + 1],
            end=pieces["end"].to_numpy()[found["last"]],
        )

    def as_item(self, text: str) -> str:
        return (
            " ".join(text.split()) if self.splits_function_words else "".join(text.split()).upper()
        )

    def typed_path(self, text: str) -> Path:
        return self.folder.side_path(f"sentence-{digest(self.as_item(text))}")

    def typed(self, text: str) -> pd.DataFrame | None:
        """The decoded pieces of a typed sentence, once a job has computed them."""
        side = finished(self.typed_path(text))
        return side.table("pieces") if side else None

    def groundings(self) -> list[Grounding]:
        """On the run's own validation data first, if that has tags."""
        folders = (self.folder, *self.folder.sides("grounding"))
        found = [self.kept(each.path, partial(Grounding, self.id, each)) for each in folders]
        return [each for each in found if each.tagsets]

    def aligned_states(self) -> set[int]:
        """Those that align with a tag of any set."""
        return {
            s for g in self.groundings() for name in g.tagsets for s in g.aligned(name)["state"]
        }

    def marks(self) -> dict[int, dict[str, str]]:
        return self.workspace.user.marks(self.manifest["states_hash"])

    def mark(self, state: int, category: str = "", name: str = "") -> None:
        """Mark a state LEX, SYN, SEM or not interpretable, or name it. Saved at once."""
        states_hash = self.manifest["states_hash"]
        self.workspace.user.mark(states_hash, self.state_number(state), category, name)

    def chart(self) -> Any:
        """The state map."""
        from layerscope.charts import states

        colour = "function" if self.splits_function_words else "none"
        return states.state_map(self.states(), self.table("token_map"), colour=colour)
