"""A profile: the geometry of every layer, of a model's vectors or of imported ones."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerscope import catalog, progress
from layerscope.analysis.trust import id_warnings
from layerscope.data.dataset import Dataset, add_note
from layerscope.data.read import prepare, read, read_table, vector_items
from layerscope.data.vectors import read_vectors
from layerscope.errors import InputError, listing
from layerscope.models.identity import identify
from layerscope.options import GeometryOptions, ProfileOptions
from layerscope.pipelines.running import estimate
from layerscope.pipelines.running.record import Record, named, once, source_name
from layerscope.pipelines.vectors import embed
from layerscope.results.profile import ProfileRun
from layerscope.store.arrays import LayerVectors
from layerscope.store.files import digest
from layerscope.store.folder import Folder, write_folder
from layerscope.store.workspace import Workspace

VERSION = 1  # raise it when the same vectors would give other numbers
_FEWEST_ITEMS = 20


def profile(model: Any, data: Any, **options: Any) -> ProfileRun:
    """Intrinsic dimension and neighbourhood overlap at every layer of `model` on `data`.

    `model` is a short name, hub id, folder, fair-esm file or (model, tokenizer) pair. `data` is
    a path, a built-in name, a list of strings or a DataFrame. `options` are the fields of
    `ProfileOptions`: the flags of `layerscope profile`, with underscores.
    """
    chosen = ProfileOptions.of(options)
    workspace = Workspace.locate(chosen.workspace)
    dataset = read(data, chosen, workspace.downloads)
    _check(dataset, chosen)
    spec = identify(model, chosen)
    key = embed.vectors_key(spec, dataset, chosen.tap, chosen.pool)
    path = workspace.run_path(_run_id(key, dataset, chosen))
    command = chosen.command("profile", source_name(model, "MODEL"), source_name(data, "DATA"))

    def compute() -> Folder:
        record = Record(chosen, command)
        with record.timing("embed"):
            vectors = embed.embed(
                spec, dataset, chosen.tap, chosen.pool, workspace, chosen.scheduler
            )
        kept = dataset.select(vectors.rows().tolist())
        kept.notes += embed.model_notes(vectors.arrays, vectors.shard_names, dataset.kind)
        _check(kept, chosen)
        title = catalog.short_name(spec.name) + " untrained" * chosen.untrained
        about = {
            "title": f"{title} on {dataset.name}",
            "model": spec.describe(),
            "tap": vectors.arrays.facts(vectors.shard_names[0])["tap"],
            "pool": chosen.pool,
        }
        return _measure_and_store(path, vectors, kept, kept.content_hash(), chosen, record, about)

    folder = once(workspace, path, compute)
    run = ProfileRun(named(workspace, folder, chosen), workspace)
    if chosen.restore and not run.vectors().complete():
        with workspace.computing(key):
            embed.embed(spec, dataset, chosen.tap, chosen.pool, workspace, chosen.scheduler)
    return run


def import_arrays(arrays: Any, items: Any = None, **options: Any) -> ProfileRun:
    """The same measures for vectors computed elsewhere.

    `arrays` is an .npy or .npz file or an array, layers x items x width. `items` is a table
    with a row for each item. `options` are the fields of `GeometryOptions`.
    """
    chosen = GeometryOptions.of(options)
    workspace = Workspace.locate(chosen.workspace)
    source = read_vectors(arrays)
    table = source.columns if items is None else read_table(items, chosen, source.notes, own=True)
    whole = vector_items(table, source.items, chosen)
    own_ids = source.columns.get("id")
    if items is not None and own_ids and whole.has_ids and whole.ids != own_ids:
        raise InputError(
            "The ids of the table are not those of the arrays, row by row. "
            "Pass it as --labels-from to join it on id."
        )
    whole.name, whole.notes = source.name, source.notes
    dataset = prepare(whole, chosen)
    _check(dataset, chosen)
    place = {id: row for row, id in enumerate(whole.ids)}
    rows, layers = [place[id] for id in dataset.ids], range(len(source.readers))
    hashes, size = [], 0
    for layer in progress.track(layers, "Reading the arrays"):
        x = source.layer(layer)[rows]
        hashes.append([x.shape, hashlib.sha256(x.data).hexdigest()])
        size += x.nbytes
    vectors = LayerVectors(workspace.arrays(digest("imported", hashes)), len(layers))
    path = workspace.run_path(_run_id(vectors.arrays.folder.name, dataset, chosen))
    words = ["import", source_name(arrays, "ARRAYS")]
    words += [] if items is None else ["--items", source_name(items, "TABLE")]

    def copy() -> None:
        if not vectors.complete():
            estimate.require(size, 4 * size / len(layers), workspace.root)
        for layer, shard in enumerate(vectors.shard_names):
            if not vectors.arrays.has(shard):
                content = {
                    "rows": np.arange(len(rows)),
                    f"layer-{layer}": source.layer(layer)[rows],
                }
                vectors.arrays.write(shard, (content, {}))

    def compute() -> Folder:
        copy()
        about = {"title": f"{source.name} (imported)", "model": None, "tap": None, "pool": None}
        record = Record(chosen, chosen.command(*words))
        # Without content, the ids alone say whether two runs hold the same items.
        same = digest(dataset.ids, dataset.items)
        return _measure_and_store(path, vectors, dataset, same, chosen, record, about)

    run = ProfileRun(named(workspace, once(workspace, path, compute), chosen), workspace)
    if chosen.restore:
        copy()
    return run


def _run_id(vectors_key: str, dataset: Dataset, options: GeometryOptions) -> str:
    excluded = options.exclude_same and dataset.column(options.exclude_same)
    settings = options.pick("k", "dedupe", "kept_fraction", "seed")
    described = [dataset.ids, dataset.items, dataset.columns, dataset.label, dataset.notes]
    return digest("profile", VERSION, vectors_key, described, excluded, settings)[:12]


def _check(dataset: Dataset, options: GeometryOptions) -> None:
    if len(dataset) < _FEWEST_ITEMS:
        raise InputError(
            f"Too few items: '{dataset.name}' gives {len(dataset)}, and an intrinsic dimension "
            f"needs at least {_FEWEST_ITEMS}. Use more; a thousand or more is best."
        )
    if options.k >= len(dataset):
        raise InputError(f"-k is {options.k}, with {len(dataset)} items. Use a smaller -k.")
    if options.exclude_same and dataset.column(options.exclude_same) == dataset.label:
        raise InputError(
            f"--exclude-same {options.exclude_same} removes every neighbour with the item's own "
            "label. Exclude by a finer column than --label."
        )


def _measure_and_store(
    path: Path,
    vectors: LayerVectors,
    dataset: Dataset,
    items_hash: str,
    options: GeometryOptions,
    record: Record,
    about: dict[str, Any],
) -> Folder:
    from layerscope.pipelines.profile.measure import measure
    from layerscope.tensors import choose_device

    with record.timing("measure"):
        tables, arrays = measure(vectors, dataset, options)
    measured = list(dict.fromkeys(tables["label_overlap"]["label"]))
    label = dataset.label or (measured[0] if len(measured) == 1 else None)
    notes = dataset.notes + _label_notes(dataset, label, measured, tables["label_overlap"])
    notes += id_warnings(tables["layers"], tables["scales"], deduped=options.dedupe)
    tables["items"] = pd.DataFrame({"id": dataset.ids})
    if dataset.columns:
        tables["labels"] = pd.DataFrame(dataset.columns, dtype="str")
    if any(dataset.items):
        tables["content"] = pd.DataFrame({"item": dataset.items})
    if dataset.images:
        tables["content"]["thumbnail"] = [image.thumbnail() for image in dataset.images]
    manifest = {
        "kind": "profile",
        **about,
        "data": {"name": dataset.name, "kind": dataset.kind, "items": len(dataset)},
        "items_hash": items_hash,
        "arrays": {"key": vectors.arrays.folder.name, "shards": vectors.shards},
        "label": label if label in measured else None,
        "notes": notes,
        **record.manifest(choose_device(options.device)),
    }
    return write_folder(path, manifest, tables, {"layer_views": arrays})


def _label_notes(
    dataset: Dataset, label: str | None, measured: list[str], overlaps: pd.DataFrame
) -> list[str]:
    if label is None:
        return [f"Pass --label to report one of: {listing(measured)}."] if measured else []
    if label not in measured:
        return [f"No overlap with '{label}': it needs two classes, and items that share one."]
    labelled = len(dataset) - dataset.columns[label].count(None)
    alone = labelled - int(overlaps.loc[overlaps["label"] == label, "queries"].iloc[0])
    text = f"No possible neighbour shares the '{label}' of {{}}: neighbours, but not queries."
    notes: list[str] = []
    add_note(notes, alone, "item", text)
    return notes
