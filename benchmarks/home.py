"""Home with 300 runs beside the gallery: seconds from opening its address to its last card."""

import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from layerscope.results.library import all_runs
from layerscope.store.workspace import Workspace
from tests.support.browser import chromium, serving

_RUNS = 300
_FINDING = '[class*="st-key-finding"]'  # only Home has them
_IDLE = '[data-test-script-state="notRunning"]'


def fill(workspace: Workspace) -> None:
    """Named copies of the gallery's runs."""
    shipped = all_runs(workspace.root)[0]
    for number in range(_RUNS):
        run = shipped[number % len(shipped)]
        shutil.copytree(
            run.folder.path, workspace.run_path(f"{number:012}"), copy_function=os.symlink
        )
        workspace.user.rename(f"{number:012}", f"Run {number}")


def _until_drawn(page: Any, act: Any) -> float:
    start = time.perf_counter()
    act()
    page.wait_for_selector(_FINDING)
    page.wait_for_selector(_IDLE)
    return time.perf_counter() - start


def timings(browser: Any, workspace: Workspace) -> str:
    with serving(env=os.environ | {"LAYERSCOPE_WORKSPACE": str(workspace.root)}) as server:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        first, *reloads = (_until_drawn(page, lambda: page.goto(server.url)) for _ in range(6))
        menu, clicks = page.get_by_test_id("stSidebarNav"), []
        for _ in range(5):
            menu.get_by_text("Word lists", exact=True).click()
            page.wait_for_selector(_FINDING, state="detached")
            page.wait_for_selector(_IDLE)
            clicks.append(_until_drawn(page, menu.get_by_text("Home", exact=True).click))
    return (
        f"from the menu {statistics.median(clicks):.2f} s, on a reload "
        f"{statistics.median(reloads):.2f} s, first on a new server {first:.1f} s"
    )


def main(folder: Path) -> None:
    workspace = Workspace.locate(folder)
    with chromium() as browser:
        print(f"Home with the gallery alone: {timings(browser, workspace)}")
        fill(workspace)
        print(f"Home with {_RUNS} more runs: {timings(browser, workspace)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
