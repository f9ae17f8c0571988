"""Curves, the Layer explorer and Compare."""

import json

import numpy as np
import pandas as pd
import pytest
from streamlit import config

import layerscope as ls
from layerscope.api.additions import cross_cka
from layerscope.jobs import demo
from layerscope.jobs.queue import Queue
from layerscope.options import label
from layerscope.store.workspace import Workspace
from tests.support.pages import checked, drawn, messages, press, table_with, text, visit
from tests.support.released import as_released
from tests.support.shipped import IDS

ESM2_SIZES = [IDS[f"ESM-2 {size} on SCOPe"] for size in ("8M", "35M")]
ESM2_35M = ESM2_SIZES[1]


def cloud(items, width=6):
    return np.random.default_rng(0).normal(size=(items, width)).astype("f4")


@pytest.fixture
def families():
    """Twenty tight families of four; every tenth item has no era."""
    x = np.repeat(cloud(20), 4, axis=0) * 5 + cloud(80)
    eras = [None if n % 10 == 0 else ["9s", "100s", "20s"][n % 3] for n in range(80)]
    items = pd.DataFrame({"era": eras, "family": [f"f{n // 4}" for n in range(80)]})
    items["text"] = [f"item {n} " + "long " * 100 + "end" for n in range(80)]
    return ls.import_arrays([x, x[:, :4]], items, text="text", label="era", exclude_same="family")


@pytest.fixture
def jobs(workspace, monkeypatch):
    """Does the queued jobs in this process, and returns the ids of their runs."""
    monkeypatch.setattr(Queue, "wake_worker", lambda self: None)

    def work():
        queue, made = Queue(Workspace.locate()), []
        for job in queue.jobs():
            made.append(job.request.execute(workspace).run)
            with queue.editing(job.id) as stored:
                stored.state = "done"
        return made

    return work


@pytest.mark.parametrize("name", ["bert", "unlabelled", "images"])
def test_the_pages_show_the_numbers_of_the_run(runs, name):
    run = runs[name]
    ids = drawn(visit("curves", runs=run.id), "Intrinsic dimension", "value", "low")["value"]
    assert ids.tolist() == pytest.approx(run.curves["id"].dropna().tolist())
    layer = visit("layers", run=run.id, layer=2, item=3)
    assert f"ID {run.curves['id'][2]:.2f} from" in text(layer)
    assert table_with(layer, "row")["row"].tolist() == run.neighbours(2)[3].tolist()
    cka = drawn(visit("compare", run=run.id, other=run.id), "Linear CKA", "cka").set_index(
        ["layer", "other"]
    )
    stored = run.table("cka").set_index(["layer", "other"])
    assert cka["cka"][3, 1] == pytest.approx(stored["cka"][1, 3])


@pytest.mark.parametrize("names", [["x"], ["layer_1", "layer_6", "layer_12"]])
def test_curves_name_the_last_layer_when_it_is_the_best(tmp_path, names):
    sides = np.arange(60) % 2
    arrays = {name: cloud(60) + 9 * (name == names[-1]) * sides[:, None] for name in names}
    np.savez(tmp_path / "vectors.npz", **arrays)
    run = ls.import_arrays(tmp_path / "vectors.npz", pd.DataFrame({"label": sides}))
    assert f"layer {run.curves['layer'].max()}: 100%" in text(visit("curves", y="id"))


def test_curves_follow_k_and_label(runs):
    run = runs["bert"]
    app = visit("curves", runs=run.id, depth="layer", k=50, label="opener")
    stored = run.table("label_overlap").query("k == 50 and label == 'opener'")
    found = drawn(app, "Overlap with the labels", "value", "low")["value"]
    assert found.tolist() == pytest.approx(stored["overlap"].tolist())


