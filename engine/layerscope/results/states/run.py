"""A states run: a door to the functions of this folder that users call."""

from functools import partial
from typing import Any

import pandas as pd
from msgspec import to_builtins

from layerscope.results.run import cached
from layerscope.results.states import effects, grammar, names, sentences, steps, words
from layerscope.results.states.scope import Scope, is_text
from layerscope.store import upgrade


class StatesRun(Scope):
    # Each of these functions takes a run first, and so serves as its method.
    states = names.states
    ranked = words.ranked
    uses = words.uses_of
    most_uses = words.most_uses
    whole_words = words.whole
    words = words.of_state
    concordance = sentences.concordance
    predictions = effects.predictions
    logo = sentences.logo
    places = sentences.places
    transitions = steps.transitions
    constructions = steps.constructions
    grammar = grammar.grammar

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
            "grammar": self.information(),
            "quality": upgrade.quality(self.folder, record),
        }

    def information(self) -> dict[str, float | None]:
        """The `bits` that a token's state tells of the next, and those of `bits_words_alone`."""
        known = partial(upgrade.grammar, self.folder, self.record, self.table)
        return dict(cached(self.scope(), "information", known))

    def bigrams(self, source: int | None = None, target: int | None = None) -> pd.DataFrame:
        return steps.between(self, "bigrams", source, target)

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
