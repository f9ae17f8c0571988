"""A states run, and the ways to read it: its best states, a word's uses, and constructions."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from msgspec import to_builtins

from layerscope.analysis.states import constructions, contrast, paths, uses
from layerscope.errors import InputError
from layerscope.results.states import scores
from layerscope.results.states.atlas import Atlas
from layerscope.results.states.graph import Graph
from layerscope.results.states.text import StateText
from layerscope.store.manifest import Figures

if TYPE_CHECKING:
    from layerscope.results.states.scorecard import Scorecard

_CHARTED = 2000  # tokens


class StatesRun(StateText):
    @property
    def layer(self) -> int | None:
        """None for a control."""
        return self.record.layer

    @property
    def map_name(self) -> str:
        return "UMAP" if self.record.options.map == "umap" else "t-SNE"

    def summary(self) -> dict[str, Any]:
        record, control = self.record, self.record.options.control
        own = scores.scores(self.folder, record)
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
            "quality": self.quality(),
        }

    def quality(self) -> Figures:
        """The scorecard's figures for the `states`, for `kmeans` and for the `word` alone."""
        return self.kept("quality", lambda: scores.quality(self.folder, self.record))

    def scorecard(self) -> "Scorecard":
        """Whether these states are any good, and what to change if not."""
        from layerscope.results.states.scorecard import Scorecard

        return Scorecard(self)

    def with_recurrence(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows, with each `state`'s `recurrence` if the run is in a series over seeds."""
        seeds = self.scorecard().seeds
        return (
            rows.assign(recurrence=rows["state"].map(seeds.recurrence(self.id))) if seeds else rows
        )

    def best(self, most: int = 10) -> dict[str, pd.DataFrame]:
        """The states and the constructions that are most worth reading."""
        found = self.constructions(most=most, wordy=self.splits_function_words)
        return {
            "states": self.ranked().head(most)[["state", "name", "kind", "score", "count"]],
            "constructions": found[["states", "pattern", "npmi", "count"]],
        }

    def ranked(
        self,
        validation: bool = False,
        *,
        search: str = "",
        kind: str = "",
        tag: str = "",
        least: int = 1,
    ) -> pd.DataFrame:
        """States by score, or by how well they fit a search. `tag` is one of `main_tags`."""
        table = self.states(validation).sort_values("score", ascending=False, kind="stable")
        table = self.search(search, validation) if search else table
        keep = (table["count"] >= least) & ((table["kind"] == kind) | (not kind))
        if tag:
            tags = self.main_tags()
            keep &= table["state"].isin(tags.loc[tags["title"] == tag, "state"])
        return table[keep]

    def tags(self) -> pd.DataFrame:
        """The `count` and `share` of each `tag` in each `state`, for every `tagset`."""
        empty = pd.DataFrame(columns=["state", "tag", "count", "tagset", "share"])
        return pd.concat([each.shares for each in self.groundings()] or [empty], ignore_index=True)

    def tagsets(self) -> list[str]:
        return [each.title(name) for each in self.groundings() for name in each.tagsets]

    def main_tags(self) -> pd.DataFrame:
        """The tags that half of a state's words or more carry, each with a `title`."""
        tags = self.tags()
        tags = tags[(tags["share"] >= 0.5) & (tags["tag"] != "")]
        return tags.assign(title=tags["tagset"] + ": " + tags["tag"])

    def aligned_states(self) -> set[int]:
        """Those that align with a tag of any set."""
        return {
            s for g in self.groundings() for name in g.tagsets for s in g.aligned(name)["state"]
        }

    def unjudged(self, validation: bool = False) -> pd.DataFrame:
        """The states that align with no tag and have no mark, commonest first."""
        states = self.states(validation)
        return states[~states["state"].isin(self.aligned_states()) & (states["mark"] == "")]

    def next_unjudged(self, state: int, validation: bool = False) -> int | None:
        """The next rarer one after a state, or else the commonest other."""
        order, waiting = self.states(validation)["state"], self.unjudged(validation)["state"]
        later = waiting[waiting.index > order.index[order == state][0]]
        return next((int(each) for each in (*later, *waiting) if each != state), None)

    def nearest(self, state: int) -> pd.DataFrame:
        table = self.table("nearest")
        return table.loc[table["state"] == state, ["other", "similarity"]]

    def related(self, state: int, validation: bool = False) -> dict[str, pd.DataFrame]:
        """The states `before` and `after` one, and the `nearest` by cosine."""
        edges = self.counts("transitions", validation)
        found = {
            "before": edges.loc[edges["target"] == state, ["source", "count"]],
            "after": edges.loc[edges["source"] == state, ["target", "count"]],
            "nearest": self.nearest(state),
        }
        return {key: rows.rename(columns={rows.columns[0]: "state"}) for key, rows in found.items()}

    def phrases(self, state: int, most: int = 12, validation: bool = False) -> pd.DataFrame:
        """A state's commonest bigrams as a concordance, which a slim copy can show too."""
        into, out = self.bigrams(None, state, validation), self.bigrams(state, None, validation)
        into = into.assign(start=into["first"].str.len() + 1, word=into["second"])
        both = pd.concat([into, out.assign(start=0, word=out["first"])], ignore_index=True)
        both = both.sort_values("count", ascending=False, kind="stable")
        both = both.iloc[np.argsort(both.groupby("word").cumcount().to_numpy() // 2, kind="stable")]
        both = both.assign(
            text=both["first"] + " " + both["second"], end=both["start"] + both["word"].str.len()
        )
        return both.head(most)[["text", "start", "end", "count"]]

    def uses(self, word: str, validation: bool = False) -> pd.DataFrame:
        """Each state of a word: its `share` of the word, main `tags` and usual neighbours."""
        table = self.states_of(word, validation)
        if len(pieces := self.spelling(word)) == 1:
            table = table[table["piece"] == pieces[0]]
        pairs, tags = self._folded_bigrams(validation), self.main_tags()

        def beside(state: str, own: str, other: str) -> list[str]:
            near = table[["state", "piece"]].merge(
                pairs, left_on=["state", "piece"], right_on=[state, own]
            )
            usual = near.groupby(["state", other])["count"].sum().sort_values(ascending=False)
            usual = usual.groupby("state").head(5).reset_index()
            listed = usual.groupby("state")[other].agg(" · ".join)
            return listed.reindex(table["state"], fill_value="").tolist()

        first = [name for each in self.groundings()[:1] for name in each.shares["tagset"].unique()]
        tags = tags[tags["state"].isin(table["state"]) & tags["tagset"].isin(first)]
        listed = tags.groupby("state")["tag"].agg(" ".join)
        return self.named(table).assign(
            share=table["count"] / table.groupby("piece")["count"].transform("sum"),
            tags=listed.reindex(table["state"], fill_value="").tolist(),
            before=beside("target", "second", "first"),
            after=beside("source", "first", "second"),
        )

    def most_uses(self) -> pd.DataFrame:
        """The words with the most distinct uses."""
        contexts = self._reading()[2]
        return self.kept(("uses", id(contexts)), lambda: uses.most_uses(self.folded(), contexts))

    def constructions(
        self,
        length: int = 2,
        order: str = "surprise",
        validation: bool = False,
        *,
        most: int = 20,
        state: int | None = None,
        wordy: bool = False,
    ) -> pd.DataFrame:
        """Paths of 2 to 5 `states`, with the words that fill their `slots`, also as one `pattern`.

        The order is "surprise" (npmi, among constructions) or "count" (all). With `state`, only
        paths through it; with `wordy`, none that are mostly numbers and punctuation.
        """
        if length not in constructions.LEAST or order not in ("surprise", "count"):
            raise InputError('A construction has 2 to 5 states, by "surprise" or by "count".')
        table = self.kept(("paths", length, validation), lambda: self._paths(length, validation))
        if order == "surprise":
            table = table[table["construction"]].sort_values("npmi", ascending=False, kind="stable")
        places = table[list(range(length))]
        keep = (places == state).any(axis=1) | (state is None)
        if wordy:
            marks = self._reading()[1].reindex(columns=["number", "punctuation"]).sum(axis=1)
            keep &= places.isin(marks.index[marks < 0.5]).mean(axis=1) >= 0.5
        found = places[keep].head(most).to_numpy().tolist()
        slots = [self._slots(path, validation) for path in found]
        patterns = [" + ".join("|".join(slot[:3]) or "…" for slot in each) for each in slots]
        about = pd.DataFrame({"states": found, "pattern": patterns, "slots": slots})
        return about.join(table.loc[keep, ["npmi", "count", "fillings"]].reset_index(drop=True))

    def _paths(self, length: int, validation: bool) -> pd.DataFrame:
        if length > 2:
            return constructions.repeated(self._pieces(validation), length)
        edges = self.transitions(validation).query("source != target")
        return edges.rename(columns={"source": 0, "target": 1, "pairs": "fillings"})

    def _slots(self, path: list[int], validation: bool) -> list[list[str]]:
        """The commonest words at each place of a path."""
        if len(path) == 2:
            pairs = self.bigrams(path[0], path[1], validation)
            slots = [pairs.groupby(side)["count"].sum() for side in ("first", "second")]
        else:
            pieces = self._pieces(validation)
            starts = paths.starts(pieces, path)
            slots = [pieces["piece"].iloc[starts + at].value_counts() for at in range(len(path))]
        return [slot.nlargest(6).index.tolist() for slot in slots]

    def frequencies(self, noun: str = "state", validation: bool = False) -> pd.DataFrame:
        """Each "state" or "transition" by rank, with its `name` and its `function` words."""
        if noun == "state":
            return self.states(validation)[["state", "name", "mark", "count", "function"]]
        edges, names = (
            self.counts("transitions", validation),
            self.states().set_index("state")["name"],
        )
        return edges.assign(name=edges["source"].map(names) + " → " + edges["target"].map(names))

    def tag_shares(self, tagset: str, rows: pd.DataFrame, most: int = 9) -> pd.DataFrame:
        """For rows of `frequencies`: the share of each of the commonest tags, and of the rest.

        A transition has the mean of its two states. A state with no tagged token is all rest.
        """
        tags = self.tags()
        tags = tags[(tags["tagset"] == tagset) & (tags["tag"] != "")]
        common = tags.groupby("tag")["count"].sum().nlargest(most).index
        wide = tags.pivot(index="state", columns="tag", values="share")[common]
        ends = rows.columns.intersection(["state", "source", "target"])
        shares = np.mean([wide.reindex(rows[end]).fillna(0) for end in ends], axis=0)
        table = pd.DataFrame(shares, rows.index, common)
        return table.assign(**{"(other or untagged)": (1 - table.sum(axis=1)).clip(lower=0)})

    def function_spread(self, validation: bool = False) -> dict[str, float]:
        return contrast.function_spread(self.counts("states", validation))

    def changed_company(self, other: "StatesRun", validation: bool = False) -> pd.DataFrame:
        """How far the words that share a piece's states differ between two runs, from 0 to 1."""
        tables = (run.counts("state_words", validation) for run in (self, other))
        key = ("company", other.id, validation)
        return self.kept(key, lambda: contrast.changed_company(*tables))

    def atlas(self, validation: bool = False) -> Atlas:
        """The map of the tokens, and what any part of it holds."""
        return self.kept(("atlas", validation), lambda: Atlas(self, validation))

    def graph(self, validation: bool = False, kind: str = "all") -> Graph:
        """The transitions around a state, along a walk, or by community."""
        return Graph(self, validation, kind)

    def chart(self) -> Any:
        """The state map."""
        from layerscope.charts.states import words as states

        colour = "function" if self.splits_function_words else "none"
        return states.state_map(self.states(), self.atlas().tokens.head(_CHARTED), colour=colour)
