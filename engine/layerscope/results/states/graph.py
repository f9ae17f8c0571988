"""The transitions of a states run, in parts that are small enough to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from layerscope.analysis.states import network, paths, walks
from layerscope.errors import InputError
from layerscope.results.run import cached
from layerscope.results.states import names, steps, words
from layerscope.results.states.scope import Scope, checked, counted, decoded

EDGE_TYPES = ("all", *network.EDGE_TYPES)
FEWEST_SURPRISING = 5  # of a transition seen less often, the surprise is mostly chance
TOP_STATES = 40
MOST_EDGES = 500
_RARE = "(rare word)"


@dataclass(frozen=True)
class Walk:
    states: list[int]
    words: list[str]  # a piece for each state
    count: int | None  # how often the corpus takes it; None where a slim copy cannot say
    quoted: int  # how often it does with these words; 0 if they were joined from bigrams


class Graph:
    """Edges are the transitions of one `kind`, with their commonest `pair` and its `pair_count`."""

    def __init__(self, run: Scope, kind: str = "all") -> None:
        if kind not in EDGE_TYPES:
            raise InputError(f"There is no type '{kind}'. Use {', '.join(EDGE_TYPES)}.")
        self.run, self.kind = run, kind
        self.states = names.states(run).set_index("state", drop=False).rename_axis(None)
        self._all = edges = cached(run, "paired", self._paired)
        self.edges = edges if kind == "all" else edges[edges["type"] == kind]

    def _paired(self) -> pd.DataFrame:
        first = counted(self.run, "bigrams").drop_duplicates(["source", "target"])
        pairs = first[["source", "target"]].assign(
            pair=first["first"] + " " + first["second"], pair_count=first["count"]
        )
        edges = steps.transitions(self.run).merge(pairs, how="left")
        return edges.fillna({"pair": "", "pair_count": 0}).astype({"pair_count": int})

    def edge(self, source: int, target: int) -> pd.DataFrame:
        """One row, or none if no token takes that step."""
        return self._all[(self._all["source"] == source) & (self._all["target"] == target)]

    def loops(self) -> pd.Series:
        """By state, how often it follows itself."""
        return self._all[self._all["source"] == self._all["target"]].set_index("source")["count"]

    def titles(self) -> dict[int, str]:
        """A line to find each state by: its name, mark, number and commonest words."""
        rows = self.states[["state", "name", "mark", "top_words"]].itertuples(index=False)
        return {
            s: f"{name} {mark} ({s}: {words})".replace("  (", " (") for s, name, mark, words in rows
        }

    def openings(self) -> pd.DataFrame:
        """States to begin with: those between constructions that read well."""
        strong = self._all[self._all["construction"]]
        # Dates and sums are the most rigid constructions, and say the least about grammar.
        score = self.states["score"] * self.states["label"].str.isalpha().map(
            {True: 1, False: 0.01}
        )
        scores = [strong[end].map(score) for end in ("source", "target")]
        worth = strong["npmi"].clip(lower=0) * (scores[0] * scores[1]) ** 0.5
        sides = [worth.groupby(strong[end]).sum() for end in ("source", "target")]
        size = self.states.groupby("label")["count"].transform("sum")  # a word may have many states
        merit = sides[0] * sides[1] / size**0.5  # or "the" wins by its size
        return self.states.loc[merit.dropna().sort_values(ascending=False).index]

    def before(self, state: int | None, rank: str = "count") -> pd.DataFrame:
        """The edges into a state, or any, from the others, by `count`, `npmi` or `beyond`."""
        return self._side("target", state, rank)

    def after(self, state: int | None, rank: str = "count") -> pd.DataFrame:
        """The edges out of a state, or any, to the others, by `count`, `npmi` or `beyond`."""
        return self._side("source", state, rank)

    def _side(self, end: str, state: int | None, rank: str) -> pd.DataFrame:
        if rank not in ("count", "npmi", "beyond"):
            raise InputError(f"There is no ranking '{rank}'. Use count, npmi or beyond.")
        if rank == "beyond":
            steps.require_expected(self.run)
        own = self.edges
        own = own if state is None else own[own[end] == checked(self.run, state)]
        own = own[own["source"] != own["target"]]
        own = own.assign(share=own["count"] / own.groupby(end)["count"].transform("sum"))
        if rank != "count":
            own = own[own["count"] >= FEWEST_SURPRISING]
        return own.sort_values(rank, ascending=False, kind="stable")

    def backbone(self, most: int = 80) -> pd.DataFrame:
        key = ("backbone", self.kind)
        return cached(self.run, key, lambda: network.backbone(self.edges, MOST_EDGES)).head(most)

    def top(self, most: int = 80) -> pd.DataFrame:
        """The commonest edges among the commonest states."""
        return network.among(self.edges, self.states["state"].head(TOP_STATES), most)

    def walk(self, states: Sequence[int]) -> Walk:
        """A walk as a phrase: its commonest words in the corpus, else words that fit each step."""
        run, path = self.run, [checked(self.run, state) for state in states]
        count = None
        if run.folder.has("pieces"):
            pieces = decoded(run)
            rows = paths.starts(pieces, path)
            if count := len(rows):
                filling, quoted = walks.commonest_filling(pieces, rows, len(path))
                return Walk(path, filling, count, quoted)
        elif len(path) == 1:
            count = int(self.states["count"].get(path[0], 0))
        elif len(path) == 2:
            count = int(self.edge(*path)["count"].sum())
        lists = [words.of_state(run, state) for state in path]
        filling = walks.chained(
            [dict(each.itertuples(index=False)) or {_RARE: 1} for each in lists],
            [steps.between(run, "bigrams", a, b) for a, b in pairwise(path)],
        )
        return Walk(path, filling, count, quoted=0)
