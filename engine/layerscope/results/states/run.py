"""A states run: a door to the functions of this folder that users call."""

from typing import Any

import pandas as pd
from msgspec import to_builtins

from layerscope.results.states import names, sentences, steps, words
from layerscope.results.states.scope import Scope, is_text
from layerscope.store import upgrade


class StatesRun(Scope):
    def summary(self) -> dict[str, Any]:
        record, control = self.record, self.record.options.control
        own = upgrade.scores(self.folder, record)
        return {
            "run": self.id,
            "model": self.model,
            "layer": self.layer,
            "control": None if control == "none" else control,
            "states": record.states,
            "active_states": record.active_states,
            "notes": self.notes,
            "tokens": to_builtins(record.tokens),
            "tags": record.tags,
            "grounding": own.grounding,
            "baselines": to_builtins(own.baselines),
            "quality": upgrade.quality(self.folder, record),
        }

    def states(self) -> pd.DataFrame:
        """A row for each state that occurs, commonest first: name, kind, score, mark and place."""
        return names.states(self)

    def ranked(
        self, *, search: str = "", kind: str = "", tag: str = "", least: int = 1
    ) -> pd.DataFrame:
        """States by score, or by how well they fit a search. A `tag` reads "upos: NOUN"."""
        return words.ranked(self, search, kind, tag, least)

    def words(self, state: int) -> pd.DataFrame:
        """A state's word pieces and their counts."""
        return words.of_state(self, state)

    def uses(self, word: str) -> pd.DataFrame:
        """Each state of a word: its `share` of the word, main `tags` and usual neighbours."""
        return words.uses_of(self, word)

    def most_uses(self) -> pd.DataFrame:
        """The words with the most distinct uses, over all sentences."""
        return words.most_uses(self)

    def concordance(self, state: int, most: int = 8, piece: str | None = None) -> pd.DataFrame:
        """A state's typical tokens, and half as many borderline ones, in their sentences' `text`.

        A token is typical if its word and its neighbours' states nearly always lead to this state.
        """
        return sentences.concordance(self, state, most, piece)

    def transitions(self) -> pd.DataFrame:
        """Commonest first, with `npmi`, different word `pairs`, and whether a `construction`."""
        return steps.transitions(self)

    def bigrams(self, source: int | None = None, target: int | None = None) -> pd.DataFrame:
        return steps.between(self, "bigrams", source, target)

    def constructions(
        self, length: int = 2, order: str = "surprise", *, most: int = 20, wordy: bool = False
    ) -> pd.DataFrame:
        """Paths of 2 to 5 `states`, with the words that fill their `slots`, also as one `pattern`.

        The order is "surprise" (npmi, among constructions) or "count" (all). With `wordy`, none
        are mostly numbers and punctuation.
        """
        return steps.constructions(self, length, order, most, wordy)

    def logo(self, state: int) -> pd.DataFrame:
        """A protein state's sequence logo: the `bits` of each `residue` at each `offset`."""
        return sentences.logo(self, state)

    def places(self, state: int) -> pd.DataFrame:
        """Each residue of the proteins that take a state most, with its first `tag`."""
        return sentences.places(self, state)

    def best(self, most: int = 10) -> dict[str, pd.DataFrame]:
        """The states and the constructions that are most worth reading."""
        found = self.constructions(most=most, wordy=is_text(self))
        return {
            "states": self.ranked().head(most)[["state", "name", "kind", "score", "count"]],
            "constructions": found[["states", "pattern", "npmi", "count"]],
        }

    def chart(self) -> Any:
        """The state map."""
        from layerscope.results.states import views  # Altair is slow to import

        return views.state_map(self).chart()
