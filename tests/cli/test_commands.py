import shlex
import sys

import numpy as np
import pytest

import layerscope as ls
from layerscope.results.library import all_runs
from tests.support import corpus
from tests.support.processes import refusal


def test_json_keys_stay(runs, cli, files):
    profile, states = (
        cli("show", runs[name].id[:8], "--json").json for name in ("unlabelled", "last")
    )
    assert {"run", "model", "items", "tap", "k", "notes", "layers"} <= set(profile)
    assert set(profile["layers"][-1]) == {
        *("layer", "depth", "id", "id_error", "id_full", "duplicates"),
        *("overlap_next", "overlap_label", "nn_accuracy", "near_copies", "id_deduped"),
        *("id_low", "id_high", "id_gride", "anisotropy", "pca_dimension", "imbalance_to_last"),
        *("probe_accuracy", "properties"),
    }
    assert profile["layers"][-1]["overlap_next"] is profile["layers"][-1]["overlap_label"] is None
    assert {"run", "model", "layer", "states", "active_states", "notes", "tokens"} <= set(states)
    for scores in (states["grounding"], states["baselines"]["kmeans"]):
        assert list(scores) == ["upos", "xpos", "deprel"]
        assert set(scores["upos"]) == {
            *("aligned", "aligned_min5", "coverage", "accuracy", "accuracy_tagged")
        }
    check = cli("check", files / "toy.csv", "--json").json
    assert (check["kind"], check["items"], check["columns"]) == (
        "text",
        240,
        {"label": 2, "opener": 4},
    )
    assert len(check["preview"]) == 5


def test_check_names_the_label_that_a_profile_takes(cli, tiny, tmp_path):
    rows = [f"{text},{'ab'[n % 2]}" for n, text in enumerate(corpus.sentences(24))]
    (file := tmp_path / "topics.csv").write_text("\n".join(["text,Topic", *rows]))
    assert cli("check", file, "--json").json["label"] == "Topic"
    assert cli("profile", tiny("bert"), file, "--json").json["label"] == "Topic"


def test_a_runs_command_gives_that_run(cli, tiny, files):
    words = [
        "profile",
        tiny("esm2"),
        files / "toy.fa",
        "--exclude-same",
        "family",
        "-k",
        3,
        "--no-dedupe",
        "--limit",
        50,
    ]
    run = ls.load(cli(*words, "--name", "mine", "--json").json["run"])
    assert cli(*shlex.split(run.manifest["command"])[1:], "--json").json["run"] == run.id
    assert "mine" in cli("runs").stdout
    assert f"{run.curves['id'][2]:.3f}" in cli("show", "mine").stdout
    cli("rm", "mine")
    assert cli("runs", "--json").json["runs"] == []


def test_plain_output(runs, cli, tmp_path):
    run = runs["last"]
    assert "k-means accuracy" in cli("show", run.id).stdout
    state = run.states()["state"][0]
    assert run.words(state)["piece"][0] in cli("show", run.id, "--state", state).stdout
    assert "prott5-xl-u50" in cli("models").stdout
    np.save(tmp_path / "x.npy", runs["bert"].embeddings(1))
    assert f"{runs['bert'].curves['id'][1]:.3f}" in cli("import", tmp_path / "x.npy").stdout


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("profile {bert} nothing.csv", "'nothing.csv'"),
        ("profile no/such/model {csv}", "no/such/model"),
        ("profile {bert} {csv} --label colour", "'label', 'opener'"),
        ("profile {bert} {empty}", "'empty'"),
        ("profile {bert} {csv} --limit 19", " 20"),
        ("profile {bert} {csv} -k 240", "-k is 240"),
        ("profile {bert} {csv} -k 0", "-k is 0"),
        ("profile {bert} {csv} --exclude-same label", "--exclude-same"),
        ("profile {bert} {csv} --device tpu", "--device auto"),
        ("profile {gpt2} {csv} --pool cls", "--pool mean"),
        ("states {bert} {csv} --layer 4", "0 to 3"),
        ("states {bert} {csv} --layer top", "0 to 3"),
        ("states {bert} {csv} --limit 5", " 10"),
        ("states {bert} {csv} --validation nothing", "'nothing'"),
        ("states {bert} {csv} --spacy no_such_pipeline", "spacy download"),
        ("show nothing", "layerscope runs"),
        ("import {csv}", "layerscope profile"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_run(cli, tiny, files, tmp_path, line, said):
    (tmp_path / "empty.txt").touch()
    names = {
        "bert": tiny("bert"),
        "gpt2": tiny("gpt2"),
        "csv": files / "toy.csv",
        "empty": tmp_path / "empty.txt",
    }
    result = cli(*line.format(**names).split())
    assert said in refusal(result)
    assert (result.stdout, all_runs()) == ("", ([], []))


@pytest.mark.parametrize(
    ("module", "flags", "extra"),
    [
        ("faiss", "--neighbors faiss", "gpu"),
        ("distributed", "--scheduler tcp://127.0.0.1:1", "dask"),
    ],
)
def test_a_missing_extra_names_its_install_command(
    cli, tiny, files, monkeypatch, module, flags, extra
):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in refusal(
        cli("profile", tiny("bert"), files / "toy.csv", *flags.split())
    )


def test_runs_show_themselves_in_a_notebook(runs):
    for name in ("bert", "unlabelled", "last", "protein"):
        assert "vega" in runs[name]._repr_mimebundle_()["text/html"]
