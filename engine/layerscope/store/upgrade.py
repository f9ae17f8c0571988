"""Reads what older versions stored as today's code expects it. No other module knows of them.

A step tells an older result by what it holds, and leaves a newer one as it is. To add one, list
it at the end of this file. Files on disk never change.
"""

import io
import json
import re
import shlex
import subprocess
import zipfile
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import cache
from itertools import starmap
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from layerscope.analysis.curves import trust
from layerscope.analysis.states import grounding, roles, words_alone
from layerscope.analysis.states.quality import word_lists
from layerscope.errors import InputError
from layerscope.options import ProfileOptions, StatesOptions, unflagged
from layerscope.store.files import write_bytes
from layerscope.store.manifest import (
    Figures,
    GroundingManifest,
    ProfileManifest,
    Scores,
    StatesManifest,
)
from layerscope.store.tables import TABLES

if TYPE_CHECKING:
    from layerscope.store.folder import Folder
    from layerscope.store.workspace import Workspace

Raw = dict[str, Any]

_FIGURES = ("one_word", "catch_all", "cosine", "loss_recovered", "steering")
_QUALITY = {
    "states": _FIGURES,
    "kmeans": _FIGURES,
    "word": ["loss_recovered"],
    "random": ["steering"],
}
_FIRST_RECIPE = "epochs kappa gamma prior_weight beta candidates samples vocabulary spherical"
_ONE_PLACE = 1e-4  # on a map of unit spread
_SWITCHES = (  # the flags of format 1 that took no value
    "keep_headers", "trust_remote_code", "untrained", "chat", "probe", "dedupe", "restore",
    "shuffle",
)  # fmt: skip
_RELEASE = "8bcaeaf7739eb49f8d1ea1aa0717cb624aefa35a"  # the commit of version 0.1.0
# Its gallery: for each series or lone run, the ids and the hashes that marks are kept under.
_ITS_GALLERY = Path(__file__).with_name("gallery-0.1.0.json")


def manifest(stored: Raw) -> Raw:
    """Before it is validated."""
    raw = deepcopy(stored)
    for step in _MANIFEST_STEPS:
        step(raw)
    return raw


def table(folder: "Folder", name: str, stored: pd.DataFrame) -> pd.DataFrame:
    """Each time that it is read."""
    for step in _TABLE_STEPS.get(name, ()):
        stored = step(folder, stored)
    return stored


def check_manifest(raw: Raw) -> None:
    """A result without checksums has to hold what every version wrote. These three raise."""
    needed = {name for name, each in TABLES.items() if each.needed_by == raw["kind"]}
    if not needed <= {file.partition(".")[0] for file in raw["files"]}:
        raise ValueError("a table is not listed")
    msgspec.convert({name: raw[name] for name in ("tap", "pool") if raw.get(name)}, ProfileOptions)
    if "recipe" in raw and not raw["recipe"].keys() >= set(_FIRST_RECIPE.split()):
        raise ValueError("a setting is missing")
    if scores := raw.get("scores"):
        for figures in (scores["grounding"], *scores["baselines"].values()):
            if not all("accuracy" in figures[tagset] for tagset in scores["grounding"]):
                raise ValueError("a score is missing")


def check_table(parquet: pq.ParquetFile, table: pa.Table) -> None:
    """Parquet's own checksums cover the values. The rest is stated twice, and has to agree."""
    table.validate(full=True)
    described = [each["name"] for each in table.schema.pandas_metadata["columns"]]
    if described != table.column_names or table.num_rows != parquet.metadata.num_rows:
        raise ValueError("its columns differ from their description")


def check_arrays(name: str, arrays: dict[str, np.ndarray]) -> None:
    if TABLES[name].strangers(arrays) or not all(np.isfinite(a).all() for a in arrays.values()):
        raise ValueError("it holds other arrays")
    rows = arrays.get("neighbours")  # [layers, items, k]
    if rows is not None and (
        rows.dtype.kind != "i" or ((rows < -1) | (rows >= rows.shape[1])).any()
    ):
        raise ValueError("a neighbour is no item")


def earlier_maps(folder: "Folder") -> dict[str, str]:
    """A UMAP was once drawn from a layer's vectors. Its key and its name, if one is stored."""
    is_stored = any(path.name.startswith("umap-") for path in folder.side_paths())
    return {"umap": "Earlier UMAP"} if is_stored else {}


