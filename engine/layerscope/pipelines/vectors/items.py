"""One vector for each item, at every layer."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from layerscope.data.dataset import Dataset
from layerscope.data.shuffle import shuffled
from layerscope.errors import InputError
from layerscope.models.identity import ModelSpec
from layerscope.models.notes import cut_items, encoding_facts, encoding_notes, total_counts
from layerscope.options import ProfileOptions
from layerscope.pipelines.machine import estimate
from layerscope.pipelines.vectors import extract
from layerscope.store.arrays import LayerVectors, Shard
from layerscope.store.files import digest
from layerscope.store.manifest import ModelFacts
from layerscope.store.workspace import Workspace

if TYPE_CHECKING:
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model

_SHARD_ITEMS = {"text": 512, "protein": 128, "image": 128}
ONLY_HUGE = "Left out {} of one token at position 0, which is huge in the trained model."


class Embedded(NamedTuple):
    vectors: LayerVectors
    dataset: Dataset  # the items that have vectors, with notes on the others
    layers: list[int]  # the number of each
    facts: dict[str, Any]  # the fields of the manifest that say how they were made


@dataclass(frozen=True)
class ItemUnit:
    tap: str
    pool: str  # as the option, or "own" for a sentence-transformers model's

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

        kept = [
            place
            for place, item in enumerate(encoded)
            if item.real and not self.is_only_huge(model, item, item.real)
        ]
        layers = pooled_layers(model, [encoded[place] for place in kept], self.tap, self.pool)
        return [self.shard(model, encoded, np.array(rows)[kept], layers)]

    def is_only_huge(self, model: "Model", item: "Encoded", places: list[int]) -> bool:
        """Whether these places of an item hold nothing to pool but a huge first token."""
        is_raw = model.stack.tap(self.tap) == "output" and self.pool != "own"
        if is_raw and places == [0] and model.trained_first_is_huge:
            item.marks.add("only huge")
            return True
        return False

    def shard(
        self, model: "Model", encoded: list["Encoded"], rows: np.ndarray, layers: list[np.ndarray]
    ) -> Shard:
        facts = encoding_facts(model, encoded)
        facts["tap"] = model.stack.tap(self.tap)
        if facts["tap"] != self.tap:
            facts["notes"].append("Found no norm at the start of a block, so the tap is 'output'.")
        return {"rows": rows} | {f"layer-{n}": layer for n, layer in enumerate(layers)}, facts


@dataclass(frozen=True)
class ItemVectors:
    """Where a profile's vectors come from, if from a model."""

    spec: ModelSpec
    dataset: Dataset
    unit: ItemUnit
    shuffle_seed: int | None = field(default=None, kw_only=True)  # as in `Extraction`

    @staticmethod
    def of(spec: ModelSpec, dataset: Dataset, options: ProfileOptions) -> "ItemVectors":
        pool: str = options.pool
        if pool == "auto":
            pool = "own" if spec.embedder and not dataset.images else "mean"
        if pool == "own" and spec.embedder:
            spec.embedder.require_known(spec.name)
        unit = ItemUnit(options.tap, pool)
        if options.shuffle and spec.window:
            return ItemVectors(spec, dataset, unit, shuffle_seed=options.seed)
        items = shuffled(dataset, options.seed) if options.shuffle else dataset
        return ItemVectors(spec, items, unit)

    @property
    def key(self) -> str:
        how = [self.unit.tap, self.unit.pool, self.shuffle_seed]
        return digest("layers", extract.VERSION, self.spec.key, self._content(), how)

    def _content(self) -> Any:
        words = None if self.shuffle_seed is None else self.inputs.words
        return [self.inputs.content_hash(), [each.spans for each in words or []]]

    @property
    def inputs(self) -> Dataset:
        """What the model sees."""
        if self.unit.pool != "own" or not self.spec.embedder:
            return self.dataset
        texts = list(map(self.spec.embedder.prepared, self.dataset.items))
        return replace(self.dataset, items=texts, words=None)

    @property
    def widths(self) -> list[int]:
        """Of each layer, as the config has them."""
        sizes = self.spec.sizes(self.dataset.kind)
        return [sizes.width] * (sizes.depth + 1)

    def obtain(self, workspace: Workspace, scheduler: str | None = None) -> Embedded:
        arrays = workspace.arrays(self.key)
        needs = estimate.needs(self.spec, self.inputs, items=len(self.dataset))
        extraction = extract.Extraction(
            self.spec, self.inputs, self.unit, arrays, self.shuffle_seed
        )
        extraction.complete(needs.disk, needs.memory, scheduler)
        vectors = LayerVectors(arrays, len(self.unit.split(self.inputs)))
        facts = [arrays.facts(shard) for shard in vectors.shard_names]
        kept = self.dataset.select(vectors.rows().tolist())
        kept.notes += encoding_notes(facts, kept.kind)
        counts = total_counts(facts)
        if counts["only huge"] and not len(kept):
            raise InputError(
                "Each item is one token, and the first token is huge in this model. Use longer "
                "items, or --tap norm if the model has that tap."
            )
        self._note_items(kept, counts["only huge"])
        how = {"tap": facts[0]["tap"], "cut": cut_items(facts), "huge": counts["huge"]}
        return Embedded(vectors, kept, list(range(vectors.layer_count())), how | self._pooling())

    def _pooling(self) -> dict[str, Any]:
        facts = {"model": ModelFacts(**self.spec.describe()), "pool": self.unit.pool}
        if self.unit.pool == "own" and (own := self.spec.embedder):
            facts |= {"pool": "+".join(own.pools), "embedding": [kind for kind, _ in own.modules]}
        return facts

    def _note_items(self, kept: Dataset, only_huge: int) -> None:
        kept.note(only_huge, "item", ONLY_HUGE)
        if kept.turns and not self.spec.chat:
            kept.notes.append("No chat template was applied: the turns were joined as plain text.")
        if self.shuffle_seed is not None:
            kept.notes.append("Shuffled each item's window. The items are shown unshuffled.")
        if self.unit.pool == "own":
            kept.notes.append(
                "Tokens are pooled in the model's own way, and the last layer is its embedding. "
                "With --pool, every layer is pooled alike."
            )
