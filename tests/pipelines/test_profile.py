import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.api.additions import cross_cka
from layerscope.pipelines.machine import estimate
from layerscope.results.profile import matrices, stored
from tests.geometry.test_neighbours import brute_force
from tests.support import corpus, processes


def imported(result):
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_other_k_or_labels_load_no_model_and_a_repeat_loads_no_torch(
    runs, tiny, files, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    edited = pd.read_csv(files / "toy.csv").assign(length=lambda t: t["text"].str.len() // 9)
    edited.to_json(tmp_path / "edited.jsonl", orient="records", lines=True)
    changed = processes.run(
        "profile", tiny("bert"), tmp_path / "edited.jsonl", "-k", 7, "--label", "length", "--json"
    )
    assert json.loads(changed.stdout)["k"] == 7
    assert "torch" in imported(changed) and "transformers" not in imported(changed)
    states = ["states", tiny("bert"), files / "toy.conllu", "--epochs", 2, "--states", 24]
    states += ["--layer", "last"]
    for words in (
        ["profile", tiny("bert"), files / "toy.csv"],
        states,
        ["--help"],
        ["check", files / "toy.csv"],
    ):
        result = processes.run(*words)
        assert result.returncode == 0 and "torch" not in imported(result)


def test_cached_equals_recomputed_and_a_truncated_shard_is_mended(runs, tiny, files, tmp_path):
    shard = stored.vectors(runs["bert"]).arrays.folder / "vectors-0.safetensors"
    shard.write_bytes(shard.read_bytes()[:-100])
    mended = ls.profile(tiny("bert"), files / "toy.csv", k=3)
    fresh = ls.profile(tiny("bert"), files / "toy.csv", k=3, workspace=tmp_path / "fresh")
    assert mended.id == fresh.id and mended.curves.equals(fresh.curves)
    assert runs["bert"].curves_at(5).equals(fresh.curves_at(5))


def test_both_back_ends_give_one_result(runs, tiny, files, tmp_path):
    by_faiss = ls.profile(
        tiny("bert"), files / "toy.csv", neighbors="faiss", workspace=tmp_path / "f"
    )
    assert by_faiss.curves.equals(runs["bert"].curves)


def test_matrices_within_and_between_models(runs):
    bert, gpt2 = runs["bert"], runs["gpt2"]
    within = matrices.overlap(bert, bert, 20).set_index(["layer", "other"])["overlap"]
    assert within[3, 1] == pytest.approx(ls.overlap(bert.embeddings(1), bert.embeddings(3), 20))
    between = matrices.overlap(bert, gpt2, 5).set_index(["layer", "other"])["overlap"]
    assert between[1, 2] == pytest.approx(ls.overlap(bert.embeddings(1), gpt2.embeddings(2), 5))
    cross_cka(bert, gpt2)
    pair = ls.import_arrays([bert.embeddings(1), gpt2.embeddings(2)]).table("cka")
    across = matrices.cka(bert, gpt2).set_index(["layer", "other"])["cka"]
    assert across[1, 2] == pytest.approx(pair.set_index(["layer", "other"])["cka"][0, 1])
    with pytest.raises(ls.InputError, match="different items"):
        matrices.overlap(bert, runs["images"], 5)


def test_export_and_search_agree_with_brute_force(runs, cli, tmp_path):
    run = runs["gpt2"]
    cli("export", run.id, tmp_path / "layer.npz", "--layer", 2)
    saved = np.load(tmp_path / "layer.npz")
    (tmp_path / "queries.txt").write_text(corpus.sentences(240)[17] + "\nthe wren hides .\n")
    found = cli("search", run.id, tmp_path / "queries.txt", "--layer", 2, "-k", 4, "--json").json
    expected = saved["ids"][[17, *brute_force(saved["vectors"], 3)[0][17]]]
    assert [hit["id"] for hit in found["hits"][:4]] == expected.tolist()
    assert (found["layer"], len(found["hits"])) == (2, 8)


def test_search_by_image_and_by_sequence(runs, tiny, files):
    assert ls.search(runs["images"], files / "images/red/03.png", k=1)["id"].tolist() == [
        "red/03.png"
    ]
    run = ls.profile(tiny("esm2"), files / "toy.fa")
    assert ls.search(run, [corpus.proteins(60)[5].lower()], k=1)["id"].tolist() == ["d5"]


def test_what_cannot_fit_is_refused_before_the_work(tiny, tmp_path):
    config = json.loads(Path(tiny("bert"), "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"hidden_size": 400_000}))
    with pytest.raises(ls.InputError, match=r"\d GB.* memory"):
        ls.profile(tmp_path, corpus.sentences(30))
    with pytest.raises(ls.InputError, match=r"\d GB.* disk"):
        estimate.require(1e18, 0, tmp_path / "not yet there")