def originals(views: dict[str, np.ndarray]) -> np.ndarray:
    """[items]: the first of each item's copies. An older run did not store them, but copies are
    neighbours that lie in one place on its maps of most layers. Near-copies go unseen."""
    if "originals" in views:
        return views["originals"]
    from scipy.sparse import coo_array, csgraph

    size, near = views["maps"].shape[1], views["neighbours"][-1, :, :3]
    maps = views["maps"][views["maps"].any((1, 2))].astype(np.float32)  # of the layers that spread
    together = sum((abs(xy[near] - xy[:, None]).max(2) < _ONE_PLACE for xy in maps), 0 * near)
    rows, ranks = np.nonzero((2 * together > len(maps)) & (near >= 0))
    pairs = coo_array((np.ones(len(rows)), (rows, near[rows, ranks])), (size, size))
    group = csgraph.connected_components(pairs, directed=False)[1]
    return np.unique(group, return_index=True)[1][group]


@cache
def adopt_earlier_gallery(workspace: "Workspace", gallery: Path, checkout: Path) -> list[str]:
    """Runs of the earlier gallery that the user named, marked or put in a series become their own.

    They come from the checkout's history, once, so that they can be deleted. Returns what to tell
    the user if that fails.
    """
    runs, done = workspace.root / "runs", workspace.user.folder / "gallery-0.1.0-adopted"
    if done.exists() or not (lost := _lost_with_the_gallery(workspace, gallery)):
        return []
    command = ["git", "archive", "--format=zip", f"{_RELEASE}:cache/gallery", *lost]
    try:
        found = subprocess.run(command, cwd=checkout, capture_output=True, check=True).stdout
        runs.mkdir(exist_ok=True)
        with workspace.computing(done.name), TemporaryDirectory(".partial", ".", runs) as scratch:
            zipfile.ZipFile(io.BytesIO(found)).extractall(scratch)
            for key in lost:
                if not (runs / key).exists():
                    Path(scratch, key).rename(runs / key)
            write_bytes(done, b"")
    except (OSError, InputError, subprocess.CalledProcessError):
        return [
            "You have names, marks or series on runs of an earlier gallery. To open them, copy "
            f"these folders from cache/gallery of version 0.1.0 (commit {_RELEASE[:7]}) to {runs}, "
            f"and start again: {' '.join(key for key in lost if not (runs / key).exists())}"
        ]
    return []


def _lost_with_the_gallery(workspace: "Workspace", gallery: Path) -> list[str]:
    """A series comes with all its runs, since marks are carried from layer to layer."""
    user = workspace.user
    wanted = {*user.names(), *user.aliases().values()}
    for path in workspace.root.glob("runs/*/manifest.json"):
        with suppress(OSError):  # it is being removed
            wanted |= set(re.findall(r'"run": "(\w+)"', path.read_text(errors="replace")))

    def is_lost(key: str, states: str | None) -> bool:
        is_used = key in wanted or bool(states and user.marks(states))
        return is_used and not (workspace.run_path(key).exists() or (gallery / key).exists())

    entries = json.loads(_ITS_GALLERY.read_bytes())
    return [key for entry in entries if any(starmap(is_lost, entry.items())) for key in entry]


def _read_the_command(raw: Raw) -> None:
    """A run held its arguments, and a series all that it was asked, only as a command line."""
    if "arguments" in raw or "command" not in raw:
        return
    words = shlex.split(raw["command"])[1:]
    count = 3 if words[:1] != ["import"] else 4 if words[2:3] == ["--items"] else 2
    raw["arguments"] = words[:count]
    raw["superseded"] = True  # every pipeline has had another version since
    if raw["kind"] == "series":
        _describe_the_series(raw, words[count:])


def _describe_the_series(raw: Raw, flags: list[str]) -> None:
    verb, words, each = raw["arguments"][0], iter(flags), []
    takes = ProfileOptions if verb == "profile" else StatesOptions
    defaults: Raw = {"profile": {"dedupe": False, "pool": "mean"}, "states": {"layer": "last"}}
    given: Raw = {"chat": False} | defaults.get(verb, {})  # as they were then
    for name in map(unflagged, words):
        if name == "each":
            each.append(next(words, ""))
        elif name in _SWITCHES:
            given[name] = True
        elif getattr(takes, name, None) == ():
            given.setdefault(name, []).append(next(words, ""))
        else:
            given[name] = takes.typed(name, next(words, ""))
    if "validation" in given:
        given["validation"] = _sources(given["validation"])

    varied = {name for member in raw["members"] for name in member["varied"]}
    of = "conditions" if verb == "conditions" else "plain"
    if verb == "states":
        of = {("layer",): "depth", ("seed",): "seeds"}.get(tuple(varied), of)
    notes = [note for note in raw["notes"] if not note.startswith("This series is unfinished.")]
    raw["unfinished"] = notes != raw["notes"]
    raw |= {"options": given, "each": takes.varied(each), "of": of, "notes": notes}
    if "validation" in varied:
        for own in (member["varied"] for member in raw["members"]):
            own["validation"] = _sources(own["validation"])
        raw["each"]["validation"] = [member["varied"]["validation"] for member in raw["members"]]


