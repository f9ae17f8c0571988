"""Rebuilds cache/gallery from its recipe. The work is cached in the workspace, so it resumes."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from string import Template

import layerscope as ls
from layerscope.store.slim import slim_copy
from layerscope.store.workspace import APP_FOLDER

GALLERY = APP_FOLDER / "cache" / "gallery"


def compute(line: str) -> list[str]:
    """Run one line of the recipe. Returns the ids of its runs."""
    places = {
        "DATA": os.environ["LAYERSCOPE_TEST_DATA"],
        "SPACY": os.environ.get("SPACY", "en_core_web_sm"),
    }
    words = [Template(word).substitute(places) for word in shlex.split(line)]
    command = [sys.executable, "-m", "layerscope", *words, "--json"]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return [each["run"] for each in result.get("runs", [result])]


def main() -> None:
    kept = set()
    for line in (GALLERY / "recipe.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            print(line, flush=True)
            for run in map(ls.load, compute(line)):
                slim_copy(run.folder, GALLERY, title=run.name)
                kept.add(run.id)
    for folder in GALLERY.iterdir():
        if folder.is_dir() and folder.name not in kept:
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
