"""Rebuilds cache/gallery from its recipe, or only the entries named on the command line.

The work is cached in the workspace, so it resumes.
"""

import json
import math
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd

import layerscope as ls
from benchmarks.gallery.findings import of_the_gallery
from benchmarks.timing import data
from layerscope.api.additions import cross_cka, layer_map
from layerscope.data import posts
from layerscope.results.findings import FINDINGS
from layerscope.results.library import FRONT
from layerscope.results.profile import islands
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run, Stored
from layerscope.results.states import names, sentences
from layerscope.results.states.run import StatesRun
from layerscope.store import quotes
from layerscope.store.folder import Folder, remove, write_folder
from layerscope.store.manifest import RunManifest, SeriesManifest
from layerscope.store.slim import slim_copy
from layerscope.store.thinning import named_columns
from layerscope.store.workspace import Workspace, gallery_folder

_BACK = "# Off Home's front"  # begins the second part of the recipe
_COMPARED = "DistilBERT before and after fine-tuning"  # it shows the views that need vectors
_FEW, _MANY = 1000, 10_000  # sampled tokens: of a map that has every token anyway; of any other
_LONGEST_LABEL = 40
_PLACES = 4096  # across the map; rounded places take half the room


class Line(NamedTuple):
    words: list[str]
    name: str | None  # of the entry that it makes; None if it adds to the entry before
    on_front: bool


def lines(recipe: str) -> list[Line]:
    front, _, back = recipe.partition(_BACK)
    found = []
    for part, on_front in ((front, True), ("#" + back, False)):
        for words in filter(None, (shlex.split(text, comments=True) for text in part.splitlines())):
            name = words[words.index("--name") + 1] if "--name" in words else None
            found.append(Line(words, name, on_front))
    return found


def _bare_posts() -> Path:
    """20 Newsgroups as the built-in data set gives it, but with no download."""
    table = pd.read_json(data("data/20newsgroups/20news-bydate.jsonl.gz"), lines=True, dtype=False)
    path = Workspace.locate().downloads / "20news-bydate.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    table["text"] = table["text"].str.strip().map(posts.body)
    table.to_json(path, orient="records", lines=True)
    return path


def compute(line: Line) -> Stored:
    places = {"DATA": os.environ.get("LAYERSCOPE_TEST_DATA", "$LAYERSCOPE_TEST_DATA")}
    places["SPACY"] = os.environ.get("SPACY", "en_core_web_sm")
    if "$POSTS" in line.words:
        places["POSTS"] = str(_bare_posts())
    words = [Template(word).substitute(places) for word in line.words]
    command = [sys.executable, "-m", "layerscope", *words, "--json"]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return ls.load(result.get("series") or result["run"])


def ship(entry: Stored, gallery: Path) -> None:
    """With all that a page would otherwise ask a job for."""
    if entry.name == _COMPARED:
        base, tuned = (run.id for run in entry.runs)
        cross_cka(base, tuned)
        layer_map(tuned, "all")
    for each in dict.fromkeys([*entry.runs, entry]):
        if isinstance(each, ProfileRun):
            islands.make(each)
        remove(gallery / each.id)
        copy = slim_copy(each.folder, gallery, title=each.name)
        if isinstance(each, Run):
            _rewrite(copy, _additions(each, copy))
            for side in copy.sides("islands"):
                _narrow(side)
        else:  # its runs get no cards of their own, even those that were computed before it
            for member in copy.record_of(SeriesManifest).members:
                member.own = True
            _rewrite(copy, {})


def _narrow(side: Folder) -> None:
    """Maps and groups in half the room."""
    narrow = {"places": np.float16, "group": np.int16}
    (name,) = side.names(".safetensors")
    arrays = {key: own.astype(narrow.get(key, own.dtype)) for key, own in side.arrays(name).items()}
    write_folder(side.path, side.record, {}, {name: arrays})


def _rewrite(copy: Folder, added: dict[str, pd.DataFrame]) -> None:
    tables = {name: copy.table(name) for name in copy.names() if name not in added}
    arrays = {name: copy.arrays(name) for name in copy.names(".safetensors")}
    write_folder(copy.path, copy.record, tables | added, arrays, _dense)


def _dense(table: pd.DataFrame) -> bytes:
    """A tenth smaller than a run's own files, and slower to write."""
    whole = [name for name in table if table[name].dtype.kind in "iu"]
    ways = {"column_encoding": dict.fromkeys(whole, "BYTE_STREAM_SPLIT"), "compression_level": 19}
    rest = table.columns.drop(whole).tolist()
    return bytes(table.to_parquet(index=False, compression="zstd", use_dictionary=rest, **ways))


