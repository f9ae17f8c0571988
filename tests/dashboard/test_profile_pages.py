"""Curves, the Layer explorer and Compare layers."""

import pytest
from streamlit import config

from layerscope.jobs.queue import Queue
from layerscope.store.workspace import Workspace
from tests.support.pages import GEOMETRY, messages, shows_data, visit


@pytest.mark.parametrize("name", ["bert", "unlabelled", "images"])
def test_geometry_pages(runs, name):
    for page in GEOMETRY:
        assert shows_data(visit(page, run=runs[name].id, runs=runs[name].id, item=3))


def test_other_choices(runs):
    for page, query in [
        ("curves", {"runs": f"{runs['bert'].id},{runs['images'].id}", "depth": "layer", "k": 50}),
        ("compare", {"run": runs["bert"].id, "other": runs["gpt2"].id, "k": 50}),
        ("layers", {"run": runs["bert"].id, "find": "otter (", "map": "tsne", "classes": "tools"}),
    ]:
        assert shows_data(visit(page, **query))


def test_a_run_chosen_on_another_page_joins_the_curves(runs):
    app = visit("curves", runs=runs["bert"].id, run=runs["gpt2"].id)
    assert app.multiselect[0].value == [runs["bert"].id, runs["gpt2"].id]


def test_what_is_missing_is_named_with_its_remedy(runs, workspace):
    assert "--label" in messages(visit("curves", runs=runs["unlabelled"].id))
    assert "All items coincide" in messages(visit("layers", run=runs["unlabelled"].id, layer=0))
    assert "was deleted" in messages(visit("curves", runs="0" * 12))
    assert "differ in data" in messages(
        visit("curves", runs=f"{runs['bert'].id},{runs['images'].id}")
    )
    Workspace.locate().prune()
    assert "--restore" in messages(visit("layers", run=runs["bert"].id, map="umap"))
    assert "--restore" in messages(visit("compare", run=runs["bert"].id, other=runs["gpt2"].id))


def test_off_loopback_no_map_is_computed(runs):
    config.set_option("server.address", "0.0.0.0")  # a setting only: AppTest opens no socket
    assert "read-only" in messages(visit("layers", run=runs["bert"].id, map="tsne"))
    assert Queue(Workspace.locate()).jobs() == []
