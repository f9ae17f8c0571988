"""Maps, groups and suspects from the stored neighbours, against planted answers."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import layerscope as ls
from layerscope.analysis.items import classes as by_class
from layerscope.analysis.items import layout, lists
from layerscope.analysis.items.groups import real_groups
from layerscope.jobs import worker
from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Import
from layerscope.results.profile import classes, islands, stored
from layerscope.results.run import arrays_of
from layerscope.store import upgrade
from layerscope.store.slim import slim_copy
from tests.support.planted_items import TOPICS, nearest, topics, vectors


def test_groups_are_the_planted_topics_and_carry_their_words():
    run, truth = topics()
    assert run.groups(0)["group"].isna().all() and run.groups(0)["name"].isna().all()
    found = run.groups("last")
    assert list(found) == ["id", "group", "name"] and found["id"].equals(run.items()["id"])
    assert adjusted_mutual_info_score(truth["topic"], found["group"]) == pytest.approx(1)
    assert found["name"].tolist() == truth["topic"].map(TOPICS).tolist()
    assert {"id", "topic", "side", "item"} == set(run.items())


def test_proteins_are_named_by_their_descriptions(tmp_path):
    about = np.resize(list(TOPICS.values()), 180)
    fasta = tmp_path / "proteins.fa"
    fasta.write_text(
        "".join(f">p{n} putative {own}\nMKV{'A' * n}\n" for n, own in enumerate(about))
    )
    assert ls.import_arrays(vectors()[2:], fasta).groups("last")["name"].tolist() == about.tolist()


def test_a_slim_copy_has_the_same_groups_named_by_their_labels(tmp_path):
    run, truth = topics()
    slim = type(run)(slim_copy(run.folder, tmp_path), run.workspace)
    assert slim.groups(2)["group"].equals(run.groups(2)["group"])
    assert slim.groups(2)["name"].tolist() == truth["topic"].tolist()


@pytest.mark.parametrize("size", [60, 300, 1000])
@pytest.mark.parametrize("width", [5, 20, 100])
def test_noise_has_no_group(size, width):
    for seed in range(3):
        near = nearest(np.random.default_rng(seed).normal(size=(size, width)))
        assert (real_groups(near, np.arange(size)) == -1).all()


@pytest.mark.parametrize("times", [2, 4, 12])
def test_copies_make_no_group_real(times):
    x = np.random.default_rng(0).normal(size=(100, 20)).repeat(times, 0)
    near = nearest(x)
    assert (real_groups(near, np.arange(len(x)) // times * times) == -1).all()
    if times > 2:
        assert (real_groups(near, np.arange(len(x))) >= 0).any()


def test_suspects_are_the_wrong_labels_and_their_copies_do_not_vouch_for_them():
    wrong = [3, 50, 101, 177]
    run, truth = topics(vectors()[[0, 2, 2]], wrong=wrong, copies=[3] * 7)
    found = run.suspects().set_index("id")
    planted = truth.iloc[[*wrong, *range(-7, 0)]].set_index("id")
    assert found["doubt"].is_monotonic_decreasing
    assert found["looks_like"][: len(planted)].to_dict() == planted["topic"].to_dict()
    assert (run.groups(2)["group"].iloc[-7:] == run.groups(2)["group"][3]).all()

    older = {name: arrays_of(run, "layer_views")[name] for name in ("maps", "neighbours")}
    expected = [*range(180), *[3] * 7]
    assert upgrade.originals(older).tolist() == stored.originals(run).tolist() == expected
    unrelated = run.suspects("side")
    assert unrelated.empty and "chance" in unrelated.attrs["notes"][0]


def test_doubts_and_confusions_by_hand():
    near = np.array([[1, 2, 3, -1], [0, 2, 3, 4], [3, 0, 1, 4], [2, 4, -1, -1], [0, 1, 2, 3]])
    labels = np.array([0, 0, 1, 1, -1])
    found = by_class.doubts(near, labels, (near >= 0).sum(1))
    assert found.to_dict("index") == {
        0: {"other": 1, "doubt": 1 / 3},
        1: {"other": 1, "doubt": 1 / 4},
        2: {"other": 0, "doubt": 1 / 4},
    }
    assert by_class.confusions(near, labels).to_numpy().tolist() == [[0, 1, 6 / 10]]
    assert by_class.overlaps(near, labels).tolist() == [2 / 7, 2 / 6]


def test_classes_and_groups_are_sorted_by_when_they_form():
    run, _ = topics()
    for table, early in (
        (classes.forming(run, "topic", 10), ["birds", "fish"]),
        (classes.groups_forming(run, 2), [TOPICS["birds"], TOPICS["fish"]]),
    ):
        forms = table.groupby("class", sort=False)["forms"].first()
        assert forms.tolist() == [1, 1, 2, 2, 2, 2] and set(forms.index[:2]) == set(early)


def test_the_map_keeps_what_it_says_and_more_than_pca():
    run, truth = topics()
    places, near = run.map(2), run.neighbours(2)

    def share(xy):
        return np.mean([len({*a} & {*b}) for a, b in zip(nearest(xy), near, strict=True)]) / 10

    assert places.shape == (180, 2) and ls.overlap(places, truth["topic"], dedupe=False) > 0.99
    assert islands.maps(run)["kept"][2] == pytest.approx(share(places))
    assert share(places) > share(stored.views(run)["maps"][2])


def test_a_sample_is_mapped_by_way_of_the_items_between(monkeypatch):
    line = np.arange(600.0)[:, None] ** 1.001
    rows = np.arange(0, 600, 20)
    assert (abs(lists.thinned(nearest(line), rows)[:, 0] - np.arange(30)) == 1).all()
    monkeypatch.setattr(islands, "_MOST_MAPPED", 90)
    run, truth = topics()
    places = run.map(2)
    is_mapped = ~np.isnan(places[:, 0])
    own = truth["topic"][is_mapped].to_numpy()
    assert is_mapped.sum() == 90 and (own[nearest(places[is_mapped])[:, 0]] == own).all()


def test_a_gallery_run_keeps_them_in_the_workspace(tmp_path, monkeypatch):
    made, _ = topics()
    gallery = tmp_path / "gallery"
    shutil.move(made.folder.path, gallery / made.id)
    monkeypatch.setenv("LAYERSCOPE_GALLERY", str(gallery))
    monkeypatch.setattr(islands, "_QUICK", 0)
    run, files = ls.load(made.id), set(gallery.rglob("*"))
    assert not islands.is_ready(run)
    islands.make(run)
    assert islands.is_ready(run) and set(gallery.rglob("*")) == files
    monkeypatch.delattr(layout, "layout")
    assert np.array_equal(type(run)(run.folder, run.workspace).map(1), run.map(1))
    run.workspace.prune()
    assert not islands.is_ready(run)


def test_the_worker_makes_them_when_a_run_ends(tmp_path, monkeypatch):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).normal(size=(2, 60, 5)))
    monkeypatch.setattr(islands, "_QUICK", 0)
    monkeypatch.setattr(Queue, "start_worker", lambda _: None)
    queue = Queue.here()
    queue.submit(Job("import", Import(str(tmp_path / "x.npy"), None)))
    worker.work(queue, idle_seconds=0.5)
    [job] = queue.jobs()
    assert islands.is_ready(ls.load(job.run))


def test_runs_without_a_graph():
    x = np.random.default_rng(0).normal(size=(80, 6))
    flat = ls.import_arrays([np.ones_like(x), x])
    assert not flat.map(0).any() and flat.groups(0)["group"].isna().all()
    with pytest.raises(ls.InputError, match="--label"):
        flat.suspects()
    with pytest.raises(ls.InputError, match="--queries"):
        ls.import_arrays([x], queries=40).groups(0)


def test_show_and_export(cli, tmp_path):
    run, truth = topics(wrong=[5])
    shown = cli("show", run.id, "--layer", 2, "--json").json
    assert {row["name"] for row in shown["groups"]} == set(TOPICS.values())
    assert [row["id"] for row in shown["suspects"]] == [truth["id"][5]]
    printed = cli("show", run.id).stdout
    assert truth["id"][5] in printed and TOPICS["fish"] in printed

    def exported(table, *more):
        assert not cli("export", run.id, tmp_path / "t.csv", "--table", table, *more).returncode
        return pd.read_csv(tmp_path / "t.csv")

    assert exported("suspects")["id"].tolist() == [truth["id"][5]]
    assert exported("groups", "--layer", 2)["name"].equals(run.groups(2)["name"])
    np.testing.assert_allclose(exported("map", "--layer", 1)[["x", "y"]], run.map(1), rtol=1e-6)
    assert "--layer" in cli("export", run.id, tmp_path / "t.csv", "--table", "map").stderr


@pytest.mark.parametrize(
    ("name", "layer", "least"),
    [("DINOv2-small on Imagenette", 12, 0.8), ("ESM-2 35M on SCOPe", 8, 0.78)],
)
def test_the_gallery_s_groups_recover_the_withheld_labels(gallery, name, layer, least):
    run = ls.load(name)
    found = run.groups(layer)["group"].dropna()
    assert len(found) >= 0.8 * len(run.items())
    assert adjusted_mutual_info_score(run.items()[run.record.label][found.index], found) >= least