def _additions(run: Run, copy: Folder) -> dict[str, pd.DataFrame]:
    """What may ship beside a slim copy: labels, logos and places, or its text's place in `sotu`."""
    record, added = copy.record, dict[str, pd.DataFrame]()
    assert isinstance(record, RunManifest)
    if run.kind == "profile":
        added = _labels(run)
    else:  # three digits of the expected counts take half the room
        steps = copy.table("transitions")
        rounded = steps.filter(like="expected").astype(np.float16).astype(float)
        added["transitions"] = steps.assign(**rounded)
        added["nearest"] = run.table("nearest").round(3)
    if record.data.name == "sotu" and not record.given.get("shuffle"):
        places, record.quoted = quotes.packed(run.table, run.folder.names())
        added |= places
        if isinstance(run, StatesRun):
            added["token_places"] = _rounded(run.table("token_places"))
            added["names"] = names.reading(run).described.reset_index()  # they are slow to make
            if run.folder.has("predictions"):  # the text is public, so they need no thinning
                added["predictions"] = run.table("predictions").round({"probability": 5, "lift": 1})
    elif isinstance(run, StatesRun) and run.record.data.kind == "protein":
        logos = (
            scope.logo(state).assign(state=state, validation=scope.validation)
            for scope in (run, run.scope(validation=True))
            for state in scope.states()["state"]
        )
        added["logos"] = pd.concat(logos).round(3)
        added["places"] = sentences.along_chains(run).drop(columns="residue")
    if isinstance(run, StatesRun):
        sample = copy.table("token_map")
        sample = sample.iloc[:: max(1, len(sample) // (_FEW if record.quoted else _MANY))]
        added["token_map"] = sample.assign(**_rounded(sample[["x", "y"]]))
    return added


def _labels(run: Run) -> dict[str, pd.DataFrame]:
    """The gallery's data is public, so it keeps its ids and every column that holds classes."""
    added = {"items": run.table("items")}
    if run.folder.has("labels"):
        labels, per_class = run.table("labels"), run.table("class_overlap")
        is_short = labels.apply(lambda values: values.str.len().max()) <= _LONGEST_LABEL
        is_class = is_short & (labels.nunique() <= len(labels) / 2)
        kept = labels.columns[is_class | labels.columns.isin(named_columns(run.folder))]
        per_class = per_class[per_class["k"].isin([1, run.record.given["k"]])]
        overlaps = {"label_overlap": run.table("label_overlap"), "class_overlap": per_class}
        added |= {name: table[table["label"].isin(kept)] for name, table in overlaps.items()}
        added |= {"labels": labels[kept]} if len(kept) else {}
    return added


def _rounded(places: pd.DataFrame) -> pd.DataFrame:
    step = 2.0 ** round(math.log2(np.ptp(places) / _PLACES))
    return (places / step).round() * step


def tidy(recipe: Sequence[Line], gallery: Path) -> None:
    """Lists the front, and removes what no entry holds. Of two with one title, the newer counts."""
    records = {
        path.parent.name: Folder(path.parent).record for path in gallery.glob("*/manifest.json")
    }
    titled = {id: r for id, r in records.items() if isinstance(r, RunManifest | SeriesManifest)}
    ids = {r.title: id for id, r in sorted(titled.items(), key=lambda pair: pair[1].created)}
    entries = {ids[line.name]: line.on_front for line in recipe if line.name in ids}
    (gallery / FRONT).write_text("".join(f"{id}\n" for id, shown in entries.items() if shown))
    series = [r for id, r in records.items() if id in entries and isinstance(r, SeriesManifest)]
    for id in records.keys() - entries - {each.run for one in series for each in one.members}:
        shutil.rmtree(gallery / id)


def main(titles: Sequence[str]) -> None:
    gallery = gallery_folder()
    recipe = lines((gallery / "recipe.txt").read_text())
    if unknown := set(titles) - {line.name for line in recipe}:
        sys.exit(f"The recipe has no entry named {', '.join(map(repr, unknown))}.")
    wanted = False
    for line in recipe:
        wanted = not titles or line.name in titles or (wanted and line.name is None)
        if wanted:
            print(shlex.join(line.words), flush=True)
            ship(compute(line), gallery)
    tidy(recipe, gallery)
    with TemporaryDirectory() as newcomer:  # whose workspace shows the copies that ship
        found = msgspec.json.encode(of_the_gallery(newcomer))
    (gallery / FINDINGS).write_bytes(msgspec.json.format(found, indent=1) + b"\n")
