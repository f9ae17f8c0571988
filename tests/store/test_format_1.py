"""Runs that version 0.1.0 exported. Every later version must open them, whole.

They come from `tests.support.corpus` and small random models. Never regenerate them.
"""

import json
from pathlib import Path

import pytest

import layerscope as ls
from tests.dashboard.test_pages import GEOMETRY, STATES, shows_data, visit

FOLDER = Path(__file__).with_name("format-1")


def kept(expected, found):
    """Later versions may add keys."""
    if isinstance(expected, dict):
        return all(kept(value, found[key]) for key, value in expected.items())
    if isinstance(expected, list):
        return len(expected) == len(found) and all(map(kept, expected, found))
    return expected == found


@pytest.mark.parametrize("name", ["profile", "imported", "states", "states-slim"])
def test_it_opens(cli, name):
    summary = cli("import", FOLDER / f"{name}.zip", "--json").json
    expected = json.loads((FOLDER / f"{name}.json").read_text())
    for layer in expected.get("layers", []):
        layer["id_error"] = None  # 40 items give one scale, whose drift was wrongly stored as 0
    assert kept(expected, summary)
    run = ls.load(summary["run"])
    assert run.name == f"kept {name.removesuffix('-slim')}"
    options = run.record.options
    assert not getattr(options, "dedupe", False) and (not run.model or options.chat is False)
    if run.kind == "states":
        assert run.marks() == {2: {"category": "SYN", "name": "a mark"}}
        assert len(run.groundings()) == 2
    pages = GEOMETRY if run.kind == "profile" else set(STATES) - {"context"}
    for page in pages:
        assert shows_data(visit(page))