def test_curves_open_on_the_users_run_and_else_on_the_esm2_sizes(gallery, families, monkeypatch):
    assert visit("curves").multiselect("control:runs").value == [families.id]
    monkeypatch.setattr(Queue, "wake_worker", lambda self: None)
    queue = Queue(Workspace.locate())
    queue.submit(demo.JOBS[0])
    with queue.editing(demo.JOBS[0].id) as job:
        job.state, job.run = "done", families.id
    shown = visit("curves").multiselect("control:runs").value
    assert shown == [*ESM2_SIZES, IDS["ESM-2 150M on SCOPe"]]


def test_a_run_from_its_card_joins_the_curves_and_moves_no_colour(gallery, families):
    def colours(app):
        spec = json.loads(app.get("vega_lite_chart")[0].proto.spec)
        scale = spec["layer"][-1]["encoding"]["color"]["scale"]
        return scale["range"][: len(app.multiselect("control:runs").value)]

    one, two = (colours(visit("curves", runs=",".join(ESM2_SIZES[:n]), y="id")) for n in (1, 2))
    home = visit("home", runs=",".join(ESM2_SIZES), y="id")
    app = checked(home.button(f"open:{families.id}").click().run())
    assert app.multiselect("control:runs").value == [*ESM2_SIZES, families.id]
    assert (colours(app)[:2], two[:1]) == (two, one) and len(set(colours(app))) == 3
    assert "80 points" in text(app) and "trusted" in text(app)


@pytest.mark.parametrize(("choice", "alike"), [({}, 1), ({"k": 5}, 0), ({"label": "fold"}, 0)])
def test_the_published_overlap_is_drawn_only_like_for_like(gallery, choice, alike):
    app = visit("curves", runs=ESM2_35M, published=True, **choice)
    captions = [each.proto.body for each in app.get("html") if "Crosses" in each.proto.body]
    assert "ProteinNet" in captions[0] and ("k = 10, superfamily" in captions[-1]) == alike
    assert ("published overlap is left out" in text(app)) != alike


def test_near_copies_are_drawn_named_and_shown():
    x = np.concatenate([cloud(300), cloud(300)[:60] + 1e-3])
    run, deduped = ls.import_arrays([x], dedupe=False), ls.import_arrays([x], dedupe=True)
    app = visit("curves", runs=f"{run.id},{deduped.id}")
    assert "(no; yes)" in messages(app)
    dashed = drawn(app, "Intrinsic dimension", "guide")
    assert dashed["value"].tolist() == pytest.approx([deduped.curves["id"][0]], rel=0.05)
    app = visit("layers", run=run.id)
    assert "Near-copies pull" in messages(app)
    pairs = table_with(app, "near_copy")[["near_copy", "original"]].astype(int)
    assert set(pairs["near_copy"] - pairs["original"]) == {300}


def test_a_series_is_overlaid_from_its_link(tiny, files):
    series = ls.profile(tiny("bert"), files / "toy.csv", each={"max_tokens": [8, 4, 5, 6, 7]})
    app = visit("curves", series=series.id, heat=True, y="id")
    assert app.multiselect("control:runs").value == [run.id for run in series.runs]
    cells = drawn(app, "Intrinsic dimension", "start").query("run == 'max tokens 4'")
    assert cells["value"].tolist() == pytest.approx(series.runs[1].curves["id"].tolist())
    app.session_state["paper"] = True  # its expander
    assert checked(app.run()).code[1].value.startswith(f"layerscope plot {series.id} -y id")
    assert visit("curves").selectbox("control:series").value == series.id
    checked(app.multiselect("control:runs").unselect(series.runs[0].id).run())
    assert app.selectbox("control:series").value == ""
    assert drawn(app, "Intrinsic dimension", "start")["run"].nunique() == 4


def test_one_click_computes_and_draws_both_controls(runs, jobs):
    run = runs["bert"]
    assert "Not computed yet" in text(visit("curves", runs=run.id, controls=True)) and not jobs()
    app = checked(visit("curves", runs=run.id).toggle("control:controls").set_value(True).run())
    made = [ls.load(job) for job in jobs()]
    assert [each.record.options.shuffle for each in made] == [True, False]
    lines = drawn(checked(app.run()), "Intrinsic dimension", "value", "low")
    assert lines["run_id"].unique().tolist() == [run.id, *(each.id for each in made)]