def _list_the_first_measures(raw: Raw) -> None:
    if raw.get("kind") == "profile" and not raw.get("measures"):
        first = ("id", "id_error", "id_full", "duplicates", "near_copies")
        raw["measures"] = dict.fromkeys(first, 1)


def _mark_the_unknown_parts_of_an_id(folder: "Folder", layers: pd.DataFrame) -> pd.DataFrame:
    """One scale has no drift, which was stored as 0, and near-copies were not looked for."""
    if folder.record.kind != "profile" or "id_deduped" in layers:
        return layers
    scales = folder.table("scales").query("estimator == 'twonn'")["layer"]
    has_drift = layers["layer"].isin(scales[scales.duplicated()])
    return layers.assign(id_error=layers["id_error"].where(has_drift), id_deduped=float("nan"))


def drift_as_band(curves: pd.DataFrame) -> pd.DataFrame:
    """For drawing: an ID that was stored without an interval has its drift round it instead."""
    drift = curves["id_error"].where(curves["id_low"].isna())
    return curves.assign(
        id_low=curves["id_low"].fillna(curves["id"] - drift),
        id_high=curves["id_high"].fillna(curves["id"] + drift),
        id_band=drift.notna().map({True: "the drift between scales"}),
    )


def _count_the_cut_from_the_notes(raw: Raw) -> None:
    """Only notes told of it. In a profile of words they do not say of how many sentences."""
    given, notes = raw.get("options", {}), "\n".join(raw.get("notes", []))
    if raw.get("kind") not in ("profile", "states") or given.get("unit") == "word" or "cut" in raw:
        return
    data = raw["data"]
    if found := re.search(r"^Cut ([\d,]+) items? to the limit of (\d+) tokens", notes, re.M):
        cut = int(found[1].replace(",", ""))
        raw["cut"] = {"items": cut, "of": data["items"], "limit": int(found[2])}
    found = re.search(r"^Cut ([\d,]+) sentences? after", notes, re.M)
    if found and not given.get("validation"):
        data["shortened"] = int(found[1].replace(",", "")) / data["items"]


def near_copy_notes(record: ProfileManifest, table: Callable[[str], pd.DataFrame]) -> list[str]:
    """Those that a profile lacks if it is older than the test for near-copies."""
    if "id_deduped" in record.measures:
        return []
    layers, scales = table("layers"), table("scales")
    if layers["id_deduped"].notna().any():  # it has gained the measure since
        return trust.near_copy_notes(layers, scales)
    return trust.near_copy_notes(layers, scales, "Repeat it with --dedupe for the ID without them.")


def scores(folder: "Folder", record: StatesManifest | GroundingManifest) -> Scores:
    """With the accuracy on tagged words, which is slow to make up and so is no step."""
    if all("accuracy_tagged" in own for own in record.scores.grounding.values()):
        return record.scores
    if folder.has("words"):
        found = grounding.ground(folder.table("words"), record.options.seed)[1]
        return msgspec.convert(found, Scores)
    padded = deepcopy(record.scores)
    for figures in (padded.grounding, padded.baselines.kmeans, padded.baselines.word):
        for own in figures.values():
            own["accuracy_tagged"] = None
    return padded


def quality(folder: "Folder", record: StatesManifest) -> Figures:
    """Every figure of today. Those that a run is too old for are None."""
    found = record.quality or {}
    if not found and not folder.is_slim:  # from before the scorecard; a slim copy lacks rare words
        words = folder.table("state_words")
        trained = words.assign(count=words["count"] - words["validation_count"])
        found = {"states": {**word_lists(trained)}}
    return found | {of: dict.fromkeys(own) | found.get(of, {}) for of, own in _QUALITY.items()}


