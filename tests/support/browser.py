"""The real app in headless Chromium. The dashboard benchmark uses this too."""

import io
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from layerscope.store.workspace import APP_FOLDER
from tests.support import processes

STREAMLIT = (
    sys.executable, "-m", "streamlit", "run", APP_FOLDER / "app.py", "--server.headless=true",
    "--server.port",
)  # fmt: skip
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",  # which a headless Chromium would imitate, at four times the cost of a frame
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def chromium_path():
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("CHROMIUM") or next(filter(None, found), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)


@contextmanager
def serving(*command, port=None, **settings):
    """Runs `layerscope app`, or another command that takes its port last."""
    port = port or processes.free_port()
    command = command or (*processes.COMMAND, "app", "--no-browser", "--port")
    server = subprocess.Popen(
        [*map(str, command), str(port)], stdout=subprocess.DEVNULL, **settings
    )
    server.url = f"http://127.0.0.1:{port}"
    try:
        processes.wait_for(lambda: server.poll() is not None or processes.listening(port))
        assert server.poll() is None
        yield server
    finally:
        server.kill()
        server.wait()


def settle(page):
    """Wait until the script has run and its charts are drawn."""
    page.wait_for_selector("h2")
    for _ in range(2):
        page.wait_for_timeout(300)
        page.wait_for_selector('[data-test-script-state="notRunning"]')
    page.wait_for_function(
        """[...document.querySelectorAll('[data-testid=stVegaLiteChart]')]
           .every(chart => chart.querySelector('.marks'))"""
    )
    assert not page.get_by_test_id("stException").count()
    if page.locator('[class*="st-key-canvas"]').count():
        page.wait_for_selector(".stage > svg g g, .stage > svg text", state="attached")


def arrive(page, **choices):
    """Wait for these in the URL. A page writes it last, so it may be stale beside new text."""
    page.wait_for_url(lambda url: choices.items() <= dict(parse_qsl(urlsplit(url).query)).items())
    settle(page)


def go(page, title):
    page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
    settle(page)


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def marks(page, pattern, chart=0):
    """Points of a chart whose tooltip fits `pattern`, with the match: hovers as a person would."""
    element = page.get_by_test_id("stVegaLiteChart").nth(chart)
    pixels = np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB"), int)
    box = element.bounding_box()
    ink = abs(pixels - pixels[0, 0]).sum(2) > 90
    solid = ink[1:-1, 1:-1] & ink[:-2, 1:-1] & ink[2:, 1:-1] & ink[1:-1, :-2] & ink[1:-1, 2:]
    for y, x in np.random.default_rng(0).permutation(np.argwhere(solid))[:400]:
        point = (box["x"] + x + 1.5, box["y"] + y + 1.5)
        page.mouse.move(*point)
        page.wait_for_timeout(30)
        tip = page.evaluate("document.querySelector('#vg-tooltip-element.visible')?.innerText")
        if match := re.search(pattern, tip or ""):
            yield point, match


def dots(page, pattern):
    """As `marks`, for the points of a map."""
    canvas = page.locator(".view[data-seen] canvas")
    pixels = np.asarray(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB"), int)
    box, found = canvas.bounding_box(), np.argwhere(np.ptp(pixels, axis=2) > 60)[:, ::-1]
    points = (
        np.random.default_rng(0).permutation(found)[:400] + np.array([box["x"], box["y"]])
    ).tolist()
    for point, tip in zip(points, tooltips(page, points), strict=True):
        if match := re.search(pattern, tip):
            page.mouse.move(*point)
            yield point, match


def tooltips(page, points):
    """What a map says at each point. One call, since a real pointer takes a frame for each."""
    return page.locator(".view[data-seen] .stage > svg").evaluate(
        """(picture, points) => points.map(([clientX, clientY]) => {
          picture.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
          const tip = picture.getRootNode().querySelector(".tooltip");
          return tip.hidden ? "" : [...tip.children].map((line) => line.textContent).join("\\n");
        })""",
        points,
    )


def click_dot(page, pattern):
    point, match = next(dots(page, pattern))
    page.mouse.click(*point)
    settle(page)
    return match


def click_mark(page, pattern, chart=0):
    point, match = next(marks(page, pattern, chart))
    page.mouse.click(*point)
    settle(page)
    return match


def click_row(page, row, table=0):
    element = page.get_by_test_id("stDataFrame").nth(table)
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    point = (box["x"] + 30, box["y"] + 35 * (row + 1.5))
    page.mouse.move(*point, steps=5)
    page.wait_for_timeout(300)  # the grid takes clicks only once it has seen the pointer
    page.mouse.click(*point)
    settle(page)


def cells(page, table=0):
    """The text of a table's visible cells, from its accessible copy."""
    grid = page.get_by_test_id("stDataFrame").nth(table).locator("td")
    grid.first.wait_for(state="attached")
    return grid.all_text_contents()
