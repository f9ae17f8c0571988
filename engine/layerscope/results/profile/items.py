"""The items of a profile run: their labels, their neighbours and their places on the maps."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from layerscope.analysis.classes import in_order
from layerscope.data.dataset import find_column
from layerscope.data.numeric import as_numbers
from layerscope.data.words import CLOSE, OPEN
from layerscope.errors import InputError
from layerscope.results.profile.atlas import ItemAtlas
from layerscope.results.profile.measured import MeasuredRun
from layerscope.store.folder import finished
from layerscope.store.manifest import ProfileManifest

NO_LABEL = "No label"
_LEAD_IN = 16  # characters before a word, so that a narrow table still shows the word


class ProfileItems(MeasuredRun):
    record: ProfileManifest

    @property
    def size(self) -> int:
        return self.record.data.items

    @property
    def of_words(self) -> bool:
        return self.record.options.unit == "word"

    @property
    def noun(self) -> str:
        if not self.of_words:
            return "item"
        return "word" if self.record.data.kind == "text" else "residue"

    @property
    def queried(self) -> int:
        """How many items have neighbours: all, unless --queries drew a sample."""
        return int(self.is_query().sum())

    def is_query(self) -> np.ndarray:
        """[N]"""
        if not self.record.options.queries:
            return np.ones(self.size, bool)
        return self.kept("is query", lambda: self._views("neighbours")[:, :, 0].max(0) >= 0)

    @property
    def layers(self) -> list[int]:
        """Ascending. Imported layers keep their own numbers, such as 0, 6, 12 or -3, -2, -1."""
        return self.kept("numbers", lambda: self.table("layers")["layer"].tolist())

    @property
    def last_layer(self) -> int:
        return self.layers[-1]

    @property
    def excluded(self) -> str | None:
        """The column given as --exclude-same."""
        return self.record.options.exclude_same

    def layer_number(self, layer: int | str) -> int:
        known = {str(number): number for number in self.layers} | {"last": self.last_layer}
        if str(layer) not in known:
            first, last = self.layers[0], self.last_layer
            is_whole = last - first == len(self.layers) - 1
            span = f"{first} to {last}" if is_whole else ", ".join(map(str, self.layers))
            raise InputError(f"There is no layer '{layer}'. Use {span}, or last.")
        return known[str(layer)]

    def place(self, layer: int | str) -> int:
        """The layer's row in the tables, and its index in the stored arrays."""
        return self.layers.index(self.layer_number(layer))

    @property
    def stored_neighbours(self) -> int:
        return int(self._views("neighbours").shape[2])

    def rows_of(self, table: str, layer: int) -> pd.DataFrame:
        rows = self.table(table)
        return rows[rows["layer"] == layer].drop(columns="layer")

    def label_values(self, label: str) -> pd.Series:
        return self.table("labels")[label]

    @property
    def properties(self) -> list[str]:
        """The numeric columns given as --property."""
        return (
            list(self.table("properties")["property"].unique())
            if self.has_table("properties")
            else []
        )

    def property_values(self, column: str) -> np.ndarray:
        """[N], with NaN where an item has no value."""
        if not self.folder.has("labels") or column not in self.table("labels"):
            raise self.lacking(f"the values of '{column}'")
        values = self.label_values(column).fillna("").tolist()
        return self.kept(
            ("property", column), lambda: as_numbers(values, column, self.items()["id"].tolist())
        )

    def items(self, label: str | None = None) -> pd.DataFrame:
        """Each item's id, its label and, unless this is a slim copy, the item itself."""
        table = self.table("items")
        if label:
            table["label"] = self.label_values(label)
        if self.folder.has("content"):
            table["item"] = self.table("content")["item"]
        return table

    def thumbnails(self, rows: list[int]) -> list[str] | None:
        """As data addresses."""
        if not self.folder.has("content") or "thumbnail" not in self.table("content"):
            return None
        images = self.table("content")["thumbnail"].iloc[rows]
        return [f"data:image/jpeg;base64,{base64.b64encode(image).decode()}" for image in images]

    def _views(self, name: str) -> np.ndarray:
        return self.kept("layer_views", lambda: self.folder.arrays("layer_views"))[name]

    def neighbours(self, layer: int) -> np.ndarray:
        """Row numbers [items, up to 10], nearest first; -1 where all items coincide."""
        return self._views("neighbours")[self.place(layer)].astype(np.int32)

    def classes(self, label: str) -> list[str]:
        """In their natural order if they have one, else the largest first."""
        return in_order(self.label_values(label))

    def rows(self, rows: Sequence[int], label: str | None = None) -> pd.DataFrame:
        """Some of `items`, with each one's `row`; an image is given as its `thumbnail`."""
        table = self.items(label).iloc[list(rows)].assign(row=rows).reset_index(drop=True)
        if label:
            table["label"] = table["label"].fillna(NO_LABEL)
        if images := self.thumbnails(list(rows)):
            table.insert(0, "thumbnail", images)
            return table.drop(columns="item")
        if self.of_words and "item" in table:
            marked = self.in_context(rows)
            table["item"] = [
                "…" * (a > _LEAD_IN)
                + f"{text[max(0, a - _LEAD_IN) : a]}{OPEN}{text[a:b]}{CLOSE}{text[b:]}"
                for text, a, b in marked
            ]
            table.insert(0, self.noun, [text[a:b] for text, a, b in marked])
            table["id"] = table.pop("id")
        return table

    def in_context(self, rows: Sequence[int]) -> list[tuple[str, int, int]]:
        """For words: each one's sentence, and where in it the word starts and ends."""
        found = []
        for text in self.table("content")["item"].iloc[list(rows)]:
            before, _, rest = text.partition(OPEN)
            word, _, after = rest.partition(CLOSE)
            found.append((before + word + after, len(before), len(before) + len(word)))
        return found

    def _words(self) -> pd.Series | None:
        """Lower-cased, if the items are words and this copy holds them."""
        held = self.of_words and self.folder.has("labels")
        return self.table("labels").get("word") if held else None

    def find(self, text: str, items: pd.DataFrame) -> list[int]:
        """The rows of `items` in which some column holds the text, whatever its case.

        Among words, a word that was sampled finds its own occurrences, and not those around it.
        """
        words = self._words()
        found = np.zeros(self.size, bool) if words is None else words.str.lower() == text.lower()
        if not found.any():
            hits = [items[c].str.contains(text, case=False, regex=False, na=False) for c in items]
            found = np.any(hits, axis=0)
        return np.flatnonzero(found & self.is_query()).tolist()

    def kin(self, item: int) -> np.ndarray | None:
        """Which items [N] share this one's `excluded` value. None if the run does not hold it."""
        if not (self.excluded and self.folder.has("labels")):
            return None
        try:
            values = self.label_values(find_column(self.excluded, list(self.table("labels"))))
        except InputError:  # a slim copy drops a column whose values mostly differ
            return None
        return (values == values.iloc[item]).to_numpy(bool, na_value=False)

    def nearest(self, item: int, layer: int, *, hide_kin: bool = False) -> np.ndarray:
        """The rows of one item's stored neighbours."""
        near, kin = self._views("neighbours")[self.place(layer), item].astype(int), self.kin(item)
        return near[(near >= 0) & ~(kin[near] if hide_kin and kin is not None else np.False_)]

    def neighbour_table(
        self, item: int, layer: int, label: str | None = None, *, hide_kin: bool = False
    ) -> pd.DataFrame:
        """The neighbours as `rows`, with a mark on those that --exclude-same leaves out."""
        near, kin = self.nearest(item, layer, hide_kin=hide_kin), self.kin(item)
        table = self.rows(near.tolist(), label)
        if kin is not None and kin[near].any():
            table.insert(1, "left_out", np.where(kin[near], f"same {self.excluded}", ""))
        return table

    def neighbourhoods(
        self, item: int, label: str | None = None, *, hide_kin: bool = False
    ) -> pd.DataFrame:
        """For each layer: how the item's neighbours change, and the nearest as in `rows`."""
        labels = self.label_values(label) if label else None
        rows, nearest, before = [], [], None
        for layer in self.spread_layers():
            near = self.nearest(item, layer, hide_kin=hide_kin)
            row: dict[str, Any] = {"layer": layer}
            row["kept_from_before"] = "" if before is None else _share(np.isin(near, before))
            if labels is not None:
                own = labels.iloc[item]
                row["same_label"] = NO_LABEL if pd.isna(own) else _share(labels.iloc[near] == own)
            if (words := self._words()) is not None and label != "word":
                row[f"same_{self.noun}"] = _share(words.iloc[near] == words.iloc[item])
            rows.append(row)
            nearest.append(near[:1])
            before = near
        found = self.rows([int(near[0]) for near in nearest if len(near)], label)
        found.index = pd.Index([place for place, near in enumerate(nearest) if len(near)])
        return pd.DataFrame(rows).join(found)

    def near_pairs(self, layer: int) -> pd.DataFrame:
        """Examples of near-copies beside their originals. Empty if the run stored none."""
        if not self.folder.has("near_copy_pairs"):
            return pd.DataFrame()
        pairs, items = self.rows_of("near_copy_pairs", layer), self.items()
        shown = items["item" if "item" in items else "id"].to_numpy()
        sides = {"near_copy": shown[pairs["row"]], "original": shown[pairs["twin"]]}
        return pd.DataFrame({**sides, "row": pairs["row"].to_numpy()})

    def pca(self, layer: int) -> np.ndarray:
        return self._views("maps")[self.place(layer)].astype(np.float32)

    def map(self, layer: int, method: str = "pca") -> np.ndarray | None:
        """[items, 2]; None for a t-SNE or UMAP that has not been computed."""
        if method == "pca":
            return self.pca(layer)
        side = finished(self.folder.side_path(f"{method}-{layer}"))
        return side.arrays("map")["map"] if side else None

    def atlas(self, method: str = "pca") -> ItemAtlas:
        """The maps of all layers, in step. PCA stands in where `method` has not been computed."""
        sides = (finished(self.folder.side_path(f"{method}-{layer}")) for layer in self.layers)
        methods = [method if side else "pca" for side in sides]
        return self.kept(("atlas", *methods), lambda: ItemAtlas(self, methods))

    def spread_layers(self) -> list[int]:
        """The layers at which the items do not all coincide."""
        layers = self.table("layers")
        return layers.loc[~layers["coincide"], "layer"].tolist()


def _share(hits: Any) -> str:
    return f"{hits.sum()} of {len(hits)}"
