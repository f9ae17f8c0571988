"""A copy of a run without its corpus: numbers, ids, labels, and counts of common words."""

import shlex
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from layerscope.store.folder import Folder, write_folder

_LEAST_COUNT = 3  # rarer words and bigrams could give a sentence away
_LONGEST_LABEL = 40
_DROPPED = {"content", "pieces", "words", "sentences", "state_model"}
_PATH_OPTIONS = ("validation", "labels_from", "function_words", "spacy", "model")


def slim_copy(run: Folder, parent: Path, title: str | None = None) -> Folder:
    names = [name for file in run.manifest["files"] if (name := Path(file).stem) not in _DROPPED]
    tables = {name: run.table(name) for name in names if name != "layer_views"}
    manifest, arrays = _without_paths(run.manifest) | {"slim": True}, {}
    manifest["title"] = title or manifest["title"]
    if run.manifest["kind"] == "profile":
        arrays["layer_views"] = _thinned(run.arrays("layer_views"))
        _thin_labels(tables, run.manifest)
    else:
        _thin_words(tables)
    copy = write_folder(parent / run.path.name, manifest, tables, arrays)
    for side in run.sides():
        if side.manifest["kind"] != "sentence":
            files = [Path(file) for file in side.manifest["files"]]
            write_folder(
                copy.side_path(side.path.name),
                _without_paths(side.manifest),
                {f.stem: side.table(f.stem) for f in files if f.suffix == ".parquet"},
                {f.stem: side.arrays(f.stem) for f in files if f.suffix == ".safetensors"},
            )
    return copy


def _thinned(views: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    fits = views["neighbours"].shape[1] <= np.iinfo(np.int16).max
    neighbours = views["neighbours"].astype(np.int16 if fits else np.int32)
    return {"maps": views["maps"].astype(np.float16), "neighbours": neighbours}


def _thin_labels(tables: dict[str, pd.DataFrame], manifest: dict[str, Any]) -> None:
    """A column whose values are long or mostly differ is text of the corpus rather than a label."""
    if "labels" not in tables:
        return
    labels = tables.pop("labels")
    is_short = {c: not labels[c].str.len().max() > _LONGEST_LABEL for c in labels}
    kept = [
        c
        for c in labels
        if (is_short[c] and labels[c].nunique() <= len(labels) / 2) or c == manifest["label"]
    ]
    if kept:
        tables["labels"] = labels[kept]
    for name in ("label_overlap", "class_overlap"):
        tables[name] = tables[name][tables[name]["label"].isin(kept)]
    per_class = tables["class_overlap"]
    tables["class_overlap"] = per_class[per_class["k"].isin([1, manifest["options"]["k"]])]


def _thin_words(tables: dict[str, pd.DataFrame]) -> None:
    for name in ("state_words", "bigrams"):
        tables[name] = tables[name][tables[name]["count"] >= _LEAST_COUNT]
    tokens = tables["token_map"]
    is_common = tokens["piece"].isin(set(tables["state_words"]["piece"]))
    # Sorted by place, since the corpus order of a small sample would spell out its sentences.
    shown = tokens.assign(piece=tokens["piece"].where(is_common, "(rare word)"))
    tables["token_map"] = shown.sort_values(["x", "y"])


def _without_paths(manifest: dict[str, Any]) -> dict[str, Any]:
    """File names stay, so the command can be run again beside the files; their folders go."""

    def bare(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(bare, value))
        return PurePath(value).name if isinstance(value, str) and value != hub_id else value

    model = manifest.get("model")
    hub_id = model["source"] if model and model["origin"] == "hub" else None
    plain = dict(manifest)
    if "command" in manifest:
        plain["command"] = shlex.join(bare(shlex.split(manifest["command"])))
        options = manifest["options"]
        plain["options"] = options | {n: bare(options[n]) for n in _PATH_OPTIONS if n in options}
    if model:
        plain["model"] = model | {"name": bare(model["name"]), "source": bare(model["source"])}
    return plain
