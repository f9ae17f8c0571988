"""A profile run: curves, the evidence behind them, maps and neighbours."""

import base64
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from layerscope.analysis.matrices import cross_overlap, mirrored
from layerscope.analysis.phases import Phases, Suggestion, find_phases, suggest_layer
from layerscope.data.dataset import find_column
from layerscope.errors import InputError, listing
from layerscope.results.run import Run, records
from layerscope.store.arrays import LayerVectors
from layerscope.store.folder import finished

CURVE_COLUMNS = [
    "layer", "depth", "id", "id_error", "id_full", "duplicates",
    "overlap_next", "overlap_label", "nn_accuracy",
]  # fmt: skip


class ProfileRun(Run):
    @property
    def size(self) -> int:
        return int(self.manifest["data"]["items"])

    @property
    def last_layer(self) -> int:
        return len(self.table("layers")) - 1

    @property
    def k(self) -> int:
        return int(self.manifest["options"]["k"])

    @property
    def ks(self) -> list[int]:
        stored = {*self.table("layer_overlap")["k"], *self.table("label_overlap")["k"], self.k}
        return sorted(map(int, stored))

    @property
    def label(self) -> str | None:
        return self.manifest["label"]

    @property
    def labels(self) -> list[str]:
        """The label columns that have an overlap."""
        return list(self.table("label_overlap")["label"].unique())

    @property
    def curves(self) -> pd.DataFrame:
        """A row for each layer, at the run's own k and label."""
        return self.curves_at()[CURVE_COLUMNS]

    def curves_at(self, k: int | None = None, label: str | None = None) -> pd.DataFrame:
        """The curves at any stored k and label, with 95% intervals and chance levels."""
        k = k or self.k
        if k not in self.ks:
            raise InputError(f"This run has no k = {k}. Use {listing(self.ks)}.")
        label = find_column(label, self.labels) if label else self.label
        return self.kept(("curves", k, label), lambda: self._curves(k, label)).copy()

    def _curves(self, k: int, label: str | None) -> pd.DataFrame:
        table = self.table("layers")[["layer", "id", "id_error", "id_full", "duplicates"]]
        table["depth"] = table["layer"] / max(1, self.last_layer)
        pairs, labelled = self.table("layer_overlap"), self.table("label_overlap")
        labelled = labelled[labelled["label"] == label]
        sources = {
            "overlap_next": pairs[(pairs["other"] == pairs["layer"] + 1) & (pairs["k"] == k)],
            "overlap_label": labelled[labelled["k"] == k],
            "nn_accuracy": labelled[labelled["k"] == 1],
        }
        for name, source in sources.items():
            source = source.set_index("layer").reindex(table["layer"])
            for column, suffix in (("overlap", ""), ("low", "_low"), ("high", "_high")):
                table[name + suffix] = source[column].to_numpy(float)
            chance = source.get("chance", pd.Series(k / (self.size - 1), source.index))
            table[f"{name}_chance"] = chance.to_numpy(float)
        return table

    @property
    def phases(self) -> Phases:
        return find_phases(self.curves)

    def suggestion(self, k: int | None = None, label: str | None = None) -> Suggestion | None:
        return suggest_layer(self.curves_at(k, label))

    def summary(self) -> dict[str, Any]:
        suggestion = self.suggestion()
        return {
            "run": self.id,
            "model": self.model,
            "items": self.size,
            "tap": self.manifest["tap"],
            "k": self.k,
            "label": self.label,
            "notes": self.notes,
            "layers": records(self.curves),
            "phases": asdict(self.phases),
            "suggested": asdict(suggestion) if suggestion else None,
        }

    def chart(self) -> Any:
        """ID and both overlaps against relative depth."""
        from layerscope.charts import curves

        return curves.overview(self.curves_at().assign(run=self.name, run_id=self.id, model=""))

    def layer_number(self, layer: int | str) -> int:
        if layer == "last":
            return self.last_layer
        if not str(layer).isdecimal() or int(layer) > self.last_layer:
            raise InputError(f"There is no layer '{layer}'. Use 0 to {self.last_layer}, or last.")
        return int(layer)

    def rows_of(self, table: str, layer: int) -> pd.DataFrame:
        rows = self.table(table)
        return rows[rows["layer"] == layer].drop(columns="layer")

    def label_values(self, label: str) -> pd.Series:
        return self.table("labels")[label]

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
        return self._views("neighbours")[layer].astype(np.int32)

    def find(self, text: str, items: pd.DataFrame) -> list[int]:
        """The rows of `items` in which some column holds the text, whatever its case."""
        hits = [items[c].str.contains(text, case=False, regex=False, na=False) for c in items]
        return np.flatnonzero(np.any(hits, axis=0)).tolist()

    def neighbourhoods(self, item: int, labels: pd.Series | None = None) -> pd.DataFrame:
        """For each layer: the item's nearest neighbour, and how its neighbours change."""
        rows, before = [], None
        for layer in self.spread_layers():
            near = self._views("neighbours")[layer, item]
            row: dict[str, Any] = {"layer": layer, "nearest": int(near[0])}
            row["kept_from_before"] = (
                "" if before is None else f"{np.isin(near, before).sum()} of {len(near)}"
            )
            if labels is not None:
                row["same_label"] = (
                    f"{(labels.iloc[near] == labels.iloc[item]).sum()} of {len(near)}"
                )
            rows.append(row)
            before = near
        return pd.DataFrame(rows, columns=None if rows else ["layer", "nearest"])

    def pca(self, layer: int) -> np.ndarray:
        return self._views("maps")[layer].astype(np.float32)

    def map(self, layer: int, method: str = "pca") -> np.ndarray | None:
        """[items, 2]; None for a t-SNE or UMAP that has not been computed."""
        if method == "pca":
            return self.pca(layer)
        side = finished(self.folder.side_path(f"{method}-{layer}"))
        return side.arrays("map")["map"] if side else None

    def spread_layers(self) -> list[int]:
        """The layers at which the items do not all coincide."""
        layers = self.table("layers")
        return layers.loc[~layers["coincide"], "layer"].tolist()

    def require_same_items(self, other: "ProfileRun") -> None:
        if self.manifest["items_hash"] != other.manifest["items_hash"]:
            raise InputError(
                "These runs hold different items, so their neighbours cannot be compared. "
                "Profile both models on the same data, with the same --limit and --seed."
            )

    def matrix(
        self, measure: str, k: int, other: "ProfileRun | None" = None
    ) -> pd.DataFrame | None:
        """`overlap` or `cka` for each `layer` of this run and each `other` layer.

        Between two runs k is at most 10, and CKA is None until it has been computed.
        """
        if other is None or other.id == self.id:
            table = self.table("cka" if measure == "cka" else "layer_overlap")
            return mirrored(table[table["k"] == k] if measure == "overlap" else table, measure)
        self.require_same_items(other)
        if measure == "cka":
            side = finished(self.folder.side_path(f"cka-{other.id}"))
            return side.table("cka") if side else None
        if k > (most := self.neighbours(0).shape[1]):
            raise InputError(f"Runs keep {most} neighbours of each item. Use k up to {most}.")
        lists = [{n: r.neighbours(n)[:, :k] for n in r.spread_layers()} for r in (self, other)]
        return self.kept(("cross", other.id, k), lambda: cross_overlap(*lists))

    def vectors(self) -> LayerVectors:
        stored = self.manifest["arrays"]
        return LayerVectors(self.workspace.arrays(stored["key"]), stored["shards"])

    def require_vectors(self) -> LayerVectors:
        if not self.vectors().complete():
            raise InputError(
                "This workspace does not hold the run's vectors. "
                f"Compute them with: {self.manifest['command'].replace(' --restore', '')} --restore"
            )
        return self.vectors()
