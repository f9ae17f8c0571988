"""A copy of a run without its corpus: numbers, ids, labels, and counts of common words."""

import re
import shlex
from pathlib import Path, PurePath
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from layerscope.options import flag
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import (
    AnyManifest,
    GroundingManifest,
    ProfileManifest,
    RunManifest,
    SeriesManifest,
    StatesManifest,
)

_LEAST_COUNT = 3  # rarer words and bigrams could give a sentence away
_LONGEST_LABEL = 40

# Whatever is not listed here stays behind.
_KINDS = {"profile", "states", "series", "grounding", "map", "cka", "measure"}
_FIELDS = {
    "format", "kind", "title", "created", "command", "options", "model", "data", "items_hash",
    "versions", "device", "timings", "notes", "tap", "pool", "label", "arrays", "measures",
    "layer", "condition", "states", "states_hash", "active_states", "tokens", "recipe", "tags",
    "scores", "quality", "chained_from", "depth", "members", "hub_models", "seed",
}  # fmt: skip
_FILES = {
    "layers", "scales", "fit", "label_overlap", "class_overlap", "layer_overlap", "cka", "items",
    "labels", "layer_views", "near_copy_pairs", "imbalance", "properties",
    "map", "states", "state_words", "transitions",
    "bigrams", "alignment", "state_tags", "state_map", "token_map", "nearest", "roles", "training",
    "stability", "recurrence", "depth",
}  # fmt: skip
_OPTIONS = {
    "seed", "text", "label", "limit", "min_class_size", "id_column", "kind", "format", "encoding",
    "delimiter", "quotes", "header_row", "sheet", "tag", "keep_headers", "axes", "keys", "device",
    "device_map", "trust_remote_code", "revision", "untrained", "dtype", "max_tokens", "chat",
    "window", "k", "exclude_same", "property", "probe", "queries",
    "dedupe", "kept_fraction", "neighbors", "restore", "tap",
    "pool", "max_words", "layer", "states", "control", "map", "select", "recipe", "epochs",
    "kappa", "gamma", "prior_weight", "beta", "candidates", "samples", "vocabulary", "unit",
    "shuffle", "classes", "tempering",
}  # fmt: skip
_PATH_OPTIONS = {"validation", "labels_from", "function_words", "spacy", "model", "tags_from"}


def slim_copy(run: Folder, parent: Path, title: str | None = None) -> Folder:
    copy = _copy(run, parent / run.path.name, title)
    for side in run.sides():
        if side.record.kind in _KINDS:
            _copy(side, copy.side_path(side.path.name))
    return copy


def _copy(source: Folder, path: Path, title: str | None = None) -> Folder:
    tables = {name: source.table(name) for name in source.names() if name in _FILES}
    arrays = {name: source.arrays(name) for name in source.names(".safetensors") if name in _FILES}
    if isinstance(source.record, ProfileManifest):
        arrays["layer_views"] = _thinned(arrays["layer_views"])
        _thin_labels(tables, source.record)
    elif isinstance(source.record, StatesManifest):
        _thin_words(tables)
    listed = {name: value for name, value in source.manifest.items() if name in _FIELDS}
    record = msgspec.convert(listed | ({"title": title} if title else {}), AnyManifest)
    record.slim = True
    _drop_folders(record)
    return write_folder(path, record, tables, arrays)


def _thinned(views: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    fits = views["neighbours"].shape[1] <= np.iinfo(np.int16).max
    neighbours = views["neighbours"].astype(np.int16 if fits else np.int32)
    return {"maps": views["maps"].astype(np.float16), "neighbours": neighbours}


def _thin_labels(tables: dict[str, pd.DataFrame], record: ProfileManifest) -> None:
    """A column whose values are long or mostly differ is text of the corpus rather than a label."""
    if "labels" not in tables:
        return
    labels = tables.pop("labels")
    is_short = {c: not labels[c].str.len().max() > _LONGEST_LABEL for c in labels}
    measured = tables["properties"]["property"] if "properties" in tables else []
    named = {record.label, *measured}
    kept = [
        c for c in labels if (is_short[c] and labels[c].nunique() <= len(labels) / 2) or c in named
    ]
    if kept:
        tables["labels"] = labels[kept]
    for name in ("label_overlap", "class_overlap"):
        tables[name] = tables[name][tables[name]["label"].isin(kept)]
    per_class = tables["class_overlap"]
    tables["class_overlap"] = per_class[per_class["k"].isin([1, record.options.k])]


def _thin_words(tables: dict[str, pd.DataFrame]) -> None:
    for name in ("state_words", "bigrams"):
        tables[name] = tables[name][tables[name]["count"] >= _LEAST_COUNT]
    tokens = tables["token_map"]
    is_common = tokens["piece"].isin(set(tables["state_words"]["piece"]))
    # Sorted by place, since the corpus order of a small sample would spell out its sentences.
    shown = tokens.assign(piece=tokens["piece"].where(is_common, "(rare word)"))
    tables["token_map"] = shown.sort_values(["x", "y"])


def _drop_folders(record: AnyManifest) -> None:
    """File names stay, so the command can be run again beside the files."""
    if isinstance(record, RunManifest) and (model := record.model) and model.origin != "hub":
        model.name, model.source = _bare(model.name), _bare(model.source)
    if isinstance(record, ProfileManifest | StatesManifest | GroundingManifest):
        paths = {name: _bare(record.given[name]) for name in record.given if name in _PATH_OPTIONS}
        record.given = {n: value for n, value in record.given.items() if n in _OPTIONS} | paths
        hub = record.model.source if isinstance(record, RunManifest) and record.model else None
        words = (word if word == hub else _bare(word) for word in record.arguments)
        record.command = record.options.command(*words)
    elif isinstance(record, SeriesManifest):
        _drop_folders_of_series(record)


def _drop_folders_of_series(record: SeriesManifest) -> None:
    def model(name: str) -> str:
        return name if name in record.hub_models else str(_bare(name))

    def each(word: str) -> str:
        name, _, listed = word.partition("=")
        is_path = name.replace("-", "_") in _PATH_OPTIONS
        return f"{name}={','.join(_bare(listed.split(',')))}" if is_path else word

    program, verb, models, data, *rest = shlex.split(record.command)
    words = [program, verb, ",".join(map(model, models.split(","))), _bare(data)]
    for before, word in zip(["", *rest], rest, strict=False):
        is_path = before in map(flag, _PATH_OPTIONS)
        words.append(_bare(word) if is_path else each(word) if before == "--each" else word)
    record.command = shlex.join(words)
    for member in record.members:
        for name in member.varied.keys() & _PATH_OPTIONS:
            member.varied[name] = (model if name == "model" else _bare)(member.varied[name])
    # The cause of a failure may name any file.
    record.notes = ["Skipped a run." if n.startswith("Skipped model") else n for n in record.notes]


def _bare(value: Any) -> Any:
    """A path, or NAME=PATH, without its folders."""
    if isinstance(value, list):
        return list(map(_bare, value))
    if not isinstance(value, str):
        return value
    name, equals, path = value.partition("=") if re.match(r"\w+=", value) else ("", "", value)
    return name + equals + PurePath(path).name
