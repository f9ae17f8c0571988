"""The State map and Transitions."""

import pytest

from tests.support.pages import messages, shows_data, visit


@pytest.mark.parametrize("name", ["last", "positional", "raw", "protein"])
def test_map_pages(runs, name):
    for page in ("state_map", "transitions"):
        assert shows_data(visit(page, states=runs[name].id, validation=name == "raw"))


def test_other_choices(runs):
    last = runs["last"].id
    for page, query in [
        ("state_map", {"states": last, "word": "fox", "colour": "upos"}),
        ("transitions", {"states": last, "scope": "around", "paint": "community"}),
        ("transitions", {"states": last, "scope": "top", "type": "function to content"}),
    ]:
        assert shows_data(visit(page, **query))


def test_a_missing_run_is_named(runs):
    assert "was deleted" in messages(visit("state_map", states="0" * 12))
