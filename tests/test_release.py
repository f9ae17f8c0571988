"""The public face of release 0.1.0 (bc7e3b1), which every later version keeps.

`release/face.json` is what the functions below gave on that commit, for what its docs name.
"""

import hashlib
import inspect
import json
import re
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Literal, get_args, get_origin

import numpy as np
import pytest
import typer
from streamlit import config

import layerscope as ls
from layerscope import options
from layerscope.cli.command import app
from layerscope.jobs.queue import Queue
from tests.support import corpus
from tests.support.pages import at
from tests.support.shipped import IDS

HERE = Path(__file__).parent
FACE = json.loads((HERE / "release" / "face.json").read_text())
MANIFEST = "format kind title command options model data items_hash versions device timings notes"
READING = "ranked concordance uses most_uses constructions logo places best"
KEYWORDS = {
    "profile": "ProfileOptions",
    "import_arrays": "GeometryOptions",
    "induce_states": "StatesOptions",
    "ground": "GroundOptions",
    "search": "SearchOptions",
}


def flags():
    """command -> its arguments in order, and each flag's kind and choices."""
    found = {}
    for name, command in typer.main.get_command(app).commands.items():
        found[name] = {"arguments": [], "required": [], "flags": {}}
        for each in command.params:
            if each.required:
                found[name]["required"].append(each.name)
            if each.param_type_name == "argument":
                found[name]["arguments"].append(each.name)
                continue
            kind = each.type_descriptor.annotation
            choices = sorted(get_args(kind)) if get_origin(kind) is Literal else []
            for flag in each.opts:
                found[name]["flags"][flag] = {"switch": each.is_flag, "choices": choices}
    return found


def key_paths(value, path=""):
    if isinstance(value, dict):
        below = (key_paths(each, f"{path}.{key}") for key, each in value.items())
    else:
        below = (key_paths(each, f"{path}[]") for each in value) if type(value) is list else ()
    return {path}.union(*below)


def json_keys(cli, model, files, scratch):
    """command -> the paths of the keys that it prints with --json."""
    np.save(scratch / "x.npy", np.random.default_rng(0).normal(size=(2, 40, 4)))
    tagged, small = files / "toy.conllu", ["--epochs", 1, "--states", 8, "--limit", 40]
    printed = {}

    def run(name, *words):
        printed[name] = cli(name.split()[0], *words, "--json").json
        return printed[name].get("run")

    profile = run("profile", model, files / "toy.csv")
    states = run("states", model, tagged, *small)
    run("import", scratch / "x.npy")
    run("conditions", model, tagged, *small)
    run("ground", states, tagged)
    run("search", profile, files / "toy.csv")
    run("check", files / "toy.csv")
    run("runs")
    run("show profile", profile)
    run("show states", states)
    run("show state", states, "--state", ls.load(states).states()["state"].iloc[0])
    run("export", profile, scratch / "run.zip")
    run("rm", profile)
    run("cache")
    run("models")
    return {name: sorted(key_paths(value)) for name, value in printed.items()}


