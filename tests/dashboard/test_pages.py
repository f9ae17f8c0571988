"""What holds on every page: a view or a remedy, never a traceback."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from layerscope.results.library import all_runs
from layerscope.startup import APP_FOLDER
from pages.widgets.shell import url
from tests.support.pages import EVERY, GEOMETRY, STATES, messages, shows_data, visit


def test_every_page_file_is_in_the_navigation():
    assert sorted(EVERY) == sorted(url(path.stem) for path in (APP_FOLDER / "pages").glob("*.py"))


@pytest.mark.parametrize("page", GEOMETRY + STATES)
def test_an_empty_workspace_says_how_to_begin(page):
    assert "New run" in messages(visit(page))


def test_nonsense_in_the_url(runs):
    junk = dict.fromkeys(
        ["layer", "k", "item", "state", "edge", "sentence", "cell", "label"], "../9" * 9
    )
    for page in EVERY:
        visit(page, **junk)


def test_every_gallery_run_is_whole_and_each_sort_is_drawn(gallery):
    found, faults = all_runs()
    assert not faults and {run.kind for run in found} == {"profile", "states"}
    for run in found:
        run.folder.verify()
    sorts = {(run.kind, run.record.data.kind, *run.record.files): run for run in found}
    for run in sorts.values():
        page, key = ("layers", "run") if run.kind == "profile" else ("state_map", "states")
        assert shows_data(visit(page, **{key: run.id}))


def test_browsing_imports_neither_torch_nor_transformers(runs):
    script = """
import json, sys
from tests.support.pages import EVERY, visit
visit("")
at_home = list(sys.modules)
for page in EVERY:
    visit(page)
print(json.dumps([at_home, list(sys.modules)]))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(APP_FOLDER)
    )
    assert done.returncode == 0, done.stderr
    at_home, modules = map(set, json.loads(done.stdout))
    assert not {"networkx", "scipy.linalg", "sklearn"} & at_home  # each would delay the start
    assert "altair" in modules and not {"torch", "transformers"} & modules
