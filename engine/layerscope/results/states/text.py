"""What a states run shows of its decoded sentences. A slim copy has none."""

from pathlib import Path

import numpy as np
import pandas as pd

from layerscope.analysis.states import counts, paths, residues
from layerscope.results.states.counts import StateCounts
from layerscope.store.files import digest
from layerscope.store.folder import finished

TYPICAL, BORDERLINE = "typical", "borderline"


class StateText(StateCounts):
    @property
    def has_sentences(self) -> bool:
        return self.folder.has("pieces")

    @property
    def has_logos(self) -> bool:
        return not self.splits_function_words and (self.has_sentences or self.folder.has("logos"))

    def sentences(self, holding: str = "", validation: bool = False) -> pd.Series:
        """The text of the sentences that hold a word or phrase, by their numbers."""
        table = self.table("sentences")
        texts = table.loc[table["validation"] | (not validation), "text"]
        return texts[texts.str.contains(holding, case=False, regex=False)] if holding else texts

    def _with_text(self, pieces: pd.DataFrame) -> pd.DataFrame:
        texts = self.table("sentences")["text"]
        return pieces.assign(text=texts.iloc[pieces["sentence"]].to_numpy())

    def concordance(
        self, state: int, most: int = 8, validation: bool = False, piece: str | None = None
    ) -> pd.DataFrame:
        """A state's typical tokens, and half as many borderline ones, in their sentences' `text`.

        A token is typical if its word and its neighbours' states nearly always lead to this state.
        Each word has its turn before any has a second.
        """
        pieces = self.table("pieces")
        fit = self.kept("typicality", lambda: paths.typicality(pieces))
        own = pieces[(pieces["state"] == state) & (pieces["validation"] | (not validation))]
        own = self._with_text(own.assign(fit=fit[own.index], word=counts.fold(own["piece"])))
        own = own[own["word"] == piece] if piece else own
        own = own.sort_values("fit", ascending=False, kind="stable").drop_duplicates("text")
        own["next"] = pieces["piece"].shift(-1)[own.index]
        cut = max(most, len(own) * 2 // 3)

        def varied(rows: pd.DataFrame, count: int) -> pd.DataFrame:
            turn = rows.groupby("word").cumcount() + 9 * rows.groupby(["word", "next"]).cumcount()
            return rows.iloc[np.argsort(turn.to_numpy(), kind="stable")[:count]]

        typical = varied(own[:cut], most).assign(group=TYPICAL)
        borderline = varied(own[cut:][::-1], most // 2).assign(group=BORDERLINE)
        return pd.concat([typical, borderline]).drop(columns=["word", "next"])

    def examples(self, path: list[int], most: int = 3, validation: bool = False) -> pd.DataFrame:
        """Sentences that go through a path, each with other words, and its characters in each."""
        pieces = self.table("pieces")
        first = pieces.iloc[paths.starts(pieces, path)]
        first = first[first["validation"] | (not validation)]
        found = self._with_text(
            first.assign(end=pieces["end"].to_numpy()[first.index + len(path) - 1])
        )
        spans = zip(found["text"], found["start"], found["end"], strict=True)
        filling = pd.Series([text[a:b].lower() for text, a, b in spans], found.index, dtype="str")
        common = filling.groupby(filling).transform("size")
        order = pd.DataFrame({"turn": filling.groupby(filling).cumcount(), "rarity": -common})
        return found.loc[order.sort_values(["turn", "rarity"]).index[:most]]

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
        return self._with_text(own)

    def sharing(self, path: list[int], most: int = 10, skip: int | None = None) -> pd.DataFrame:
        """The sentences that share the longest stretch of a path, and its characters in each."""
        pieces = self.table("pieces")
        found = paths.shared_stretches(pieces, path, most, skip)
        return self._with_text(found).assign(
            start=pieces["start"].to_numpy()[found["last"] - found["length"] + 1],
            end=pieces["end"].to_numpy()[found["last"]],
        )

    def logo(self, state: int, validation: bool = False) -> pd.DataFrame:
        """A protein state's sequence logo: the `bits` of each `residue` at each `offset`."""
        if self.folder.has("logos"):  # of all chains, in a copy that has none
            own = self.table("logos").query("state == @state")
            return own.drop(columns="state").reset_index(drop=True)
        return residues.logo(self._pieces(validation), state)

    def places(self, state: int, most: int = 12, validation: bool = False) -> pd.DataFrame:
        """Each residue of the proteins that take a state most, with its first `tag`."""
        pieces, words = self._pieces(validation), self.table("words").drop_duplicates("first")
        chosen = pieces.loc[pieces["state"] == state, "sentence"].value_counts().index[:most]
        own = pieces[pieces["sentence"].isin(chosen)]
        tags = words.set_index("first").filter(like="tag:").reindex(own.index)
        table = pd.DataFrame(
            {
                "protein": own["sentence"] + 1,
                "position": own["start"] + 1,
                "residue": own["piece"],
                "tag": tags.iloc[:, 0].fillna("") if tags.columns.size else "",
                "in_state": own["state"] == state,
            }
        )
        return table.iloc[np.argsort(chosen.get_indexer(own["sentence"]), kind="stable")]

    def _pieces(self, validation: bool) -> pd.DataFrame:
        pieces = self.table("pieces")
        return pieces[pieces["validation"]] if validation else pieces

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

    def typed_notes(self, text: str) -> list[str]:
        """What was cut from a typed sentence, or left out."""
        side = finished(self.typed_path(text))
        return side.record.notes if side else []
