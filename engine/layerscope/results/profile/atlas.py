"""The maps of all layers of a profile, in step with one another, and what a part of one holds."""

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from layerscope.analysis import regions
from layerscope.analysis.function_words import ENGLISH

if TYPE_CHECKING:
    from layerscope.results.profile.items import ProfileItems

_MOST_READ = 5000  # items whose words are counted


class ItemAtlas:
    def __init__(self, run: "ProfileItems", methods: list[str]) -> None:
        """`methods` names the map of each layer."""
        self.run, self.methods = run, methods
        self.rows = regions.drawn(run.size)  # of the items that the page draws

    @cached_property
    def places(self) -> np.ndarray:
        """[layers, items, 2]"""
        maps = map(self.run.map, self.run.layers, self.methods)
        return regions.in_step([each for each in maps if each is not None])

    def landmarks(self, label: str) -> list[np.ndarray]:
        """For each layer: a place in `rows` for each class that has a part of the map to itself."""
        classes = pd.factorize(self.run.label_values(label))[0][self.rows]
        return [regions.landmarks(places[self.rows], classes) for places in self.places]

    def inside(self, layer: int, outline: np.ndarray) -> np.ndarray:
        """The rows of the items that lie in a polygon [corners, 2] on a layer's map."""
        return np.flatnonzero(regions.inside(self.places[self.run.place(layer)], outline))

    def held(self, rows: np.ndarray) -> pd.DataFrame:
        """These items with all their labels."""
        items = self.run.items()
        if self.run.folder.has("labels"):
            items = items.join(self.run.table("labels"), rsuffix=" (label)")
        return items.iloc[rows]

    def labels(self, rows: np.ndarray, label: str) -> pd.DataFrame:
        """Each class among these items: its `count`, its `share` of them, and that `overall`."""
        values = self.run.label_values(label).fillna("No label").rename("label")
        table = values.iloc[rows].value_counts().reset_index()
        overall = table["label"].map(values.value_counts(normalize=True))
        return table.assign(share=table["count"] / len(rows), overall=overall)

    def words(self, rows: np.ndarray) -> pd.DataFrame:
        """The commonest content words of these texts, and the `share` of them that hold each.

        Items that are words count as themselves.
        Of many, a sample is read. Empty if the run holds no texts.
        """
        items = self.run.items()
        if self.run.of_words and "item" in items:
            spans = self.run.in_context(rows[regions.drawn(len(rows), _MOST_READ)].tolist())
            own = pd.Series([text[a:b].lower() for text, a, b in spans], name="word")
            return own.value_counts(normalize=True).head(100).reset_index(name="share")
        if "item" not in items or self.run.record.data.kind != "text":
            return pd.DataFrame()
        texts = items["item"].iloc[rows[regions.drawn(len(rows), _MOST_READ)]]
        found = texts.astype(object).str.lower().str.findall(r"\w[\w'-]*")
        counts = Counter(w for words in found for w in dict.fromkeys(words) if w not in ENGLISH)
        shares = [(word, count / len(texts)) for word, count in counts.most_common(100)]
        return pd.DataFrame(shares, columns=["word", "share"])
