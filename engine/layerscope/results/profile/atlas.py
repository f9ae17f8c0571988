"""The maps of a profile's layers, in step with one another, and what a part of one holds."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from layerscope.analysis import regions
from layerscope.results.profile import islands, items, neighbours, stored
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import cached
from layerscope.store import upgrade
from layerscope.store.folder import finished

USUAL = "neighbours"
_MOST_READ = 5000  # items whose words are counted


@dataclass(frozen=True)
class ItemAtlas:
    """Maps of a run's items. Beside another run's, they may be those of that run."""

    run: StoredProfile
    key: tuple  # tells it from the run's other atlases
    layers: list[int]
    methods: list[str]  # of each layer's map
    headings: list[str]
    places: np.ndarray  # [layers, items, 2], with NaN for an item that is not on the maps
    rows: np.ndarray  # of the items that the page draws
    near: Callable[[int], np.ndarray]  # a layer's neighbours [items, k]

    def landmarks(self, names: pd.Series) -> list[np.ndarray]:
        """For each layer: a place in `rows` for each name that has a part of the map to itself."""
        classes = pd.factorize(names)[0][self.rows]
        return [regions.landmarks(places[self.rows], classes) for places in self.places]

    def inside(self, layer: int, outline: np.ndarray) -> np.ndarray:
        """Whether each item lies in a polygon [corners, 2] on a layer's map."""
        return regions.inside(self.places[self.layers.index(layer)], outline)


def map_names(run: StoredProfile) -> dict[str, str]:
    names = {USUAL: "UMAP"} if islands.has_graph(run) else {}
    return names | {"pca": "PCA", "tsne": "t-SNE"} | upgrade.earlier_maps(run.folder)


def methods_at_hand(run: StoredProfile, method: str) -> list[str]:
    """By layer. PCA stands in for a map that has not been made."""
    if method == USUAL:
        return [method if islands.is_ready(run) else "pca"] * len(stored.layers(run))
    sides = (finished(run.folder.side_path(f"{method}-{layer}")) for layer in stored.layers(run))
    return [method if side else "pca" for side in sides]


def layer_places(run: StoredProfile, layer: int, method: str = "pca") -> np.ndarray:
    """[items, 2], by a method that is at hand."""
    if method == USUAL:
        return islands.places(run, layer)
    if side := finished(run.folder.side_path(f"{method}-{layer}")):
        return side.arrays("map")["map"]
    return stored.views(run)["maps"][stored.place(run, layer)].astype(np.float32)


def in_step(maps: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The places [maps, items, 2] of the items that are on all maps, and the rows to draw."""
    places = np.stack(maps)
    is_mapped = ~np.isnan(places).any((0, 2))
    places[:, is_mapped], places[:, ~is_mapped] = regions.in_step([*places[:, is_mapped]]), np.nan
    return places, np.flatnonzero(is_mapped)[regions.drawn(int(is_mapped.sum()))]


def heading(run: StoredProfile, layer: int, method: str) -> str:
    row = run.table("layers").iloc[stored.place(run, layer)]
    if row["coincide"]:
        return f"All items coincide at layer {layer}"
    shown = f": {row['map_variance']:.0%} of the variance" if method == "pca" else ""
    return f"{map_names(run)[method]} of layer {layer}{shown}"


def share_kept(run: StoredProfile, layer: int, method: str) -> float:
    """Of the items' stored neighbours, the share that are also their nearest on the map."""
    from layerscope.analysis.items import layout  # SciPy is slow to import

    if method == USUAL:
        return float(islands.maps(run)["kept"][stored.place(run, layer)])
    return cached(
        run,
        ("share kept", layer, method),
        lambda: layout.share_kept(neighbours.at(run, layer), layer_places(run, layer, method)),
    )


def atlas_of(run: StoredProfile, method: str = "pca") -> ItemAtlas:
    layers, methods = stored.layers(run), methods_at_hand(run, method)
    maps = list(zip(layers, methods, strict=True))
    headings, key = [heading(run, *each) for each in maps], tuple(methods)
    places, rows = cached(
        run, ("places", key), lambda: in_step([layer_places(run, *each) for each in maps])
    )
    return ItemAtlas(
        run, key, layers, methods, headings, places, rows, lambda n: neighbours.at(run, n)
    )


def labels_among(run: StoredProfile, rows: np.ndarray, label: str) -> pd.DataFrame:
    """Each class among these items: its `count`, its `share` of them, and that `overall`."""
    values = items.table(run, label)["label"].fillna(items.NO_LABEL)
    table = values.iloc[rows].value_counts().reset_index()
    overall = table["label"].map(values.value_counts(normalize=True))
    return table.assign(share=table["count"] / len(rows), overall=overall)


def words_among(run: StoredProfile, rows: np.ndarray) -> pd.DataFrame:
    """The commonest words of these items, and the `share` of them that hold each.

    Of many, a sample is read. Empty if the run holds no texts or descriptions.
    """
    read = items.own_words(run, rows[regions.drawn(len(rows), _MOST_READ)].tolist())
    counts = Counter(word for own in read for word in own)
    shares = [(word, count / len(read)) for word, count in counts.most_common(100)]
    return pd.DataFrame(shares, columns=["word", "share"])
