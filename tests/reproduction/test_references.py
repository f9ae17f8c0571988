"""Real models against curves that were computed independently, with DADApy."""

import json
import tarfile
from collections import defaultdict

import pandas as pd
import pytest

import layerscope as ls
from layerscope.analysis.curves.published import ESM2_35M
from layerscope.results.library import all_runs

REMOTE = ("--label", "superfamily", "--exclude-same", "family")


def long(*values):
    return pytest.param(*values, marks=pytest.mark.reproduce)


def first_images(shared, folder):
    with tarfile.open(shared / "data/images/imagenette-val-10x200.tar") as archive:
        classes = defaultdict(list)
        for member in sorted(archive, key=lambda each: each.name):
            if member.isfile():
                classes[member.name.rpartition("/")[0]].append(member)
        archive.extractall(
            folder, [m for each in classes.values() for m in each[:50]], filter="data"
        )
    return folder


@pytest.mark.parametrize(
    ("name", "tap"),
    [
        ("bert.sst2-dev", "norm"),
        long("esm2-8m.scope-remote", "norm"),
        long("esm2-8m.scope-remote", "output"),
        long("gpt2.ptb-1500", "norm"),  # for "output", the reference pools the huge first token
        *(
            long(name, tap)
            for name in ("dinov2-small.imagenette-500", "esm2-35m.scope-remote")
            for tap in ("norm", "output")
        ),
    ],
)
def test_reference_curves(shared, cli, tmp_path, gallery, name, tap):
    reference = json.loads((shared / f"reference/{name}.json").read_text())
    is_protein = name.startswith("esm")
    data = (
        first_images(shared, tmp_path / "images")
        if "dino" in name
        else shared / "reference" / reference["data"]
    )
    flags = ["--tap", tap, "--no-dedupe", "--json", *(REMOTE if is_protein else ())]
    found = cli("profile", reference["model"], data, *flags).json
    assert found["items"] == reference["items"]
    expected = reference["taps"].get(tap) or reference["taps"]["output"]
    for ours, theirs in zip(found["layers"], expected, strict=True):
        assert ours["id_full"] == pytest.approx(theirs["id_full"], rel=0.01)
        assert ours["id"] == pytest.approx(theirs["id"], rel=0.12)
        assert ours["overlap_next"] == pytest.approx(theirs.get("overlap_next"), abs=0.005)
        for key in ("overlap_label", "nn_accuracy"):
            column = f"{key}_excluding_family" if is_protein else key
            assert ours[key] == pytest.approx(theirs.get(column), abs=0.005)

    if name.startswith(("gpt2", "bert")):
        assert set(found["phases"].values()) == {None}
    if name.startswith("esm2-35m") and tap == "norm":
        overlaps = [layer["overlap_label"] for layer in found["layers"]]
        assert overlaps == pytest.approx(ESM2_35M["overlap_label"].tolist(), abs=0.05)
        start, end = found["phases"]["plateau"]
        assert found["phases"]["peak"] == 3 and start <= 7 and end >= 10
    if name.startswith("esm2-8m") and tap == "norm":  # this run is also in the gallery
        (shipped,) = [r for r in all_runs(tmp_path)[0] if r.name == "ESM-2 8M on SCOPe"]
        assert shipped.in_gallery and not shipped.record.options.dedupe
        released = ["id", "id_error", "id_full", "overlap_next", "overlap_label", "nn_accuracy"]
        pd.testing.assert_frame_equal(
            ls.load(found["run"]).curves[released], shipped.curves[released], rtol=1e-3, atol=1e-3
        )


@pytest.mark.reproduce
def test_states_on_ewt_beat_their_baselines_and_controls(shared):
    from benchmarks.ewt import train

    full = train(recipe="tuned").summary()
    last, first, random, positional = (
        train(recipe="tuned", epochs=3, **changed).summary()
        for changed in ({}, {"layer": 0}, {"control": "random"}, {"control": "positional"})
    )
    assert full["active_states"] >= 1500
    for tags, scores in full["grounding"].items():
        assert all(
            scores["accuracy"] > each[tags]["accuracy"] for each in full["baselines"].values()
        )
        ordered = (positional, random, first, last)
        count = [run["grounding"][tags]["aligned_min5"] for run in ordered]
        assert 10 * count[0] < count[1] < count[2] < count[3]
        assert count[1] < count[3] / 1.5
        # Training narrows the gap between the control and layer 0; see docs/states.md.
        start = [run["baselines"]["kmeans"][tags]["aligned_min5"] for run in ordered]
        assert start[1] < min(start[2:]) / 1.5


@pytest.mark.reproduce
@pytest.mark.parametrize("language", ["zh", "ar"])
def test_states_beat_the_word_where_most_words_are_cut(shared, language):
    treebank = shared / f"data/ud/{language}_pud-ud-test.conllu.gz"
    found = ls.induce_states("bert-base-multilingual-cased", treebank).summary()
    assert found["grounding"]["upos"]["accuracy"] > found["baselines"]["word"]["upos"]["accuracy"]
