"""A profile run: curves, the evidence behind them, maps and neighbours."""

from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from layerscope.analysis.classes import ordered
from layerscope.analysis.curves import findings, trust
from layerscope.analysis.curves.matrices import cross_overlap, mirrored, transposed
from layerscope.analysis.curves.phases import Phases, Suggestion, find_phases, suggest_layer
from layerscope.data.dataset import find_column
from layerscope.errors import InputError, listing
from layerscope.measures import registry
from layerscope.results import commands
from layerscope.results.profile.items import ProfileItems
from layerscope.results.run import records
from layerscope.store.arrays import LayerVectors
from layerscope.store.folder import finished

CURVE_COLUMNS = ["layer", "depth", *(name for name in registry() if name != "properties")]
PROPERTY = "property:"  # and its column's name: the curve of one property


class ProfileRun(ProfileItems):
    def table(self, name: str) -> pd.DataFrame:
        table = super().table(name)
        if name == "layers":  # one scale has no drift, which earlier runs stored as 0
            table["id_error"] = table["id_error"].where(table["layer"].isin(self._many_scales()))
        return table

    def _many_scales(self) -> list[int]:
        def find() -> list[int]:
            scales = self.table("scales")
            layers = scales.loc[scales["estimator"] == "twonn", "layer"]
            return layers[layers.duplicated()].unique().tolist()

        return self.kept("many scales", find)

    @property
    def notes(self) -> list[str]:
        if "id_deduped" in self.record.measures:  # it was made with the near-copy test
            return super().notes
        layers, deduped = self.table("layers"), self.record.options.dedupe
        return super().notes + trust.near_copy_notes(layers, self.table("scales"), deduped=deduped)

    @property
    def k(self) -> int:
        return self.record.options.k

    @property
    def ks(self) -> list[int]:
        stored = {*self.table("layer_overlap")["k"], *self.table("label_overlap")["k"], self.k}
        return sorted(map(int, stored))

    @property
    def label(self) -> str | None:
        return self.record.label

    @property
    def labels(self) -> list[str]:
        """The label columns that have an overlap."""
        return list(self.table("label_overlap")["label"].unique())

    @property
    def curves(self) -> pd.DataFrame:
        """A row for each layer, at the run's own k and label."""
        return self.curves_at()[CURVE_COLUMNS + [PROPERTY + name for name in self.properties]]

    def curves_at(self, k: int | None = None, label: str | None = None) -> pd.DataFrame:
        """The curves at any stored k and label, with 95% intervals and chance levels."""
        k = k or self.k
        if k not in self.ks:
            raise InputError(f"This run has no k = {k}. Use {listing(self.ks)}.")
        label = find_column(label, self.labels) if label else self.label
        return self.kept(("curves", k, label), lambda: self._curves(k, label)).copy()

    def _curves(self, k: int, label: str | None) -> pd.DataFrame:
        layers = self.table("layers")
        table = self.measured().reindex(columns=CURVE_COLUMNS).assign(points=layers["points"])
        table["lowered"] = trust.near_copies_matter(layers, self.table("scales"))
        first = min(0, self.layers[0])
        table["depth"] = (table["layer"] - first) / max(1, self.last_layer - first)
        following = dict(pairwise(self.layers))
        pairs, labelled = self.table("layer_overlap"), self.table("label_overlap")
        pairs, labelled = pairs[pairs["k"] == k], labelled[labelled["label"] == label]
        sources = {
            "overlap_next": pairs[pairs["other"] == pairs["layer"].map(following)],
            "overlap_label": labelled[labelled["k"] == k],
            "nn_accuracy": labelled[labelled["k"] == 1],
        }
        for name, source in sources.items():
            source = source.set_index("layer").reindex(table["layer"])
            for column, suffix in (("overlap", ""), ("low", "_low"), ("high", "_high")):
                table[name + suffix] = source[column].to_numpy(float)
            chance = source.get("chance", pd.Series(k / (self.size - 1), source.index))
            table[f"{name}_chance"] = chance.to_numpy(float)
        for name in self.properties:
            rows = self.table("properties")
            rows = rows[(rows["property"] == name) & (rows["k"] == k)].set_index("layer")
            table[PROPERTY + name] = table["layer"].map(rows["spearman"]).astype(float)
        if label != self.label:  # the probe is fitted to the run's own label
            table["probe_accuracy"] = np.nan
        elif label and "probe_accuracy" in table and self.folder.has("labels"):
            table["probe_accuracy_chance"] = (
                self.label_values(label).value_counts(normalize=True).max()
            )
        return table.assign(imbalance_to_last_chance=1.0)

    def own(self, k: int | None, label: str | None) -> tuple[int, str | None]:
        """This k and label where the run has them, and else its own."""
        return k if k and k in self.ks else self.k, label if label in self.labels else self.label

    def class_overlap(self, layer: int, label: str) -> pd.DataFrame:
        """For each k and class: the share of its neighbours that are of that class."""
        table = self.rows_of("class_overlap", layer)
        table = table.loc[table["label"] == label, ["k", "class", "overlap", "queries"]]
        if order := ordered(table["class"]):
            return table.sort_values("class", key=pd.Index(order).get_indexer)
        return table.sort_values("queries", ascending=False)

    def evidence(self, layer: int) -> str:
        """The layer's ID in a few sentences, with what bears on it."""
        row = self.curves_at().iloc[self.place(layer)]
        if pd.isna(row["id"]):
            raise InputError("This layer has no intrinsic dimension; the notes below say why.")
        said = f"ID {row['id']:.2f} from {row['points']:,} points"
        if pd.notna(row["id_low"]):
            said += f" (95% interval {row['id_low']:.2f} to {row['id_high']:.2f})"
        if pd.isna(row["id_error"]):
            said += ". No drift is known: so few points give one scale only."
        else:
            said += f", the mean over scales, with a drift of ± {row['id_error']:.2f}."
        said += f" Copies removed: {row['duplicates']:,}."
        if pd.notna(row["id_deduped"]):
            said += (
                f" Near-copies: {row['near_copies']:,.0f}; ID without them {row['id_deduped']:.2f}."
            )
        return said

    @property
    def phases(self) -> Phases:
        return find_phases(self.curves)

    def suggestion(self, k: int | None = None, label: str | None = None) -> Suggestion | None:
        return suggest_layer(self.curves_at(k, label))

    def finding(self, k: int | None = None, label: str | None = None) -> str:
        """What the curves say, in a sentence or two."""
        return findings.in_words(self.curves_at(k, label), label or self.label)

    def summary(self) -> dict[str, Any]:
        suggestion, layers = self.suggestion(), records(self.curves)
        for row in layers:
            row["properties"] = {name: row.pop(PROPERTY + name) for name in self.properties}
        return {
            "run": self.id,
            "model": self.model,
            "items": self.size,
            "tap": self.record.tap,
            "k": self.k,
            "label": self.label,
            "notes": self.notes,
            "layers": layers,
            "phases": asdict(self.phases),
            "suggested": asdict(suggestion) if suggestion else None,
        }

    def chart(self) -> Any:
        """ID and both overlaps against relative depth."""
        from layerscope.results.profile.overlay import overview

        return overview([self])

    def require_same_items(self, other: "ProfileRun") -> None:
        if self.record.items_hash != other.record.items_hash:
            raise InputError(
                "These runs hold different items, so their neighbours cannot be compared. "
                "Profile both models on the same data, with the same --limit and --seed."
            )

    def matrix(
        self, measure: str, k: int, other: "ProfileRun | None" = None
    ) -> pd.DataFrame | None:
        """`overlap`, `cka` or `imbalance` for each `layer` of this run and each `other` layer.

        Between two runs k is at most 10, and CKA is None until it has been computed. The
        imbalance is within one run, from `layer` to `other`, and None if the run is older than it.
        """
        if measure == "imbalance":
            if other is not None and other.id != self.id:
                raise InputError("The imbalance is measured within one run. Use overlap or cka.")
            return self.table("imbalance") if self.has_table("imbalance") else None
        if other is None or other.id == self.id:
            table = self.table("cka" if measure == "cka" else "layer_overlap")
            return mirrored(table[table["k"] == k] if measure == "overlap" else table, measure)
        self.require_same_items(other)
        if measure == "cka":
            if side := finished(self.folder.side_path(f"cka-{other.id}")):
                return side.table("cka")
            side = finished(other.folder.side_path(f"cka-{self.id}"))
            return transposed(side.table("cka")) if side else None
        if k > (most := self.stored_neighbours):
            raise InputError(f"Runs keep {most} neighbours of each item. Use k up to {most}.")
        if not (both := self.is_query() & other.is_query()).any():
            raise InputError("These runs share no queries. Use the same --queries and --seed.")

        def lists(run: ProfileRun) -> dict[int, np.ndarray]:
            return {layer: run.neighbours(layer)[both, :k] for layer in run.spread_layers()}

        return self.kept(("cross", other.id, k), lambda: cross_overlap(lists(self), lists(other)))

    def vectors(self) -> LayerVectors:
        stored = self.record.arrays
        return LayerVectors(self.workspace.arrays(stored.key), stored.shards)

    def require_vectors(self) -> LayerVectors:
        if not self.vectors().complete():
            remedy = commands.again(
                self.record, "Compute them", in_gallery=self.in_gallery, flag="--restore"
            )
            raise InputError(f"This workspace does not hold the run's vectors. {remedy}")
        return self.vectors()

    def embeddings(self, layer: int | str) -> np.ndarray:
        """One layer's vectors [items, width], in the order of `items()`."""
        return self.require_vectors().layer(self.place(layer))