def grammar(
    folder: "Folder", record: StatesManifest, table: Callable[[str], pd.DataFrame]
) -> dict[str, float | None]:
    """An older run gains these from its pieces. Without those, the words' part is unknown."""
    if record.grammar:
        return record.grammar
    if folder.has("pieces"):
        return words_alone.information(table("pieces"), record.options.seed)
    bits = roles.bits(roles.matrix(table("transitions"), record.states))
    return {"bits": bits, "bits_words_alone": None}


def _expect_from_the_pieces(folder: "Folder", transitions: pd.DataFrame) -> pd.DataFrame:
    if "expected" in transitions:
        return transitions
    if folder.has("pieces"):
        return words_alone.with_expected(transitions, folder.table("pieces"))
    return transitions.assign(expected=np.nan, validation_expected=np.nan)


def has_clouds(token_map: pd.DataFrame) -> bool:
    """Whether tokens lie about their states. Once, a few were mapped together with the states."""
    return "validation" in token_map


def held_out(token_map: pd.DataFrame, states: pd.Series) -> pd.Series:
    """For such a map: the tokens of the `states` that validation sentences take stand in."""
    return token_map["validation"] if has_clouds(token_map) else token_map["state"].isin(states)


def _count_the_layers(raw: Raw) -> None:
    """A states run once stored no `depth`, but that of the last layer shows it."""
    if raw["kind"] == "states" and raw["options"].get("layer") == "last":
        raw["depth"] = raw.get("depth") or raw["layer"]


def _drop_the_anchor(raw: Raw) -> None:
    """A recipe once had this weight, which was always 0."""
    raw.get("recipe", {}).pop("anchor", None)


def _one_map(_: "Folder", stored: pd.DataFrame) -> pd.DataFrame:
    """The network once had places of its own."""
    return stored.drop(columns=["network_x", "network_y"], errors="ignore")


def _sources(validation: Any) -> Any:
    """A series quoted the sentences that were passed in Python, where a run says DATA."""
    from layerscope.data.read import is_source

    if isinstance(validation, str):
        return validation
    are_files = any(isinstance(each, str) and is_source(each) for each in validation)
    if not are_files:
        return ["DATA"]
    return [each if isinstance(each, str) else "DATA" for each in validation]


def _apply_no_chat_template(raw: Raw) -> None:
    """Before there was the option, no template was applied."""
    if raw.get("model"):
        raw["options"].setdefault("chat", False)


def _name_a_loaded_model(raw: Raw) -> None:
    """One that was loaded from a folder was called by the folder's whole path."""
    model = raw.get("model")
    if model and model["origin"] == "memory" and not re.fullmatch(r"[\w-]+/[^/]+", model["name"]):
        model["name"] = PureWindowsPath(model["name"]).name or model["name"]


def _place_the_words(folder: "Folder", words: pd.DataFrame) -> pd.DataFrame:
    """A word once had no span. It starts in its first piece."""
    if "start" in words:
        return words
    texts = folder.table("sentences")["text"].str.lower().tolist()
    least = folder.table("pieces")["start"].to_numpy()[words["first"]].tolist()
    rows = zip(words["sentence"].tolist(), words["word"].tolist(), least, strict=True)
    start = [max(at, texts[number].find(word, at)) for number, word, at in rows]
    return words.assign(start=start, end=words["word"].str.len() + start)


def _number_the_proteins(folder: "Folder", table: pd.DataFrame) -> pd.DataFrame:
    """Their ids were once not kept, so they go by their numbers in the sample."""
    if "id" in table or folder.manifest["data"]["kind"] == "text":
        return table
    return table.assign(id=table.index + 1, description="")


def _logos_of_all_proteins(_: "Folder", logos: pd.DataFrame) -> pd.DataFrame:
    return logos if "validation" in logos else logos.assign(validation=False)


_MANIFEST_STEPS: list[Callable[[Raw], None]] = [
    _list_the_first_measures,
    _count_the_cut_from_the_notes,
    _read_the_command,
    _apply_no_chat_template,
    _name_a_loaded_model,
    _count_the_layers,
    _drop_the_anchor,
]
_TABLE_STEPS: dict[str, list[Callable[["Folder", pd.DataFrame], pd.DataFrame]]] = {
    "layers": [_mark_the_unknown_parts_of_an_id],
    "state_map": [_one_map],
    "transitions": [_expect_from_the_pieces],
    "logos": [_logos_of_all_proteins],
    "sentences": [_number_the_proteins],
    "words": [_place_the_words],
}
