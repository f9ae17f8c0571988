"""Layer vectors of a dataset, in cached shards."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from layerscope.data.dataset import Dataset, add_note
from layerscope.models.identity import ModelSpec
from layerscope.pipelines.running import estimate
from layerscope.pipelines.running.tasks import run_tasks
from layerscope.store.arrays import Arrays, LayerVectors, Shard
from layerscope.store.files import digest
from layerscope.store.workspace import Workspace

if TYPE_CHECKING:
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model

VERSION = 1  # raise it when the same inputs would give other vectors
_SHARD_ITEMS = {"text": 512, "protein": 128, "image": 128}


def vectors_key(spec: ModelSpec, dataset: Dataset, tap: str, pool: str) -> str:
    return digest("layers", VERSION, spec.key, dataset.content_hash(), tap, pool)


def embed(
    spec: ModelSpec,
    dataset: Dataset,
    tap: str,
    pool: str,
    workspace: Workspace,
    scheduler: str | None = None,
) -> LayerVectors:
    """Items of like length share a shard, so its batches need little padding."""
    order = list(range(len(dataset)))
    if not dataset.images:  # whose names are no part of the key, and so must not shape the shards
        order.sort(key=lambda row: -len(dataset.items[row]))
    size = _SHARD_ITEMS.get(dataset.kind, 128)
    shards = [order[start : start + size] for start in range(0, len(order), size)]
    vectors = LayerVectors(workspace.arrays(vectors_key(spec, dataset, tap, pool)), len(shards))
    content = dataset.images or dataset.items
    tasks = [
        partial(
            vectors.arrays.ensure,
            name,
            partial(embed_shard, spec, dataset.kind, rows, [content[r] for r in rows], tap, pool),
        )
        for name, rows in zip(vectors.shard_names, shards, strict=True)
        if not vectors.arrays.has(name)
    ]
    if tasks:
        needs = estimate.needs(spec, dataset)
        memory = 0 if scheduler else needs.memory
        estimate.require(needs.disk * len(tasks) / len(shards), memory, workspace.root)
    run_tasks(tasks, "Embedding", scheduler)
    return vectors


def embed_shard(
    spec: ModelSpec, kind: str, rows: list[int], items: list[Any], tap: str, pool: str
) -> Shard:
    from layerscope.models.extraction import pooled_layers
    from layerscope.models.loading import load

    model = load(spec, kind)
    encoded = model.encoder.encode(items)
    kept = [place for place, item in enumerate(encoded) if item.real]
    layers = pooled_layers(model, [encoded[place] for place in kept], tap, pool)
    arrays = {f"layer-{number}": layer for number, layer in enumerate(layers)}
    facts = encoding_facts(model, encoded)
    facts["tap"] = tap if model.stack.has_norm_tap else "output"
    if facts["tap"] != tap:
        facts["notes"].append("Found no norm at the start of a block, so the tap is 'output'.")
    return {"rows": np.array(rows)[kept], **arrays}, facts


def encoding_facts(model: "Model", encoded: Sequence["Encoded"]) -> dict[str, Any]:
    counts = {
        "cut": sum(item.cut for item in encoded),
        "unknown": sum(item.unknown for item in encoded),
        "empty": sum(not item.real for item in encoded),
    }
    return {"counts": counts, "limit": model.encoder.limit, "notes": list(model.notes)}


def model_notes(arrays: Arrays, shards: Sequence[str], kind: str) -> list[str]:
    """What the model's encoder cut or could not read, over all shards."""
    facts = [arrays.facts(shard) for shard in shards]
    counts = sum((Counter(each["counts"]) for each in facts), Counter())
    notes = list(facts[0]["notes"])
    add_note(notes, counts["cut"], "item", f"Cut {{}} to the limit of {facts[0]['limit']} tokens.")
    if kind == "protein":
        add_note(notes, counts["unknown"], "residue", "Read {} that the model lacks as X.")
    else:
        add_note(notes, counts["unknown"], "token", "The model's vocabulary lacks {}.")
    add_note(notes, counts["empty"], "item", "Skipped {} in which the model finds no token.")
    return notes