def parameters(function):
    return [
        [each.name, each.kind.name, repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def keywords(call):
    return [each.name for each in fields(getattr(options, KEYWORDS[call]))]


def import_stored(cli, name):
    return ls.load(cli("import", HERE / "store" / "format-1" / f"{name}.zip", "--json").json["run"])


def opened(page, query):
    """The query that the page's URL holds once it has been drawn from this one."""
    config.set_option("server.address", "127.0.0.1")
    browser = at(page)
    browser.query_params.update(query)
    browser.run()
    assert not browser.exception, browser.exception[0]
    return {name: "".join(value) for name, value in browser.query_params.items()}


@cache
def todays_names():
    """The links name runs of the gallery of then, and a state of it that follows itself."""
    last = ls.load("BERT on 20 Newsgroups, last layer")
    loops = last.scope(validation=True).transitions().query("source == target")
    return {
        "9566f394ccaf": IDS["ESM-2 35M on SCOPe"],
        "fcd997a76419": IDS["ESM-2 8M on SCOPe"],
        "ce5a6e9f777c": IDS["BERT on 20 Newsgroups, layer 0"],
        "e9f5ec427547": last.id,
        "393": str(loops["source"].iloc[0]),
    }


def in_todays_gallery(query):
    now = todays_names()
    return {name: re.sub(r"\w+", lambda m: now.get(m[0], m[0]), own) for name, own in query.items()}


def stored_hashes():
    files = sorted((HERE / "store" / "format-1").iterdir())
    return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def begins_with(found, released):
    """Later parameters are optional, and the released ones keep their places and defaults."""
    added = [each for each in found if each not in released]
    optional = all("empty" not in default or "VAR" in kind for _, kind, default in added)
    by_place = [each for each in released if "POSITIONAL" in each[1]]
    return optional and found[: len(by_place)] == by_place and all(p in found for p in released)


@pytest.mark.parametrize("command", FACE["commands"])
def test_a_command_keeps_its_arguments_and_flags(command):
    released, found = FACE["commands"][command], flags()[command]
    assert len(found["arguments"]) >= len(released["arguments"])
    assert len(found["required"]) <= len(released["required"])
    for flag, was in released["flags"].items():
        now = found["flags"][flag]
        assert now["switch"] == was["switch"]
        assert not now["choices"] or (was["choices"] and set(was["choices"]) <= set(now["choices"]))


def test_commands_keep_their_json_keys(cli, gallery, tiny, files, tmp_path):
    found = json_keys(cli, tiny("bert"), files, tmp_path)
    lost = {name: set(keys) - set(found[name]) for name, keys in FACE["json"].items()}
    assert not any(lost.values()), lost


@pytest.mark.parametrize("call", FACE["calls"])
def test_a_python_call_keeps_its_parameters(call):
    assert begins_with(parameters(getattr(ls, call)), FACE["calls"][call])
    assert call not in KEYWORDS or set(FACE["keywords"][call]) <= set(keywords(call))


def test_bad_input_is_still_an_input_error():
    with pytest.raises(ls.InputError, match="Unknown option"):
        ls.profile("minilm", corpus.sentences(30), no_such_option=1)


def test_runs_keep_what_the_docs_name(cli):
    profile, states = (import_stored(cli, name) for name in ("profile", "states"))
    source, target = states.transitions().iloc[0][["source", "target"]]
    for run in (profile, states):
        assert run.id and run.name and run.summary() and run.chart() and isinstance(run.notes, list)
        assert set(MANIFEST.split()) <= set(run.manifest)
    assert {"layer", "id", "overlap_next"} <= set(profile.curves) & set(profile.curves_at(k=5))
    assert profile.phases.peak == profile.summary()["phases"]["peak"]
    assert profile.suggestion().layer == profile.summary()["suggested"]["layer"]
    assert len(profile.items()) == len(profile.neighbours(layer=1)) == len(profile.table("items"))
    assert {"name", "kind", "score", "mark"} <= set(states.states())
    assert {"npmi", "pairs"} <= set(states.transitions())
    assert len(states.words(state=source)) and len(states.bigrams(source=source, target=target))
    states.mark(state=0, category="LEX", name="mine")
    assert states.marks()[0] == {"category": "LEX", "name": "mine"}
    grounding = states.groundings()[0]
    assert grounding.summary() and len(grounding.table(rule="word", threshold=0.5, min_count=1))
    assert all(callable(getattr(states, name)) for name in READING.split())


@pytest.mark.parametrize("link", FACE["links"], ids=lambda link: link["page"])
def test_a_link_opens_the_view_that_it_names(cli, gallery, link, monkeypatch):
    monkeypatch.setattr(Queue, "start_worker", lambda _: None)  # a page may ask for its maps
    for name in ("profile", "states"):
        import_stored(cli, name)
    query = in_todays_gallery(link["query"])
    now = opened(link["page"], query)
    assert {name: now.get(name) for name in query} == query


def test_the_format_1_fixtures_are_untouched():
    assert stored_hashes() == FACE["format-1"]
