"""The dashboard in a real browser: clicks, a cold start, and memory under ten viewers."""

import statistics
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

import layerscope as ls
from benchmarks.gallery import compute, lines
from benchmarks.timing import medians
from layerscope.store.workspace import gallery_folder
from tests.support.browser import chromium, marks, serving, settle

_ONE_CHART = """
import altair, pandas, streamlit
table = pandas.DataFrame({"x": [1, 2], "y": [1, 3]})
streamlit.altair_chart(altair.Chart(table).mark_line().encode(x="x", y="y"))
"""
# From the click until the script has run and the page has painted.
_STOPWATCH = """() => { window.answered = new Promise(done => {
  const app = document.querySelector('[data-test-script-state]');
  addEventListener('pointerdown', ({timeStamp}) => new MutationObserver((_, watcher) => {
    if (app.dataset.testScriptState != 'notRunning') return;
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - timeStamp)));
  }).observe(app, {attributeFilter: ['data-test-script-state']}), {once: true, capture: true});
  setTimeout(() => done(null), 20000);
}); }"""
_VIEWPORT = {"width": 1440, "height": 1000}


def clicks(page: Any, pattern: str) -> list[float]:
    """Five clicks on different marks of the first chart."""
    spans, seen = [], set()
    for _ in range(5):
        before = page.url
        point, match = next(
            (p, m) for p, m in islice(marks(page, pattern), 200) if m[1] not in seen
        )
        seen.add(match[1])
        page.evaluate(_STOPWATCH)
        page.mouse.click(*point)
        if span := page.evaluate("window.answered"):
            spans.append(span / 1000)
        settle(page)
        if page.url.partition("?")[0] != before.partition("?")[0]:
            page.goto(before)
            settle(page)
    return spans


def cold_start(browser: Any, path: str, *command: object) -> float:
    page, start = browser.new_page(viewport=_VIEWPORT), time.perf_counter()
    with serving(*command) as server:
        page.goto(server.url + path)
        page.wait_for_selector("[data-testid=stVegaLiteChart] .marks")
        span = time.perf_counter() - start
    page.close()
    return span


def main() -> None:
    profile = ls.profile("minilm", "sotu", limit=10_000).id
    recipe = lines((gallery_folder() / "recipe.txt").read_text())
    states = compute(next(e for e in recipe if e.name == "BERT on 20 Newsgroups, last layer")).id
    views = {
        f"/curves?runs={profile}": r"layer\s+(\d+)",
        f"/layers?run={profile}": r"^id\s+(\d+)",
        f"/state_map?states={states}": r"^state\s+(\d+)",
        f"/transitions?states={states}": r"^(state\s+\d+|from\s+.*)",
        f"/histograms?states={states}": r"rank\s+(\d+)",
        f"/grounding?states={states}": r"aligned\s+(\d+)",
    }
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        with serving() as server:
            page, spans = browser.new_page(viewport=_VIEWPORT), []
            for path, pattern in views.items():
                page.goto(server.url + path)
                settle(page)
                spans += (own := clicks(page, pattern))
                print(path.partition("?")[0], *(f"{span:.2f}" for span in own), flush=True)
            print(
                f"{len(spans)} clicks: median {statistics.median(spans):.2f} s, "
                f"worst {max(spans):.2f} s"
            )
            alone = psutil.Process(server.pid).memory_info().rss
            viewers = [browser.new_page() for _ in range(9)]
            for viewer, path in zip(viewers, [*views, *views], strict=False):
                viewer.goto(server.url + path)
            for viewer in viewers:
                settle(viewer)
            crowd = psutil.Process(server.pid).memory_info().rss
            print(f"Server memory: {alone / 1e6:.0f} MB with one, {crowd / 1e6:.0f} MB with ten")
            for viewer in (page, *viewers):
                viewer.close()
        (script := Path(scratch, "one_chart.py")).write_text(_ONE_CHART)
        settings = [
            "--server.headless=true",
            "--server.address=127.0.0.1",
            "--browser.gatherUsageStats=false",
        ]
        peer = (sys.executable, "-m", "streamlit", "run", script, *settings, "--server.port")
        curves, state_map, plain = medians(
            lambda: cold_start(browser, f"/curves?runs={profile}"),
            lambda: cold_start(browser, f"/state_map?states={states}"),
            lambda: cold_start(browser, "/", *peer),
        )
        print(f"Cold start: curves {curves:.1f} s, map {state_map:.1f} s, one chart {plain:.1f} s")


if __name__ == "__main__":
    main()
