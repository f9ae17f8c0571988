"""The report of the gallery's BERT layer 8: its size, and the time to write it and to draw it."""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import layerscope as ls
from layerscope.results.share.report import report
from tests.support.browser import chromium

_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def _until_drawn(browser: Any, file: Path) -> float:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page, start = context.new_page(), time.perf_counter()
        page.goto(file.as_uri())
        page.wait_for_selector("body[data-ready]")
        page.evaluate(_PAINTED)
        return time.perf_counter() - start


def main(folder: Path) -> None:
    series = ls.load("BERT through all layers", folder)
    run, file = next(r for r in series.runs if getattr(r, "layer", None) == 8), folder / "r.html"
    with chromium() as browser:
        for with_text in (True, False):
            start = time.perf_counter()
            file.write_text(report([run], with_text=with_text), "utf-8")
            written = time.perf_counter() - start
            drawn = statistics.median(_until_drawn(browser, file) for _ in range(3))
            print(
                f"{'With' if with_text else 'Without'} text: {file.stat().st_size / 1e6:.1f} MB, "
                f"written in {written:.1f} s, drawn in {drawn:.2f} s"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
