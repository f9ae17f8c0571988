"""One vector for each item, at every layer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from layerscope.data.dataset import Dataset
from layerscope.models.corrections import vectors_key
from layerscope.models.identity import ModelSpec
from layerscope.models.notes import encoding_facts, encoding_notes
from layerscope.pipelines.machine import estimate
from layerscope.pipelines.vectors import extract
from layerscope.store.arrays import LayerVectors, Shard
from layerscope.store.files import digest
from layerscope.store.workspace import Workspace

if TYPE_CHECKING:
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model

_SHARD_ITEMS = {"text": 512, "protein": 128, "image": 128}


class Embedded(NamedTuple):
    vectors: LayerVectors
    dataset: Dataset  # the items that have vectors, with notes on the others
    layers: list[int]  # the number of each
    tap: str | None


@dataclass(frozen=True)
class ItemUnit:
    tap: str
    pool: str

    def split(self, dataset: Dataset) -> list[list[int]]:
        """Items of like length share a shard, so its batches need little padding."""
        order = list(range(len(dataset)))
        if not dataset.images:  # whose names are no part of the key, so must not shape the shards
            order.sort(key=lambda row: -len(dataset.items[row]))
        size = _SHARD_ITEMS.get(dataset.kind, 128)
        return [order[start : start + size] for start in range(0, len(order), size)]

    def files(self, shard: int) -> list[str]:
        return [f"vectors-{shard}"]

    def take(self, model: "Model", encoded: list["Encoded"], rows: Any) -> list[Shard]:
        from layerscope.models.extraction import pooled_layers

        kept = [place for place, item in enumerate(encoded) if item.real]
        layers = pooled_layers(model, [encoded[place] for place in kept], self.tap, self.pool)
        return [self.shard(model, encoded, np.array(rows)[kept], layers)]

    def shard(
        self, model: "Model", encoded: list["Encoded"], rows: np.ndarray, layers: list[np.ndarray]
    ) -> Shard:
        facts = encoding_facts(model, encoded)
        facts["tap"] = self.tap if model.stack.has_norm_tap else "output"
        if facts["tap"] != self.tap:
            facts["notes"].append("Found no norm at the start of a block, so the tap is 'output'.")
        return {"rows": rows} | {f"layer-{n}": layer for n, layer in enumerate(layers)}, facts


@dataclass(frozen=True)
class ItemVectors:
    """Where a profile's vectors come from, if from a model."""

    spec: ModelSpec
    dataset: Dataset
    unit: ItemUnit

    @property
    def key(self) -> str:
        tap, pool, content = self.unit.tap, self.unit.pool, self.dataset.content_hash()
        model = vectors_key(self.spec, self.dataset, pool)
        return digest("layers", extract.VERSION, model, content, tap, pool)

    @property
    def inputs(self) -> Dataset:
        """What the model sees."""
        return self.dataset

    @property
    def widths(self) -> list[int]:
        """Of each layer, as the config has them."""
        sizes = self.spec.sizes(self.dataset.kind)
        return [sizes.width] * (sizes.depth + 1)

    def obtain(self, workspace: Workspace, scheduler: str | None = None) -> Embedded:
        arrays = workspace.arrays(self.key)
        needs = estimate.needs(self.spec, self.inputs, items=len(self.dataset))
        extraction = extract.Extraction(self.spec, self.inputs, self.unit, arrays)
        extraction.complete(needs.disk, needs.memory, scheduler)
        vectors = LayerVectors(arrays, len(self.unit.split(self.inputs)))
        facts = [arrays.facts(shard) for shard in vectors.shard_names]
        kept = self.dataset.select(vectors.rows().tolist())
        kept.notes += encoding_notes(facts, kept.kind)
        return Embedded(vectors, kept, list(range(vectors.layer_count())), facts[0]["tap"])
