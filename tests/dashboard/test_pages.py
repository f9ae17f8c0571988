"""Every page in every state of the workspace: a view or a remedy, never a traceback."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from streamlit import config
from streamlit.testing.v1 import AppTest

from layerscope.jobs.queue import Queue
from layerscope.results.library import all_runs
from layerscope.store.slim import slim_copy
from layerscope.store.workspace import APP_FOLDER, Workspace
from pages.widgets.shell import PAGES

GEOMETRY, STATES = list(PAGES["Geometry"]), list(PAGES["States"])
EVERY = [page for group in PAGES.values() for page in group]


def visit(page, **query):
    app = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=120)
    app.session_state["choices"] = {name: str(value) for name, value in query.items()}
    return checked(app.switch_page(f"pages/{page}.py").run())


def checked(app):
    assert not app.exception, app.exception[0]
    assert app.header
    return app


def messages(app):
    bodies = (each.proto.body for each in app.get("html"))
    return " ".join(
        m for body in bodies for m in re.findall(r'class="ls-message">(.*?)</div>', body)
    )


def shows_data(app):
    return bool(app.get("vega_lite_chart") or app.dataframe)


@pytest.fixture(autouse=True)
def on_loopback():
    config.set_option("server.address", "127.0.0.1")


def test_every_page_file_is_in_the_navigation():
    assert sorted(EVERY) == sorted(path.stem for path in (APP_FOLDER / "pages").glob("*.py"))


@pytest.mark.parametrize("page", GEOMETRY + STATES)
def test_an_empty_workspace_says_how_to_begin(page):
    assert "New run page" in messages(visit(page))


@pytest.mark.parametrize("name", ["bert", "unlabelled", "images"])
def test_geometry_pages(runs, name):
    for page in GEOMETRY:
        assert shows_data(visit(page, run=runs[name].id, runs=runs[name].id, item=3))


@pytest.mark.parametrize("name", ["last", "positional", "raw", "protein"])
def test_state_pages(runs, name):
    for page in STATES:
        app = visit(page, states=runs[name].id, validation=name == "raw")
        is_alone = page == "context" and name in ("raw", "protein")
        assert "compares two runs" in messages(app) if is_alone else shows_data(app)


def test_other_choices_and_nonsense_in_the_url(runs):
    last = runs["last"].id
    for page, query in [
        ("curves", {"runs": f"{runs['bert'].id},{runs['images'].id}", "depth": "layer", "k": 50}),
        ("compare", {"run": runs["bert"].id, "other": runs["gpt2"].id, "k": 50}),
        ("layers", {"run": runs["bert"].id, "find": "otter (", "map": "tsne", "classes": "tools"}),
        ("state_map", {"states": last, "word": "fox", "colour": "upos"}),
        ("states", {"states": last, "search": "fox"}),
        ("transitions", {"states": last, "scope": "around", "paint": "community"}),
        ("transitions", {"states": last, "scope": "top", "type": "function to content"}),
        ("histograms", {"states": last, "of": "transition", "bar_left": 3}),
        ("grounding", {"states": last, "rule": "word", "threshold": 0.5, "least": 5}),
    ]:
        assert shows_data(visit(page, **query))
    junk = dict.fromkeys(
        ["layer", "k", "item", "state", "edge", "sentence", "cell", "label"], "../9" * 9
    )
    for page in EVERY:
        visit(page, **junk)


def test_a_run_chosen_on_another_page_joins_the_curves(runs):
    app = visit("curves", runs=runs["bert"].id, run=runs["gpt2"].id)
    assert app.multiselect[0].value == [runs["bert"].id, runs["gpt2"].id]


def test_what_is_missing_is_named_with_its_remedy(runs, workspace):
    assert "--label" in messages(visit("curves", runs=runs["unlabelled"].id))
    assert "All items coincide" in messages(visit("layers", run=runs["unlabelled"].id, layer=0))
    assert "layerscope ground" in messages(visit("states", states=runs["raw"].id))
    assert "was deleted" in messages(visit("state_map", states="0" * 12))
    assert "was deleted" in messages(visit("curves", runs="0" * 12))
    assert "differ in data" in messages(
        visit("curves", runs=f"{runs['bert'].id},{runs['images'].id}")
    )
    Workspace.locate().prune()
    assert "--restore" in messages(visit("layers", run=runs["bert"].id, map="umap"))
    assert "--restore" in messages(visit("compare", run=runs["bert"].id, other=runs["gpt2"].id))
    (runs["gpt2"].folder.path / "cka.parquet").unlink()
    assert f"{runs['gpt2'].id} is damaged" in messages(visit("home"))


def test_a_lone_slim_run_without_tags(runs, tmp_path, monkeypatch):
    slim_copy(runs["raw"].folder, tmp_path / "laptop/runs")
    monkeypatch.setenv("LAYERSCOPE_WORKSPACE", str(tmp_path / "laptop"))
    said = {page: messages(visit(page)) for page in STATES}
    assert "Compute it in full with: layerscope states" in said["sentences"]
    assert "Compute it in full" in said["states"]
    assert "No run has tags" in said["grounding"]
    assert "compares two runs" in said["context"]


def test_a_mark_is_saved_at_once_and_leaves_the_queue(runs):
    run = runs["raw"]
    app = visit("marks", states=run.id)
    waiting = int(app.metric[-1].value)
    checked(app.segmented_control[0].set_value("SYN").run())
    assert run.marks() == {run.states()["state"][0]: {"category": "SYN", "name": ""}}
    assert [int(each.value) for each in app.metric] == [0, 1, 0, 0, waiting - 1]


def test_off_loopback_nothing_can_be_changed(runs, monkeypatch):
    config.set_option("server.address", "0.0.0.0")  # a setting only: AppTest opens no socket
    form = visit("new_run")
    assert "read-only" in messages(form) and not form.text_input
    assert "read-only" in messages(visit("layers", run=runs["bert"].id, map="tsne"))
    assert not visit("marks").segmented_control
    home = visit("home")
    checked(home.button(f"manage:{runs['bert'].id}").click().run())
    assert not {"Delete", "Rename", "Import"} & {button.label for button in home.button}
    assert Queue(Workspace.locate()).jobs() == []
    monkeypatch.setenv("LAYERSCOPE_ALLOW_WRITES", "1")
    assert "read-only" not in messages(visit("new_run"))


def test_every_gallery_run_opens(gallery):
    found, faults = all_runs()
    assert not faults and {run.kind for run in found} == {"profile", "states"}
    for run in found:
        page, key = ("layers", "run") if run.kind == "profile" else ("state_map", "states")
        assert shows_data(visit(page, **{key: run.id}))
    for page in set(GEOMETRY + STATES) - {"sentences"}:
        assert shows_data(visit(page))


def test_browsing_imports_neither_torch_nor_transformers(runs):
    script = """
import json, sys
from tests.dashboard.test_pages import EVERY, visit
for page in EVERY:
    visit(page)
print(json.dumps(list(sys.modules)))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(APP_FOLDER)
    )
    assert done.returncode == 0, done.stderr
    modules = set(json.loads(done.stdout))
    assert "altair" in modules and not {"torch", "transformers"} & modules
