"""The dashboard in a real browser: clicks, the map, a cold start, and memory under ten viewers."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psutil

import layerscope as ls
from benchmarks.timing import main, medians, race, seconds
from layerscope.results.library import all_runs, all_series, profile_run
from layerscope.results.profile import islands
from tests.support.browser import chromium, dots, marks, serving, settle

Targets = Callable[[Any], Iterator[tuple[Any, str]]]  # of a page: points, each with a name

_CHART = "[data-testid=stVegaLiteChart] .marks"
_ONE_CHART = """
import altair, pandas, streamlit
table = pandas.DataFrame({"x": range(13), "y": range(13)})
chart = altair.Chart(table).mark_circle(size=200).encode(x="x", y="y", tooltip=["x", "y"])
streamlit.header("One chart")
streamlit.altair_chart(chart.add_params(altair.selection_point()), on_select="rerun")
"""
# From the click until the script has run and the page has painted. A part that runs alone does not
# mark the page as busy; it ends with the server's last message, which is drawn within 10 ms.
_STOPWATCH = """() => { window.answered = new Promise((done, fail) => {
  const app = document.querySelector('[data-test-script-state]'), ended = new AbortController();
  let pressed, drawing, quiet;
  addEventListener('pointerdown', (e) => pressed = e.timeStamp, {once: true, capture: true});
  const painted = (then) => requestAnimationFrame(() => setTimeout(() => {
    const span = performance.now() - pressed;
    then(() => (ended.abort(), watcher.disconnect(), done(span)));
  }));
  const isIdle = () => app.dataset.testScriptState == 'notRunning';
  const watcher = new MutationObserver(() => isIdle() && painted((end) => end()));
  watcher.observe(app, {attributeFilter: ['data-test-script-state']});
  const heard = () => {
    [drawing, quiet].forEach(clearTimeout);
    const wait = (end) => own == drawing && isIdle() && (quiet = setTimeout(end, 1500));
    const own = drawing = setTimeout(() => painted(wait), 10);
  };
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    WebSocket.prototype.send = send;
    this.addEventListener('message', heard, {signal: ended.signal});
    this.send(message);
  };
  setTimeout(() => fail('The click had no answer'), 30000);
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
_DRAG = """async (slider, stop) => {
  const start = performance.now();
  slider.value = stop;
  slider.dispatchEvent(new Event('input'));
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""
_VIEWPORT = {"width": 1440, "height": 1000}


def _states() -> str:
    """Over 200,000 tokens."""
    return ls.induce_states("minilm", "sotu", limit=6500, layer=1, states=500, epochs=1).id


def _profile() -> str:
    """The gallery's largest."""
    shipped = (run for run in all_runs()[0] if run.in_gallery and run.kind == "profile")
    run = profile_run(max(shipped, key=lambda each: each.record.data.items))
    islands.make(run)  # else a worker would make its maps while the clicks are timed
    return run.id


def _last_layer() -> str:
    """Of the gallery's longest series."""
    chains = (each for each in all_series() if each.in_gallery and each.record.of == "depth")
    return max(chains, key=lambda each: len(each.runs)).runs[-1].id


def _scenes() -> list[tuple[str, Targets]]:
    """An address, and what is clicked there: the page's main picture or list."""
    profile, states = f"run={_profile()}", f"states={_states()}"
    layer = f"states={_last_layer()}"
    return [
        (f"/curves?{profile}", _stops),
        (f"/layers?{profile}", partial(_found, dots, r"(.+)")),
        (f"/compare?{profile}", _rows),
        (f"/state_map?{states}", partial(_found, dots, r"(.+)")),
        (f"/states?{states}", _rows),
        (f"/transitions?{states}&scope=around", partial(_middles, "[data-state]:not(.centre)")),
        (f"/histograms?{states}", partial(_found, marks, r"rank\s+(\d+)")),
        (f"/context?{layer}", partial(_found, partial(marks, chart=1), r"(layer\s+\d+)")),
        (f"/training?{layer}&{profile}", partial(_found, partial(marks, chart=2), r"tags\s+(\S+)")),
    ]


@contextmanager
def _one_chart() -> Iterator[tuple[object, ...]]:
    """The command of the least app that can be clicked: what Streamlit itself costs."""
    with tempfile.TemporaryDirectory() as scratch:
        (script := Path(scratch, "one_chart.py")).write_text(_ONE_CHART)
        local = ("--server.headless=true", "--server.address=127.0.0.1")
        quiet = "--browser.gatherUsageStats=false"
        yield sys.executable, "-m", "streamlit", "run", script, *local, quiet, "--server.port"


def _found(search: Any, pattern: str, page: Any) -> Iterator[tuple[Any, str]]:
    return ((point, match[1]) for point, match in search(page, pattern))


def _middles(selector: str, page: Any) -> Iterator[tuple[Any, str]]:
    for node in page.locator(selector).all()[::-1]:
        box = node.bounding_box()
        yield (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2), node.text_content()


def _stops(page: Any) -> Iterator[tuple[Any, str]]:
    box = page.locator(".st-key-slider").get_by_role("slider").bounding_box()
    for share in (0.3, 0.9, 0.5, 0.7):
        yield (box["x"] + share * box["width"], box["y"] + box["height"] / 2), str(share)


def _rows(page: Any) -> Iterator[tuple[Any, str]]:
    (table := page.get_by_test_id("stDataFrame").first).scroll_into_view_if_needed()
    box = table.bounding_box()
    for row in range(1, 9):
        yield (box["x"] + 30, box["y"] + 35 * (row + 1.5)), str(row)


def _click(page: Any, point: Any) -> float:
    page.mouse.move(*point, steps=2)
    page.wait_for_timeout(300)  # a table takes clicks only once it has seen the pointer
    page.evaluate(_STOPWATCH)
    page.mouse.click(*point)
    span = page.evaluate("window.answered")
    settle(page)
    page.wait_for_selector('[data-missing]:not([data-missing="0"])', state="detached")
    return float(span) / 1000


def _clicks(page: Any, targets: Targets) -> list[float]:
    """Three, on different marks."""
    spans, seen = [], set()
    for _ in range(3):
        point, key = next(each for each in targets(page) if each[1] not in seen)
        seen.add(key)
        spans.append(_click(page, point))
    return spans


def _summary(spans: list[float]) -> str:
    return f"{len(spans)} clicks: median {statistics.median(spans):.2f} s, worst {max(spans):.2f} s"


def clicks() -> None:
    scenes = _scenes()
    with chromium() as browser, serving() as server:
        page, spans = browser.new_page(viewport=_VIEWPORT), []
        for path, targets in scenes:
            start = time.perf_counter()
            page.goto(server.url + path)
            page.wait_for_selector("h2")
            page.wait_for_selector('[data-test-script-state="notRunning"]')
            opening = time.perf_counter() - start
            settle(page)
            spans += (own := _clicks(page, targets))
            print(f"{path}: first opened in {opening:.1f} s;", *(f"{n:.2f}" for n in own))
        print(f"Within a page, {_summary(spans)}", flush=True)
        # The last address names the profile too. Another would start a job for its maps.
        links = list(_middles("[data-testid=stSidebarNavLink]", page))[::-1]
        for _ in range(2):  # the first round reads the runs that these pages open on
            opened = [_click(page, point) for point, _ in links]
        print(f"In the menu, {_summary(opened)};", *(f"{n:.2f}" for n in opened))
        print(f"All {_summary(spans + opened)}")
        alone = psutil.Process(server.pid).memory_info().rss
        viewers = [browser.new_page() for _ in scenes]
        for viewer, (path, _) in zip(viewers, scenes, strict=True):
            viewer.goto(server.url + path)
        for viewer in viewers:
            settle(viewer)
        crowd = psutil.Process(server.pid).memory_info().rss
        print(f"Server memory: {alone / 1e6:.0f} MB with one, {crowd / 1e6:.0f} MB with ten")
    with chromium() as browser, _one_chart() as peer, serving(*peer) as server:
        page = browser.new_page(viewport=_VIEWPORT)
        [reload] = race(lambda: _open(page, server.url, _CHART))
        click = statistics.median(_clicks(page, partial(_found, marks, r"x\s+(\d+)")))
        print(f"A one-chart app: a click {click:.2f}, a reload {reload:.2f}")


def _open(page: Any, url: str, picture: str) -> None:
    page.goto(url)
    page.locator(picture).first.evaluate("() => new Promise(requestAnimationFrame)")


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


def slider() -> None:
    """Dragging through the State maps of a series."""
    with chromium() as browser, serving() as server:
        page, spans = browser.new_page(viewport=_VIEWPORT), []
        page.goto(f"{server.url}/state_map?states={_last_layer()}")
        page.wait_for_selector(".view[data-seen]")
        fetching = seconds(lambda: page.wait_for_selector('[data-missing="0"]', state="attached"))
        track = page.locator(".st-key-slider").get_by_role("slider")
        for stop in range(int(track.get_attribute("max"))):
            spans.append(track.evaluate(_DRAG, stop))
    print(f"The other layers are there {fetching:.1f} s after the first map")
    print(f"Each then shows in a median {statistics.median(spans):.0f} ms")


def _cold_start(browser: Any, path: str, picture: str, *command: object) -> float:
    page, start = browser.new_page(viewport=_VIEWPORT), time.perf_counter()
    with serving(*command) as server:
        _open(page, server.url + path, picture)
        span = time.perf_counter() - start
    page.close()
    return span


def start() -> None:
    """From the command, with nothing in the browser's cache."""
    with chromium() as browser, _one_chart() as peer:
        home, curves, plain = medians(
            lambda: _cold_start(browser, "/", '[class*="st-key-finding"] img'),
            lambda: _cold_start(browser, "/curves", _CHART),
            lambda: _cold_start(browser, "/", _CHART, *peer),
        )
    print(f"To the first picture of a one-chart app: {plain:.1f} s")
    for name, span in (("Home", home), ("a link to Curves", curves)):
        print(f"Of {name}: {span:.1f} s, {span / plain:.2f} times as long")


if __name__ == "__main__":
    main(clicks, canvas, slider, start)
