"""The pages that list, count, ground and mark states."""

import pytest
from streamlit import config

from layerscope.store.slim import slim_copy
from tests.support.pages import STATES, checked, messages, shows_data, visit


@pytest.mark.parametrize("name", ["last", "positional", "raw", "protein"])
def test_state_pages(runs, name):
    for page in sorted(set(STATES) - {"state_map", "transitions"}):
        app = visit(page, states=runs[name].id, validation=name == "raw")
        is_alone = page == "context" and name in ("raw", "protein")
        assert "compares two runs" in messages(app) if is_alone else shows_data(app)


def test_other_choices(runs):
    last = runs["last"].id
    for page, query in [
        ("states", {"states": last, "search": "fox"}),
        ("histograms", {"states": last, "of": "transition", "bar_left": 3}),
        ("grounding", {"states": last, "rule": "word", "threshold": 0.5, "least": 5}),
    ]:
        assert shows_data(visit(page, **query))


def test_what_is_missing_is_named_with_its_remedy(runs):
    assert "layerscope ground" in messages(visit("states", states=runs["raw"].id))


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


def test_off_loopback_nothing_can_be_marked(runs):
    config.set_option("server.address", "0.0.0.0")  # a setting only: AppTest opens no socket
    assert not visit("marks").segmented_control
