"""A copy of a run without its corpus: numbers, its label, and counts of common words.

`tables` says what is kept of each table. This module sees to the manifest.
"""

import re
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from layerscope.options import names
from layerscope.store import upgrade
from layerscope.store.folder import Folder, finished, write_folder
from layerscope.store.manifest import (
    AnyManifest,
    Asked,
    ProfileManifest,
    RunManifest,
    SeriesManifest,
    StatesManifest,
)
from layerscope.store.tables import TABLES
from layerscope.store.thinning import named_columns

# A note has a user's text only in quotes or as a path. An apostrophe follows a letter.
_QUOTED = re.compile(r"""\S*(?:(?<!\w)'|["/\\])\S*""")


def slim_copy(run: Folder, parent: Path, title: str | None = None) -> Folder:
    copy = _copy(run, parent / run.path.name, title)
    for side in filter(None, map(finished, run.side_paths())):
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
    columns = named_columns(source) if isinstance(record, ProfileManifest) else []
    record.notes = [_masked(note, columns) for note in record.notes]
    if isinstance(record, StatesManifest):  # an older run gets these from the tables that stay here
        record.scores = upgrade.scores(source, record)
        record.quality = upgrade.quality(source, record)
        record.grammar = upgrade.grammar(source, record, source.table)
    if isinstance(record, Asked):
        _drop_folders(record)
    fresh = msgspec.structs.replace(record)  # the record may have cached its options, with paths
    return write_folder(path, fresh, tables, arrays)


def _masked(note: str, columns: list[str]) -> str:
    """Without all that lies between the first and the last thing that it quotes, or path."""
    rest = note
    for column in columns:
        rest = rest.replace(f"'{column}'", "")
    if not _QUOTED.search(rest):
        return note
    found = list(_QUOTED.finditer(note))
    end = max(found[-1].end(), note.rfind("'") + 1)
    return f"{note[: found[0].start()]}[left out]{note[end:]}"


def _drop_folders(record: Asked) -> None:
    """File names stay, so the command can be run again beside the files."""
    hub_models = record.hub_models if isinstance(record, SeriesManifest) else []
    if isinstance(record, RunManifest) and (model := record.model):
        if model.origin == "hub":
            hub_models = [model.source]
        else:
            model.name, model.source = _bare(model.name), _bare(model.source)

    def shareable(options: dict[str, Any]) -> dict[str, Any]:
        return {
            name: _bare(value, hub_models) if name in names(is_path=True) else value
            for name, value in options.items()
            if name not in names(private=True)
        }

    record.given = shareable({n: record.given[n] for n in names() if n in record.given})
    verb, first, *rest = record.arguments
    models = first.split(",") if isinstance(record, SeriesManifest) else [first]
    record.arguments = [verb, ",".join(_bare(models, hub_models)), *_bare(rest)]
    if isinstance(record, SeriesManifest):
        record.each = shareable(record.each)
        for member in record.members:
            member.varied = shareable(member.varied)


def _bare(value: Any, but: Sequence[str] = ()) -> Any:
    """A path, or NAME=PATH, without its folders, whichever system it is from."""
    if isinstance(value, list):
        return [_bare(each, but) for each in value]
    if not isinstance(value, str) or value in but:
        return value
    name, equals, path = value.partition("=") if re.match(r"\w+=", value) else ("", "", value)
    return name + equals + PureWindowsPath(path).name
