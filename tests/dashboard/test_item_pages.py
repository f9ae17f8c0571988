"""Groups and suspects in the Layer explorer, and the two maps of Compare."""

import numpy as np
import pandas as pd

import layerscope as ls
from layerscope.jobs.queue import Queue
from layerscope.results.profile import atlas, colouring, islands
from layerscope.store.folder import write_folder
from layerscope.store.manifest import MapManifest
from tests.support.pages import drawn, messages, sent, table_with, text, views, visit
from tests.support.planted_items import TOPICS, topics, vectors


def test_the_explorer_opens_on_named_islands():
    run, truth = topics(wrong=[5])
    app = visit("layers")
    view, at = sent(app), run.suggestion().layer
    assert set(view["names"]["stops"][at]["words"]) == set(TOPICS)
    assert f"{islands.maps(run)['kept'][at]:.0%}" in view["caption"]
    assert set(table_with(app, "central")["name"]) == set(TOPICS.values())
    assert table_with(app, "doubt")["item"].tolist() == [truth["text"][5]]
    assert set(drawn(app, "What forms when", "class")["class"]) == set(TOPICS)
    app = visit("layers", label="side", layer=0, grouped=True)
    assert "no real group" in text(app) and "No suspect" in text(app)


def test_without_labels_it_asks_for_the_groups_and_shows_pca_meanwhile(monkeypatch, workspace):
    monkeypatch.setattr(islands, "_QUICK", 0)
    monkeypatch.setattr(Queue, "start_worker", lambda _: None)
    texts = [f"{TOPICS[own]} {row}" for row, own in enumerate(np.resize(list(TOPICS), 180))]
    ls.import_arrays(vectors(), pd.DataFrame({"text": texts}))
    assert "PCA" in sent(visit("layers", layer=2))["plane"]["stops"][2]["heading"]
    [job] = Queue.here().jobs()
    job.request.execute(workspace)
    view = sent(app := visit("layers", layer=2))
    assert "UMAP" in view["plane"]["stops"][2]["heading"]
    assert {entry["name"] for entry in view["legend"]} == set(TOPICS.values())
    assert set(drawn(app, "What forms when", "class")["class"]) == set(TOPICS.values())


def test_a_umap_that_was_stored_still_opens():
    run, stored = topics()[0], np.random.default_rng(0).normal(size=(180, 2)).astype("f4")
    assert "umap" not in atlas.map_names(run)
    write_folder(run.folder.side_path("umap-1"), MapManifest(seed=0), {}, {"map": {"map": stored}})
    assert "umap" in atlas.map_names(run)
    assert atlas.atlas_of(run, "umap").methods == ["pca", "umap", "pca"]
    assert np.array_equal(atlas.layer_places(run, 1, "umap"), stored)


def test_many_classes_take_the_colours_in_turn():
    labels = pd.DataFrame({"label": [f"class {chr(65 + n % 25)}" for n in range(180)]})
    found = colouring.by_label(ls.import_arrays(vectors()[:1], labels), "label")
    assert len(found.legend) == 10 and {entry["strength"] for entry in found.legend} == {1}
    assert (pd.Series(found.codes).groupby(labels["label"]).nunique() == 1).all()


def test_compare_never_opens_a_run_against_itself():
    run, _ = topics()
    app = visit("compare", run=run.id, layer=2)
    assert f"{ls.diff(run, run, layers=(2, 1)).curves['overlap'][0]:.0%}" in text(app)

    x = vectors()[:, ::-1]
    stranger = ls.import_arrays(x[:, :100])
    app = visit("compare", run=run.id, other=stranger.id)
    assert "no items" in messages(app) and not views(app)

    part, truth = topics(rows=range(179, 59, -1))
    view = sent(app := visit("compare", run=run.id, layer=2, item=100))
    assert app.selectbox("control:other").value == part.id
    assert len(view["paint"]["codes"]) == 120 and view["chosen"] is not None
    *_, after = (each.value for each in app.dataframe if "row" in each.value)
    assert after["id"].tolist() == truth["id"][part.neighbours(2)[79]].tolist()
