"""States of several layers over the same tokens, and the views that follow them through depth."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from types import ModuleType
from typing import Any, Self

import pandas as pd

from layerscope.analysis.states import counts, depth, verdicts
from layerscope.errors import InputError, listing
from layerscope.results.run import cached, latest, records
from layerscope.results.states import names, sentences, words
from layerscope.results.states.grounding import by_method
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import decoded
from layerscope.results.states.series import StatesSeries
from layerscope.results.view import View

OTHER, OTHER_STATES = depth.OTHER, "(other states)"
MOST_TOKENS = 120  # in a grid


@dataclass(frozen=True)
class Flow(View):
    """Some tokens through the layers. `table` has their branches, and `links` the steps between."""

    links: pd.DataFrame
    sentences: Callable[[int, int], pd.DataFrame]  # of the branch at a layer and a state


class DepthSeries(StatesSeries):
    def scope(self, validation: bool = False) -> Self:
        """The same series, whose views hold only the validation sentences, or all.

        The curves and the states' lines stay the same.
        """
        chosen = copy(self)
        chosen._validation, chosen.runs = validation, [run.scope(validation) for run in self.runs]
        return chosen

    @property
    def by_layer(self) -> dict[int, StatesRun]:
        self._present()
        return dict(sorted((run.layer, run) for run in self.runs if run.layer is not None))

    @property
    def tagsets(self) -> list[str]:
        return list(self.runs[0].record.scores.grounding)

    def at(self, layer: int) -> StatesRun:
        if layer not in self.by_layer:
            known = ", ".join(map(str, self.by_layer))
            raise InputError(f"This series has no layer {layer}. Use {known}.")
        return self.by_layer[layer]

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"depth": records(measured(self)[["layer", "id", "kept"]])}

    def chart(self) -> Any:
        return self.curves().chart()

    def curves(self) -> View:
        """By `layer`: each `measure`'s `value`, by the `method` (states or a baseline)."""
        table = cached(self.scope(), "curves", self._curves)
        return View(table, partial(_charts().curves, table, self.runs[0].record.nouns))

    def _curves(self) -> pd.DataFrame:
        rows = measured(self).melt("layer", var_name="measure").assign(method="states")
        scored: list[tuple[int, str, float | None, str]] = []
        for layer, run in self.by_layer.items():
            for method, tagsets in by_method(run.record.scores).items():
                scored += [
                    (layer, f"accuracy:{tags}", value, method)
                    for tags, value in verdicts.accuracies(tagsets).items()
                ]
            for method, figures in (run.record.quality or {}).items():
                scored += [
                    (layer, m, figures.get(m), method)
                    for m in ("one_word", "loss_recovered", "steering")
                ]
            bits = run.information()
            scored += [(layer, "bits", bits["bits"], "states")]
            scored += [(layer, "bits", bits["bits_words_alone"], "word")]
        table = pd.concat([rows, pd.DataFrame(scored, columns=rows.columns)], ignore_index=True)
        return table.dropna().astype({"layer": int, "value": float})

    def finding(self) -> str:
        """Where the first tag set is clearest, by fresh k-means, and what the ID does meanwhile."""
        rows, said = self.curves().table.set_index("layer"), []

        def curve(measure: str, method: str = "states") -> pd.Series:
            return rows.loc[(rows["measure"] == measure) & (rows["method"] == method), "value"]

        for tagset in self.tagsets[:1]:
            fresh, word = (curve(f"accuracy:{tagset}", each) for each in ("kmeans", "word"))
            if len(fresh) and len(word):
                said.append(
                    f"Fresh clusters tell '{tagset}' best at layer {fresh.idxmax()}: "
                    f"{fresh.max():.0%}, against {word.iloc[0]:.0%} for the token alone."
                )
        if len(ids := curve("id")) > 1:
            said.append(
                f"The tokens' ID is lowest at layer {ids.idxmin()} ({ids.min():.1f}) and highest "
                f"at layer {ids.idxmax()} ({ids.max():.1f})."
            )
        return " ".join(said)

    def telling_word(self) -> str:
        """A word whose river is worth a look: it is common, splits, and has several tags if any."""
        return cached(self, "telling word", self._telling_word)

    def _telling_word(self) -> str:
        table, tokens = self.splits().table, self._tokens()
        if table.empty:
            return str(self.runs[0].states()["label"][0])
        merit = table.set_index("word")["gain"]
        for tagset in self.tagsets[:1]:
            tags = tokens[tokens["word"].isin(merit.index)].groupby("word")[f"tag:{tagset}"]
            merit = merit * (1.01 - tags.value_counts(normalize=True).groupby("word").max())
        return str((merit * tokens["word"].value_counts() ** 0.5).idxmax())

    def river(self, word: str, tagset: str | None = None) -> Flow:
        """The occurrences of a word (by its first piece) or else of a piece, through the layers."""
        tokens, wanted = self._tokens(), counts.fold(pd.Series([word.strip()], dtype="str"))[0]
        for column, text in (("word", wanted), ("folded", wanted), ("folded", f"-{wanted}")):
            if (chosen := tokens[column] == text).any():
                return self._flow(tokens[chosen], tagset, f"The river of “{word.strip()}”")
        spelt = words.spelling(self.runs[0], word)
        hint = f"Try one of its pieces: {' '.join(spelt)}" if spelt else "Try another."
        raise InputError(f"The corpus does not hold “{word}” as a word or a piece. {hint}")

    def family(self, layer: int, state: int, tagset: str | None = None) -> Flow:
        """Where the tokens of one layer's state come from, and where they go."""
        tokens = self._tokens().loc[self._held(layer, state)]
        return self._flow(tokens, tagset, f"The family of state {state} at layer {layer}")

    def grid(self, sentence: int | str) -> View:
        """The state of each piece at each layer: of a corpus sentence, or of a typed one that
        every layer has decoded."""
        cells, noun = [], self.runs[0].record.nouns.sentence
        for layer, run in self.by_layer.items():
            pieces = sentences.pieces_of(run, sentence)
            if pieces is None:
                raise InputError(f"That {noun} is not decoded yet. Decode it on Through depth.")
            if pieces.empty:
                last = len(run.table("sentences")) - 1
                raise InputError(f"There is no {noun} {sentence}. Use 0 to {last}.")
            own = pieces[["piece", "state"]].assign(position=range(len(pieces)), layer=layer)
            cells.append(names.named(run, own, "state", "kind"))
        table = pd.concat(cells, ignore_index=True)
        return View(table, partial(_charts().grid, table, MOST_TOKENS))

    def splits(self) -> View:
        """The words that split most: the bits that their states gain, and the `layer`."""
        table = cached(self, "splits", lambda: depth.splits(self._paths(), self._tokens()["word"]))
        return self._changes(table)

    def merges(self) -> View:
        """The unlike words that come to share their states most, the `layer`, and the `state`."""
        table = cached(self, "merges", lambda: depth.merges(self._paths(), self._tokens()["word"]))
        return self._changes(table)

    def _changes(self, table: pd.DataFrame) -> View:
        layers, nouns = list(self.by_layer), self.runs[0].record.nouns
        return View(table, partial(_charts().changes, table, layers, nouns))

    def line(self, layer: int, state: int) -> dict[int, int]:
        """By layer, the same state, until it splits or merges."""
        self.scope()._held(layer, state)
        return depth.line(self.scope()._paths(), layer, state)

    def carry(self, layer: int, state: int) -> dict[str, list[int]]:
        """Copy a state's mark and name along its line, but over no other that the user gave.

        Returns the layers where it was `carried`, and those that `differ` and stay as they are.
        """
        given = self.at(layer).marks().get(state)
        if not given:
            raise InputError(f"State {state} has no mark or name to carry. Give it one first.")
        done: dict[str, list[int]] = {"carried": [], "differ": []}
        for there, same in self.line(layer, state).items():
            own = self.at(there).marks().get(same, {})
            if any(text and own.get(part, "") not in ("", text) for part, text in given.items()):
                done["differ"].append(there)
            elif there != layer:
                self.at(there).mark(same, given["category"] or None, given["name"] or None)
                done["carried"].append(there)
        return done

    def _measured(self) -> pd.DataFrame:
        if self.folder.has("depth"):
            return self.folder.table("depth")
        table = pd.DataFrame({"layer": list(self.by_layer), "id": None, "kept": None})
        if all(run.folder.has("pieces") for run in self.runs):
            table["kept"] = [None, *(depth.kept(*p) for p in pairwise(self._paths().to_numpy().T))]
        return table

    def _paths(self) -> pd.DataFrame:
        """Each token's state: [tokens, layers]."""
        runs = self.by_layer.items()
        if len(runs) < 2:
            raise InputError(f"Only one layer is left. Run again: {self.record.command}")
        return cached(
            self,
            "paths",
            lambda: pd.DataFrame({n: decoded(run)["state"] for n, run in runs}),
        )

    def _held(self, layer: int, state: int) -> pd.Series:
        held = decoded(self.at(layer))["state"] == state
        if not held.any():
            raise InputError(f"No token takes state {state} at layer {layer}. Choose another.")
        return held

    def _tokens(self) -> pd.DataFrame:
        """The pieces, each with its word's tags, and with the `word` itself on its first piece."""

        def join() -> pd.DataFrame:
            pieces = self.runs[0].table("pieces").drop(columns="state")
            table = self.runs[0].table("words").drop_duplicates("first")
            tags = counts.first_tags(table).fillna("").reindex(pieces.index, method="ffill")
            word = counts.fold(table.set_index("first")["word"]).reindex(pieces.index)
            pieces = pieces.assign(word=word, folded=counts.fold(pieces["piece"]))
            return pieces.join(tags.fillna("")).loc[decoded(self.runs[0]).index]

        return cached(self, "tokens", join)

    def _flow(self, tokens: pd.DataFrame, tagset: str | None, title: str) -> Flow:
        if tagset and tagset not in self.tagsets:
            known = listing(self.tagsets) or "none"
            raise InputError(f"There is no tag set '{tagset}' in this series. It has {known}.")
        tagset = tagset or next(iter(self.tagsets), None)
        tags = tokens[f"tag:{tagset}"] if tagset else pd.Series("", tokens.index, dtype="str")

        def follow() -> tuple[pd.DataFrame, ...]:
            branches = depth.branched(self._paths().loc[tokens.index])
            nodes, links = depth.flow(branches, tags)
            table = pd.concat(
                names.named(run, nodes[nodes["layer"] == n]) for n, run in self.by_layer.items()
            )
            table["name"] = table["name"].mask(table["state"] == depth.OTHER, OTHER_STATES)
            return branches, table, links

        given = title, tagset, list(map(names.additions, self.runs))
        kept = latest(self, "flow", given, follow)
        branches, table, links = (each.copy(deep=False) for each in kept)

        def branch(layer: int, state: int) -> pd.DataFrame:
            rows = tokens[branches[layer] == state].assign(tag=tags)
            rows = rows.sample(frac=1, random_state=0)[["sentence", "start", "end", "piece", "tag"]]
            return sentences.with_text(self.runs[0], rows)

        return Flow(table, partial(_charts().flow, table, links, title, tagset), links, branch)


def measured(series: DepthSeries) -> pd.DataFrame:
    """By `layer`: `id`, `kept` and what else was measured for the series as a whole."""
    return cached(series.scope(), "measured", series.scope()._measured)


def _charts() -> ModuleType:
    from layerscope.charts.states import depth  # Altair is slow to import

    return depth