def test_an_older_run_is_offered_the_measure_that_it_lacks(families, jobs):
    expected = families.curves["anisotropy"].tolist()
    app = visit("curves", runs=as_released(families).id, y="anisotropy")
    assert "Anisotropy" in messages(app)
    checked(app.button[-1].click().run())
    jobs()
    found = drawn(checked(app.run()), "Anisotropy", "value")["value"]
    assert found.tolist() == pytest.approx(expected)


def test_one_scale_has_no_drift(families):
    for page in ("curves", "layers"):
        said = text(visit(page))
        assert "one scale" in said and "± 0.00" not in said


def test_neighbours_left_out_of_the_overlap_are_marked_and_can_be_hidden(families):
    app = visit("layers", layer=0, item=10)
    near = table_with(app, "left_out")
    assert set(near["row"][near["left_out"] == "same family"]) == {8, 9, 11}
    assert set(table_with(app, "same_label")["same_label"]) == {"No label"}
    assert "item 9 " + "long " * 100 + "end" in text(app)
    assert app.multiselect[0].options == ["9s", "20s", "100s"]
    hidden = table_with(checked(app.toggle("control:hide").set_value(True).run()), "row")
    assert hidden["row"].tolist() == near["row"][near["left_out"] == ""].tolist()


def test_a_link_to_a_missing_run_shows_no_other(families):
    app = visit("layers", run="0" * 12, item=3)
    assert "0" * 12 in messages(app) and not app.dataframe
    checked(app.selectbox[0].set_value(families.id).run())
    assert "Click a dot" in text(app)
    assert "0" * 12 in messages(visit("curves", runs="0" * 12))


def test_cka_is_read_from_either_run(runs):
    bert, gpt2 = runs["bert"], runs["gpt2"]
    stored = cross_cka(bert, gpt2).set_index(["layer", "other"])["cka"]
    app = visit("compare", run=gpt2.id, other=bert.id)
    swapped = drawn(app, "Linear CKA", "cka").set_index(["layer", "other"])["cka"]
    assert swapped[0, 3] == stored[3, 0] != stored[0, 3]


def test_a_precomputed_run_offers_a_run_that_has_vectors(gallery):
    app = visit("compare", run=ESM2_35M, other=ESM2_SIZES[0])
    assert "vectors" in messages(app) and len(app.code) == 2
    app = visit("layers", run=ESM2_35M, map="tsne")
    assert app.code[0].value == "layerscope profile esm2-35m scope40 --limit 1000"
    checked(app.button(f"own:{ESM2_35M}").click().run())
    assert (app.header[0].value, app.session_state["draft"]["model"]) == ("New run", "esm2-35m")


def test_what_is_missing_is_named_with_its_remedy(runs, workspace):
    assert label("label") in messages(visit("curves", runs=runs["unlabelled"].id))
    assert "All items coincide" in text(visit("layers", run=runs["unlabelled"].id, layer=0))
    both = f"{runs['bert'].id},{runs['images'].id}"
    assert "images; toy" in messages(visit("curves", runs=both))
    Workspace.locate().prune()
    assert "vectors" in messages(visit("compare", run=runs["bert"].id, other=runs["gpt2"].id))
    form = press(visit("layers", run=runs["bert"].id, map="tsne"), "Set up this run")
    assert form.code[0].value == f"{runs['bert'].record.command} --restore"


def test_off_loopback_no_map_is_computed(runs):
    config.set_option("server.address", "0.0.0.0")  # a setting only: AppTest opens no socket
    assert "read-only" in messages(visit("layers", run=runs["bert"].id, map="tsne"))
    assert Queue(Workspace.locate()).jobs() == []
