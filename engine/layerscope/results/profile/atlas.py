"""The maps of all layers of a profile, in step with one another, and what a part of one holds."""

from collections import Counter

import numpy as np
import pandas as pd

from layerscope import script
from layerscope.analysis import regions
from layerscope.analysis.function_words import ENGLISH
from layerscope.results.profile import items, stored
from layerscope.results.profile.stored import StoredProfile
from layerscope.store.folder import finished

MAP_NAMES = {"pca": "PCA", "tsne": "t-SNE", "umap": "UMAP"}
_MOST_READ = 5000  # items whose words are counted


def layer_places(run: StoredProfile, layer: int, method: str = "pca") -> np.ndarray:
    """[items, 2]. PCA stands in for a t-SNE or UMAP that has not been computed."""
    if side := finished(run.folder.side_path(f"{method}-{layer}")):
        return side.arrays("map")["map"]
    return stored.views(run)["maps"][stored.place(run, layer)].astype(np.float32)


def atlas_of(run: StoredProfile, method: str = "pca") -> "ItemAtlas":
    sides = (finished(run.folder.side_path(f"{method}-{layer}")) for layer in stored.layers(run))
    return ItemAtlas(run, [method if side else "pca" for side in sides])


def _words(text: str) -> list[str]:
    plain = script.composed(text).lower().replace("\u2019", "'")
    return [plain[a:b] for a, b in script.words(plain) if script.is_wordlike(plain[a:b])]


class ItemAtlas:
    def __init__(self, run: StoredProfile, methods: list[str]) -> None:
        """`methods` names the map of each layer."""
        self.run, self.methods, self.layers = run, methods, stored.layers(run)
        self.rows = regions.drawn(run.record.data.items)  # of the items that the page draws

    @property
    def places(self) -> np.ndarray:
        """[layers, items, 2]"""
        maps = (
            layer_places(self.run, n, m) for n, m in zip(self.layers, self.methods, strict=True)
        )
        return self.run.kept(("places", *self.methods), lambda: regions.in_step(list(maps)))

    def landmarks(self, label: str) -> list[np.ndarray]:
        """For each layer: a place in `rows` for each class that has a part of the map to itself."""
        classes = pd.factorize(self.run.table("labels")[label])[0][self.rows]
        return [regions.landmarks(places[self.rows], classes) for places in self.places]

    def inside(self, layer: int, outline: np.ndarray) -> np.ndarray:
        """Whether each item lies in a polygon [corners, 2] on a layer's map."""
        return regions.inside(self.places[self.layers.index(layer)], outline)

    def held(self, rows: np.ndarray) -> pd.DataFrame:
        """These items with all their labels."""
        return items.table(self.run).join(items.columns(self.run), rsuffix=" (label)").iloc[rows]

    def labels(self, rows: np.ndarray, label: str) -> pd.DataFrame:
        """Each class among these items: its `count`, its `share` of them, and that `overall`."""
        values = items.table(self.run, label)["label"].fillna(items.NO_LABEL)
        table = values.iloc[rows].value_counts().reset_index()
        overall = table["label"].map(values.value_counts(normalize=True))
        return table.assign(share=table["count"] / len(rows), overall=overall)

    def words(self, rows: np.ndarray) -> pd.DataFrame:
        """The commonest content words of these texts, and the `share` of them that hold each.

        Items that are words count as themselves.
        Of many, a sample is read. Empty if the run holds no texts.
        """
        texts, rows = items.table(self.run).get("item"), rows[regions.drawn(len(rows), _MOST_READ)]
        if texts is not None and items.are_words(self.run):
            spans = items.in_context(self.run, rows.tolist())
            counts = Counter(text[a:b].lower() for text, a, b in spans)
        elif texts is not None and self.run.record.data.kind == "text":
            found = (_words(text) for text in texts.iloc[rows])
            counts = Counter(w for own in found for w in dict.fromkeys(own) if w not in ENGLISH)
        else:
            return pd.DataFrame()
        shares = [(word, count / len(rows)) for word, count in counts.most_common(100)]
        return pd.DataFrame(shares, columns=["word", "share"])
