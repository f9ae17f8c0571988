"""Runs that are stored in the repository."""

import json

from layerscope.results.library import imported
from layerscope.startup import APP_FOLDER

IDS = {  # of the gallery, by title, which outlasts a rebuild
    json.loads(path.read_bytes())["title"]: path.parent.name
    for path in APP_FOLDER.glob("cache/gallery/*/manifest.json")
}


def format_1(name):
    """A run of an earlier version, imported into the test's workspace."""
    with (APP_FOLDER / "tests/store/format-1" / f"{name}.zip").open("rb") as file:
        return imported(file)[0]
