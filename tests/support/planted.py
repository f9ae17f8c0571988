"""States runs whose states are put in by hand, so that every reading of them has a known answer."""

import json
import random
import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import pandas as pd

import layerscope as ls
from layerscope.analysis.states import grounding, network
from layerscope.analysis.states.counts import count_tables
from layerscope.store import upgrade
from layerscope.store.files import digest
from layerscope.store.folder import write_folder
from layerscope.store.manifest import Member, SeriesManifest, StatesManifest
from layerscope.store.workspace import Workspace

ROLES = {  # role: (tag, its pieces)
    "who": ("PRON", "we they you"),
    "enjoy": ("VERB", "like"),
    "seem": ("VERB", "looks sounds feels"),
    "as": ("ADP", "like"),
    "the": ("DET", "the"),
    "thing": ("NOUN", "otter heron badger goat beetle salmon wren <b>fox</b>"),
    "left": ("VERB", "left"),
    "in": ("ADP", "in"),
    "month": ("PROPN", "june june june march march october"),
    "can": ("AUX", "can"),
    "'": ("PART", "'"),
    "t": ("PART", "t"),
    "stop": ("VERB", "stop"),
    "do": ("VERB", "walk talk sing"),
    "ing": ("VERB", "-ing"),
    ".": ("PUNCT", "."),
}
STATE = {role: number for number, role in enumerate(ROLES)}
_FRAMES = [
    "who enjoy the thing .",
    "the thing seem as the thing .",
    "who left in month .",
    "who can ' t stop do ing .",
]
_MADE = TemporaryDirectory()  # many tests plant the same run
_FUNCTION = ("PRON", "ADP", "DET", "AUX", "PART", "PUNCT")


def tokens(sentences=240):
    """A row for each piece, with its `role` and `tag`. The state is its role's."""
    draw = random.Random(0)
    rows = [
        (number, draw.choice(ROLES[role][1].split()), role, ROLES[role][0], STATE[role])
        for number in range(sentences)
        for role in _FRAMES[number % len(_FRAMES)].split()
    ]
    return pd.DataFrame(rows, columns=["sentence", "piece", "role", "tag", "state"])


def residues(chains=80):
    """Random chains, each with one C-x-x-C in a helix. The first C is state 1, the rest state 0."""
    draw, rows = random.Random(0), []
    for number in range(chains):
        chain, at = draw.choices("ADEFGHIKLMNPQRSTVWY", k=30), draw.randrange(8, 18)
        chain[at] = chain[at + 3] = "C"
        rows += [
            (number, letter, "H" if at <= n <= at + 3 else "C", int(n == at))
            for n, letter in enumerate(chain)
        ]
    return pd.DataFrame(rows, columns=["sentence", "piece", "tag", "state"])


def run(table, layer=2, seed=0, kind="text", **options):
    """Stores the table's `state`s as a run of this test's workspace."""
    key = digest([table["state"].tolist(), layer, seed])
    made = Path(_MADE.name, digest([table.to_csv(), layer, seed, kind, options])) / key[:12]
    if not made.exists():
        _write(made, table, key, layer, seed, kind, options)
    path = Workspace.locate().run_path(key[:12])
    shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(made, path, copy_function=shutil.copy)
    return ls.load(key[:12])


def _write(path, table, key, layer, seed, kind, options):
    is_text, tagset = kind == "text", "upos" if kind == "text" else "ss3"
    glued = table["piece"].str.match(r"-\w|'|t$") | (not is_text)
    glued |= table["sentence"] != table["sentence"].shift()
    bare = table["piece"].str.removeprefix("-")
    written = bare.mask(~glued, " " + bare)
    end = written.str.len().groupby(table["sentence"]).cumsum()
    pieces = table[["sentence", "piece", "state"]].assign(
        start=end - bare.str.len(),
        end=end,
        function=table["tag"].isin(_FUNCTION),
        validation=table["sentence"] % 3 == 0,
    )
    words = pieces[["sentence", "validation", "state"]].assign(
        word=bare, first=table.index, kmeans=table["state"] // 2, **{f"tag:{tagset}": table["tag"]}
    )
    words[["start", "end"]] = pieces[["start", "end"]]
    words["end"] = (
        words["end"].groupby((~table["piece"].str.startswith("-")).cumsum()).transform("max")
    )
    words, count = words[~table["piece"].str.startswith("-")], int(table["state"].max()) + 1
    tables, scores = grounding.ground(words, 0)
    tables |= count_tables(pieces, count) | {"pieces": pieces, "words": words}
    states, by_sentence = np.arange(count), pieces.groupby("sentence")
    x, y = states % 4 / 1, states // 4 / 1  # a grid, with each state's tokens close about it
    shifts = np.random.default_rng(0).uniform(-0.2, 0.2, (len(pieces), 2))
    about = pd.DataFrame(np.c_[x, y][pieces["state"]] + shifts, columns=["x", "y"])
    tables |= {
        "training": pd.DataFrame(
            {"epoch": 1, "split": ["train", "validation"], "kept": True}
        ).assign(word_loss=2.0, state_loss=1.0, entropy=0.1, active_states=count),
        "roles": network.hubs(tables["transitions"]),
        "state_map": pd.DataFrame({"state": states, "x": x, "y": y}),
        "token_map": pieces[["piece", "state", "function", "validation"]].join(about).head(300),
        "token_places": about,
        "nearest": pd.DataFrame({"state": states, "other": np.roll(states, 1), "similarity": 0.5}),
        "sentences": by_sentence[["validation"]]
        .first()
        .assign(text=written.groupby(table["sentence"]).sum()),
    }
    manifest = _released_manifest()
    manifest["options"] |= {"seed": seed, **options}
    manifest |= {
        "title": f"Planted, layer {layer}",
        "data": {"name": "planted", "kind": kind, "items": len(by_sentence)},
        "layer": layer,
        "states": count,
        "active_states": table["state"].nunique(),
        "states_hash": key[:16],
        "scores": scores,
    }
    write_folder(path, msgspec.convert(manifest, StatesManifest), tables)


def series(tables):
    """Stores a run for each layer's table, as a series."""
    members = [Member(run(table, layer).id, {"layer": layer}) for layer, table in tables.items()]
    asked = {"arguments": ["states", "model", "planted"], "given": {}, "each": {"layer": [*tables]}}
    record = SeriesManifest(title="Planted", created="2026", of="depth", members=members, **asked)
    key = digest([member.run for member in members])[:12]
    write_folder(Workspace.locate().run_path(key), record, {})
    return ls.load(key)


def layers():
    """By layer. At 0 each piece is a state. At 1 the months merge, and at 3 "like" splits."""
    table = tokens()
    by_piece = pd.Series(pd.factorize(table["piece"])[0])
    merged = by_piece.mask(table["role"] == "month", 40)
    split = merged.mask(table["role"] == "as", 41)
    states = {0: by_piece, 1: merged, 3: split, 4: 41 - split}
    return {layer: table.assign(state=own) for layer, own in states.items()}


def _released_manifest():
    with zipfile.ZipFile(Path(__file__).parents[1] / "store/format-1/states.zip") as bundle:
        name = min((n for n in bundle.namelist() if n.endswith("manifest.json")), key=len)
        return upgrade.manifest(json.loads(bundle.read(name)))
