"""The map of a states run: where its tokens lie, their classes, and what a part of it holds."""

from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from layerscope.analysis import regions
from layerscope.analysis.states import counts
from layerscope.errors import InputError, listing

if TYPE_CHECKING:
    from layerscope.results.states.run import StatesRun

FUNCTION, CONTENT = "Function words", "Content words"
_MAIN = "commonest "


class Atlas:
    def __init__(self, run: "StatesRun", validation: bool = False) -> None:
        self.run, self.validation = run, validation
        self.total = int(run.counts("states", validation)["count"].sum())
        self.is_whole = run.folder.has("token_places")
        # The first release mapped a few tokens together with the states, and placed no others.
        self.is_placed = "validation" in run.table("token_map")

    @cached_property
    def tokens(self) -> pd.DataFrame:
        """`piece`, `state`, `function`, `x` and `y`; and if `is_whole`, their places in the text.

        A slim copy has a sample. That of an older run does not say which tokens are held out.
        """
        tokens = self.run.table("pieces" if self.is_whole else "token_map")
        if self.is_whole:
            tokens = tokens.join(self.run.table("token_places"))
        if self.validation:
            used = tokens["state"].isin(self.run.counts("states", True)["state"])
            tokens = tokens[tokens.get("validation", used)]
        return tokens.iloc[regions.drawn(len(tokens))]

    def colourings(self) -> dict[str, str]:
        """What `classes` takes, with a title for each."""
        split = self.run.splits_function_words
        first = {"function": "Function or content"} if split else {"none": "One colour"}
        tags = {_MAIN + title: f"Commonest tag: {title}" for title in self._tagsets()}
        tags |= {title: f"Aligned tag: {title}" for title in self._tagsets()}
        return (
            first | tags | {"community": "Community", "kind": "Kind of state", "mark": "Your mark"}
        )

    @property
    def best_colouring(self) -> str:
        """Tags where the run has some."""
        return next(chain((_MAIN + title for title in self._tagsets()), self.colourings()))

    def _tagsets(self) -> dict[str, tuple]:
        return {
            each.title(name): (each, name)
            for each in self.run.groundings()
            for name in each.tagsets
        }

    def classes(self, colouring: str) -> pd.Series:
        """The class of each state, by its number; missing where it has none."""
        states = self.run.states(self.validation).set_index("state")
        if colouring in (tagsets := self._tagsets()):
            grounding, name = tagsets[colouring]
            return grounding.aligned(name).set_index("state")["tag"].reindex(states.index)
        if colouring.removeprefix(_MAIN) in tagsets:
            tags = self.run.tags().sort_values("count", ascending=False, kind="stable")
            tags = tags[tags["tagset"] == colouring.removeprefix(_MAIN)].drop_duplicates("state")
            return tags[tags["tag"] != ""].set_index("state")["tag"].reindex(states.index)
        if colouring == "function":
            return (states["function_share"] > 0.5).map({True: FUNCTION, False: CONTENT})
        if colouring == "none":
            return pd.Series("States", states.index)
        if colouring == "community":
            names = self.run.graph(self.validation).communities().set_index("community")["name"]
            return states["community"].map(names.index.astype(str) + ": " + names)
        if colouring in ("kind", "mark"):
            return states[colouring].mask(states[colouring] == "")
        raise InputError(f"There is no colouring '{colouring}'. Use {listing(self.colourings())}.")

    @cached_property
    def _folded(self) -> pd.Series:
        return counts.fold(self.tokens["piece"])

    def of_word(self, text: str) -> np.ndarray:
        """For each token, whether it is a piece of this word."""
        pieces = self.run.spelling(text)
        if len(pieces) == 1:
            return self._folded.isin([pieces[0], f"-{pieces[0]}"]).to_numpy()
        if not (self.is_whole and pieces):
            found = self.run.states_of(text, self.validation).set_index(["state", "piece"]).index
            return pd.MultiIndex.from_arrays([self.tokens["state"], self._folded]).isin(found)
        corpus = self.run.table("pieces")
        return self.tokens.index.isin(
            regions.spelt(counts.fold(corpus["piece"]), corpus["sentence"], pieces)
        )

    def inside(self, outline: np.ndarray) -> np.ndarray:
        """For each token, whether it lies in a polygon [corners, 2]."""
        return regions.inside(self.tokens[["x", "y"]].to_numpy(), outline)

    def states_inside(self, outline: np.ndarray) -> pd.DataFrame:
        states = self.run.states(self.validation)
        return states[regions.inside(states[["x", "y"]].to_numpy(), outline)]

    def held(self, outline: np.ndarray) -> pd.DataFrame:
        """What a polygon holds, with a `count` for each row.

        If the map is whole, these are its tokens, with their tags and sentences. Otherwise they
        are the words of its states, which say more than a few sampled tokens would.
        """
        if not self.is_whole:
            words = self.run.counts("state_words", self.validation)
            return self.run.named(words[words["state"].isin(self.states_inside(outline)["state"])])
        tokens = self.tokens[self.inside(outline)].sort_index()
        tags = (
            self.run.table("words")
            .drop_duplicates("first")
            .set_index("first")
            .filter(regex="^tag:")
        )
        text = self.run.table("sentences")["text"].iloc[tokens["sentence"]].to_numpy()
        table = self.run.named(tokens[["piece", "state", "x", "y"]]).assign(count=1).join(tags)
        return table.assign(sentence=tokens["sentence"], text=text)

    def contents(self, outline: np.ndarray) -> dict[str, pd.DataFrame]:
        """The commonest `words`, `states` and `tags` in a polygon."""
        held = self.held(outline)
        words = held.groupby("piece")["count"].sum().sort_values(ascending=False, kind="stable")
        if self.is_whole:
            states = self.run.named(held["state"].value_counts().reset_index())
            tags = held.filter(regex="^tag:").rename(columns=lambda name: name.removeprefix("tag:"))
            tags = tags.melt(var_name="tagset", value_name="tag").dropna().assign(count=1)
        else:
            states = self.states_inside(outline)
            tags = self.run.tags()
            tags = tags[tags["state"].isin(states["state"])]
        return {
            "words": words.reset_index(),
            "states": states[["state", "name", "mark", "count"]],
            "tags": regions.tag_shares(tags),
        }
