"""The dashboard in a real browser: clicks, the map, a cold start, and memory under ten viewers."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

import layerscope as ls
from benchmarks.timing import main, medians, race
from tests.support.browser import chromium, dots, marks, serving, settle

_ONE_CHART = """
import altair, pandas, streamlit
table = pandas.DataFrame({"x": range(13), "y": range(13)})
chart = altair.Chart(table).mark_circle(size=200).encode(x="x", y="y", tooltip=["x", "y"])
streamlit.header("One chart")
streamlit.altair_chart(chart.add_params(altair.selection_point()), on_select="rerun")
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
# Milliseconds from each of 60 events on the map until the next frame is done.
_FRAMES = """async (picture, kind) => {
  const box = picture.getBoundingClientRect(), spans = [];
  for (let i = 0; i < 60; i++) {
    const clientX = box.x + box.width * (0.35 + i / 200), clientY = box.y + box.height / 2;
    const Kind = kind == 'wheel' ? WheelEvent : PointerEvent, start = performance.now();
    const deltaY = i % 20 < 10 ? -15 : 15;
    picture.dispatchEvent(new Kind(kind, {clientX, clientY, deltaY, bubbles: true}));
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    spans.push(performance.now() - start);
  }
  return spans;
}"""
_VIEWPORT = {"width": 1440, "height": 1000}


def _states() -> str:
    """Over 200,000 tokens."""
    return ls.induce_states("minilm", "sotu", limit=6500, layer=1, states=500, epochs=1).id


@cache
def _views() -> dict[str, tuple[str, str]]:
    """Each page's address, and the tooltip or the selector of what is clicked there."""
    profile, states = ls.profile("minilm", "sotu", limit=10_000), _states()
    profile.map(0)  # else a worker would make the maps and groups while the clicks are timed
    profile.groups(0)
    views = {
        "curves": (f"runs={profile.id}", r"layer\s+(\d+)"),
        "layers": (f"run={profile.id}", r"(.+)"),
        "state_map": (f"states={states}", r"(.+)"),
        "transitions": (f"states={states}&scope=around", "[data-state]"),
        "histograms": (f"states={states}", r"rank\s+(\d+)"),
    }
    return {page: (f"/{page}?{query}", what) for page, (query, what) in views.items()}


@contextmanager
def _one_chart() -> Iterator[tuple[object, ...]]:
    """The command of the least app that can be clicked: what Streamlit itself costs."""
    with tempfile.TemporaryDirectory() as scratch:
        (script := Path(scratch, "one_chart.py")).write_text(_ONE_CHART)
        local = ("--server.headless=true", "--server.address=127.0.0.1")
        quiet = "--browser.gatherUsageStats=false"
        yield sys.executable, "-m", "streamlit", "run", script, *local, quiet, "--server.port"


def _targets(page: Any, name: str, what: str) -> Iterator[tuple[Any, str]]:
    if name == "transitions":
        for node in page.locator(f"{what}:not(.centre)").all()[::-1]:
            box = node.bounding_box()
            middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            yield middle, node.get_attribute("data-state")
    else:
        found = (dots if name in ("layers", "state_map") else marks)(page, what)
        yield from ((point, match[1]) for point, match in islice(found, 200))


def _clicks(page: Any, name: str, what: str) -> list[float]:
    """Five clicks on different marks."""
    spans, seen = [], set()
    for _ in range(5):
        before = page.url
        point, key = next(each for each in _targets(page, name, what) if each[1] not in seen)
        seen.add(key)
        page.evaluate(_STOPWATCH)
        page.mouse.click(*point)
        if span := page.evaluate("window.answered"):
            spans.append(span / 1000)
        settle(page)
        if page.url.partition("?")[0] != before.partition("?")[0]:
            page.goto(before)
            settle(page)
    return spans


def clicks() -> None:
    paths = [path for path, _ in _views().values()]
    with chromium() as browser, serving() as server:
        page, spans = browser.new_page(viewport=_VIEWPORT), []
        for name, (path, what) in _views().items():
            page.goto(server.url + path)
            settle(page)
            spans += (own := _clicks(page, name, what))
            print(name, *(f"{span:.2f}" for span in own), flush=True)
        print(f"{len(spans)} clicks: median {statistics.median(spans):.2f}, worst {max(spans):.2f}")
        alone = psutil.Process(server.pid).memory_info().rss
        viewers = [browser.new_page() for _ in range(9)]
        for viewer, path in zip(viewers, 2 * paths, strict=False):
            viewer.goto(server.url + path)
        for viewer in viewers:
            settle(viewer)
        crowd = psutil.Process(server.pid).memory_info().rss
        print(f"Server memory: {alone / 1e6:.0f} MB with one, {crowd / 1e6:.0f} MB with ten")
    with chromium() as browser, _one_chart() as peer, serving(*peer) as server:
        page = browser.new_page(viewport=_VIEWPORT)
        [reload] = race(lambda: _open_chart(page, server.url), rounds=7)
        click = statistics.median(_clicks(page, "one chart", r"x\s+(\d+)"))
        print(f"A one-chart app: a click {click:.2f}, a reload {reload:.2f}")


def _open_chart(page: Any, url: str) -> None:
    page.goto(url)
    page.wait_for_selector("[data-testid=stVegaLiteChart] .marks")


def canvas() -> None:
    path = f"/state_map?states={_states()}"
    with chromium() as browser, serving() as server:
        page = browser.new_page(viewport=_VIEWPORT)
        for visit in ("first", "second", "third"):
            start = time.perf_counter()
            page.goto(server.url + path)
            page.wait_for_selector("h2")
            titled = time.perf_counter()
            view = page.wait_for_selector(".view[data-seen]")
            print(
                f"{view.get_attribute('data-seen')} points, {visit} visit: the page after "
                f"{titled - start:.1f} s, and the map {time.perf_counter() - titled:.1f} s later"
            )
            settle(page)
        for name, kind in (("A frame of zooming", "wheel"), ("Hover", "pointermove")):
            spans = sorted(page.locator(".stage > svg").evaluate(_FRAMES, kind))
            print(f"{name}: median {spans[30]:.0f} ms, 95th percentile {spans[56]:.0f} ms")


def _cold_start(browser: Any, path: str, *command: object) -> float:
    page, start = browser.new_page(viewport=_VIEWPORT), time.perf_counter()
    with serving(*command) as server:
        _open_chart(page, server.url + path)
        span = time.perf_counter() - start
    page.close()
    return span


def start() -> None:
    path = _views()["curves"][0]
    with chromium() as browser, _one_chart() as peer:
        ours, plain = medians(
            lambda: _cold_start(browser, path),
            lambda: _cold_start(browser, "/", *peer),
        )
    print(f"Cold start: curves {ours:.1f} s, a one-chart app {plain:.1f} s")


if __name__ == "__main__":
    main(clicks, canvas, start)
