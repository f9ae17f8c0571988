"""A copy of a run without its corpus: numbers, ids, labels, and counts of common words."""

import re
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path, PurePath
from typing import Any

import msgspec

from layerscope.options import names
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import (
    AnyManifest,
    Asked,
    RunManifest,
    SeriesManifest,
)
from layerscope.store.tables import TABLES

_PATH_OPTIONS = set(names(is_path=True))


def slim_copy(run: Folder, parent: Path, title: str | None = None) -> Folder:
    copy = _copy(run, parent / run.path.name, title)
    for side in run.sides():
        if _kept(side, ".parquet") or _kept(side, ".safetensors"):
            _copy(side, copy.side_path(side.path.name))
    return copy


def _kept(source: Folder, suffix: str) -> dict[str, Callable[[Any, Folder], Any]]:
    """The files that a slim copy has, each with what thins it."""
    declared = (name for name in source.names(suffix) if name in TABLES)
    return {name: thin for name in declared if (thin := TABLES[name].slim)}


def _copy(source: Folder, path: Path, title: str | None = None) -> Folder:
    tables, arrays = {}, {}
    for name, thin in _kept(source, ".parquet").items():
        if (table := thin(source.table(name), source)) is not None:
            tables[name] = table.drop(columns=TABLES[name].strangers(table))
    for name, thin in _kept(source, ".safetensors").items():
        arrays[name] = thin(source.arrays(name), source)
    changes = {"slim": True, "quoted": None} | ({"title": title} if title else {})
    record = msgspec.convert(deepcopy(source.manifest) | changes, AnyManifest)
    _drop_folders(record)
    return write_folder(path, record, tables, arrays)


def _drop_folders(record: AnyManifest) -> None:
    """File names stay, so the command can be run again beside the files."""
    if isinstance(record, RunManifest) and (model := record.model) and model.origin != "hub":
        model.name, model.source = _bare(model.name), _bare(model.source)
    if not isinstance(record, Asked):
        return
    record.given = _shareable(record.given)
    if isinstance(record, SeriesManifest):
        _drop_folders_of_series(record)
        return
    hub = record.model.source if isinstance(record, RunManifest) and record.model else None
    record.arguments = [word if word == hub else _bare(word) for word in record.arguments]


def _shareable(options: dict[str, Any]) -> dict[str, Any]:
    public = {name: options[name] for name in names(private=False) if name in options}
    return public | {name: _bare(public[name]) for name in public.keys() & _PATH_OPTIONS}


def _drop_folders_of_series(record: SeriesManifest) -> None:
    def model(name: str) -> str:
        return name if name in record.hub_models else str(_bare(name))

    verb, models, *data = record.arguments
    record.arguments = [verb, ",".join(map(model, models.split(","))), *_bare(data)]
    record.each |= {name: _bare(record.each[name]) for name in record.each.keys() & _PATH_OPTIONS}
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
