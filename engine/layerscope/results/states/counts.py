"""What every copy of a states run holds: counts of states, words and bigrams, and marks."""

from functools import cached_property, partial

import pandas as pd

from layerscope.analysis.states import constructions, counts, naming, network, traits, uses
from layerscope.errors import InputError
from layerscope.results.run import Run
from layerscope.results.states.grounding import Grounding
from layerscope.store.manifest import StatesManifest

OTHER_PAIRS = "(other pairs)"
_LONGEST_SEARCH = 200
_NO_TAGS = pd.DataFrame(columns=["state", "tag", "count", "tagset"]).astype(
    {"state": int, "tag": "str", "count": int, "tagset": "str"}
)


class StateCounts(Run):
    """Counts are of word pieces over all sentences, or with `validation` over held-out ones."""

    record: StatesManifest

    @property
    def splits_function_words(self) -> bool:
        return self.record.data.kind == "text"

    def counts(self, name: str, validation: bool = False) -> pd.DataFrame:
        """`states`, `state_words`, `transitions` or `bigrams`, commonest first."""
        scoped = self.kept((name, validation), lambda: counts.scoped(self.table(name), validation))
        return scoped.copy(deep=False)

    def folded(self, validation: bool = False) -> pd.DataFrame:
        """`state_words`, whatever their case."""
        words = partial(self.counts, "state_words", validation)
        return self.kept(("folded", validation), lambda: counts.folded(words()))

    def groundings(self) -> list[Grounding]:
        """On the run's own validation data first, if that has tags."""
        folders = (self.folder, *self.folder.sides("grounding"))
        found = [self.kept(each.path, partial(Grounding, self.id, each)) for each in folders]
        return [each for each in found if each.tagsets]

    @cached_property
    def _sizes(self) -> pd.Series:
        return self.counts("states").set_index("state")["count"]

    def _reading(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """Each state's description, traits and contexts, by the first tags that the run has."""
        tagged, is_text = self.groundings()[:1], self.splits_function_words

        def read() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
            tags = tagged[0].state_tags if tagged else _NO_TAGS
            sizes, words = self._sizes, self.folded()
            steps = counts.steps(self.counts("transitions"), sizes)
            own = traits.trait_shares(words, sizes, steps, tags, is_text)
            contexts = uses.contexts(own, steps, self.counts("bigrams"), sizes, is_text)
            return naming.describe(sizes, words, own, contexts), own, contexts

        return self.kept(("reading", *tagged), read)

    def states(self, validation: bool = False) -> pd.DataFrame:
        """A row for each state that occurs, commonest first: name, kind, score, mark and places.

        The user's name replaces the run's own, in `name` and in the short `label`.
        """
        table = self.kept(("overview", validation), lambda: self._overview(validation))
        return table.join(self._described(), on="state")

    def _described(self) -> pd.DataFrame:
        table = self._reading()[0]
        marks = pd.DataFrame.from_dict(self.marks(), "index", "str", ["category", "name"])
        marks = marks.reindex(table.index).fillna("")
        given = {c: table[c].mask(marks["name"] != "", marks["name"]) for c in ("name", "label")}
        return table.assign(**given, mark=marks["category"])

    def _overview(self, validation: bool) -> pd.DataFrame:
        table, words = self.counts("states", validation), self.counts("state_words", validation)
        top = counts.top_words(words, 10).reindex(table["state"], fill_value=naming.RARE)
        table["top_words"] = top.to_numpy()
        table["function_share"] = table["function"] / table["count"]
        return table.merge(self.table("state_map")).merge(self.table("roles"), how="left")

    def named(self, rows: pd.DataFrame, column: str = "state", *more: str) -> pd.DataFrame:
        """The rows, with the `name` and `mark` of the state in `column`, and `more`, as `kind`."""
        about = self._described()[["name", "mark", *more]]
        table = rows.drop(columns=list(about), errors="ignore").join(about, on=column)
        return table.fillna({"name": "(not in the corpus)", "mark": ""})

    def state_number(self, state: int) -> int:
        if not 0 <= state < self.record.states:
            raise InputError(f"There is no state {state}. Use 0 to {self.record.states - 1}.")
        return state

    def words(self, state: int, validation: bool = False) -> pd.DataFrame:
        """A state's word pieces and their counts."""
        table = self.counts("state_words", validation)
        own = table[table["state"] == self.state_number(state)]
        return own[["piece", "count"]].reset_index(drop=True)

    def spelling(self, text: str) -> list[str]:
        """The run's pieces that spell a text, if any do."""
        if len(text) > _LONGEST_SEARCH:
            raise InputError(
                f"Search for a word or phrase of at most {_LONGEST_SEARCH} characters."
            )
        known = self.kept("vocabulary", lambda: set(self.folded()["piece"]))
        if f"-{text.strip().lower()}" in known and text.strip().lower() not in known:
            return [f"-{text.strip().lower()}"]
        return counts.spelling(text, known, self.splits_function_words)

    def states_of(self, text: str, validation: bool = False) -> pd.DataFrame:
        """The states that a word takes, whatever its case, with the `piece` and how often.

        A word of several pieces has the states that they take when they stand together. One of a
        single piece also has those that it takes as an ending.
        """
        pieces, words = self.spelling(text), self.folded(validation)
        if len(pieces) == 1:
            pieces.append(f"-{pieces[0]}")
            found = [words[words["piece"] == piece] for piece in pieces]
        else:
            found = [self._in_context(pieces, at, validation) for at in range(len(pieces))]
        table = pd.concat([words[:0], *found])[["state", "piece", "count"]]
        return table.drop_duplicates("state", ignore_index=True)

    def _in_context(self, pieces: list[str], at: int, validation: bool) -> pd.DataFrame:
        pairs, words = self._folded_bigrams(validation), self.folded(validation)
        first, second = pieces[max(0, at - 1) :][:2]
        pairs = pairs[(pairs["first"] == first) & (pairs["second"] == second)]
        together = pairs["count"].groupby(pairs["target" if at else "source"].rename("state")).sum()
        if together.empty:
            return words[words["piece"] == pieces[at]]
        return together.sort_values(ascending=False).reset_index().assign(piece=pieces[at])

    def _folded_bigrams(self, validation: bool) -> pd.DataFrame:
        def fold() -> pd.DataFrame:
            table = self.counts("bigrams", validation)
            return table.assign(**{c: counts.fold(table[c]) for c in ("first", "second")})

        return self.kept(("folded bigrams", validation), fold)

    def search(self, text: str, validation: bool = False) -> pd.DataFrame:
        """The state of that number, those that list that piece, those whose name or top words hold
        the text, and last those of the pieces that spell it."""
        states = self.states(validation)
        by_number, spelt = states.set_index("state"), self.states_of(text, validation)["state"]
        about = by_number["name"] + " " + by_number["top_words"]
        named = by_number[about.str.contains(text, case=False, regex=False)]
        found = [
            *states.loc[states["state"].astype(str) == text, "state"],
            *(spelt if len(self.spelling(text)) == 1 else []),
            *named.sort_values("score", ascending=False, kind="stable").index,
            *spelt,
        ]
        return states.iloc[by_number.index.get_indexer(pd.Index(dict.fromkeys(found)))]

    def transitions(self, validation: bool = False) -> pd.DataFrame:
        """Commonest first, with `npmi`, different word `pairs`, and whether a `construction`."""

        def rated() -> pd.DataFrame:
            typed = network.typed(self.counts("transitions", validation), self.states(validation))
            endings = self._reading()[1][traits.ENDING]
            return constructions.rated(typed, self.counts("bigrams", validation), endings)

        return self.kept(("rated", validation), rated).copy(deep=False)

    def bigrams(
        self, source: int | None = None, target: int | None = None, validation: bool = False
    ) -> pd.DataFrame:
        return _between(self.counts("bigrams", validation), source, target)

    def bigram_list(
        self,
        source: int | None = None,
        target: int | None = None,
        validation: bool = False,
        most: int = 300,
    ) -> pd.DataFrame:
        """The commonest bigrams as text, and a last row for the rest, so that the counts add up."""
        shown = self.bigrams(source, target, validation).head(most)
        rows = shown.assign(bigram=shown["first"] + " " + shown["second"])
        rows = rows[["bigram", "count", "source", "target"]].reset_index(drop=True)
        total = _between(self.counts("transitions", validation), source, target)["count"].sum()
        if rest := total - rows["count"].sum():
            rows.loc[len(rows)] = [OTHER_PAIRS, rest, source, target]
        return rows.astype({"count": int, "source": "Int64", "target": "Int64"})

    def marks(self) -> dict[int, dict[str, str]]:
        return self.workspace.user.marks(self.record.states_hash)

    def mark(self, state: int, category: str | None = "", name: str | None = "") -> None:
        """Mark a state LEX, SYN, SEM or not interpretable, or name it. Saved at once.

        A part that is left out is cleared, and one that is None stays as it is stored.
        """
        self.workspace.user.mark(self.record.states_hash, self.state_number(state), category, name)


def _between(table: pd.DataFrame, source: int | None, target: int | None) -> pd.DataFrame:
    for column, state in (("source", source), ("target", target)):
        table = table if state is None else table[table[column] == state]
    return table
