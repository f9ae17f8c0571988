"""The real app in headless Chromium. The dashboard benchmark uses this too.

While a script runs, its old elements stand beside the new ones, and Playwright fails at once on
a locator that matches twice. So use `control`, `press` and `shown`, and give `expect` a list.
"""

import io
import math
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from layerscope.startup import APP_FOLDER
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
_CHART_TIPS = """points => points.map(point => {
  const [clientX, clientY] = point ?? [];
  const under = point && document.elementFromPoint(clientX, clientY);
  const tell = (kind) =>
    under?.dispatchEvent(new PointerEvent(kind, { clientX, clientY, bubbles: true }));
  tell("pointermove");
  const tip = document.querySelector("#vg-tooltip-element.visible")?.innerText ?? "";
  tell("pointerout");
  return tip;
})"""
_scripts = WeakKeyDictionary()  # of the pages that are watched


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


class _Script:
    """What the messages tell. The page itself looks idle until the server has answered."""

    def __init__(self, socket):
        self.due, self.is_running = 0, False
        socket.on("framesent", lambda frame: self._sent(BackMsg.FromString(frame)))
        socket.on("framereceived", lambda frame: self._received(ForwardMsg.FromString(frame)))

    def _sent(self, message):
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            # A fragment that has gone meanwhile gets no answer.
            self.due = time.monotonic() + (10 if message.rerun_script.fragment_id else math.inf)

    def _received(self, message):
        if message.HasField("new_session"):
            self.due, self.is_running = 0, True
        elif message.HasField("script_finished"):
            self.is_running &= message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN


def watched(page):
    """Lets `settle` wait for a slow server too."""
    page.on("websocket", lambda socket: _scripts.update({page: _Script(socket)}))
    return page


def _is_busy(page):
    script = _scripts.get(page)
    return script and (time.monotonic() < script.due or script.is_running)


def until(page, condition):
    """As `wait_for`, while the page's events come in."""
    return processes.wait_for(lambda: condition() or page.wait_for_timeout(50), pause=0)


def _outlast_delays(page):
    """Widgets hold back a change for up to 200 ms. A page's timers keep their order under load."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 250)))")


def settle(page):
    """Wait until the script has run and its charts are drawn."""
    page.wait_for_selector("h2")
    for _ in range(2):
        _outlast_delays(page)
        until(page, lambda: not _is_busy(page))
        page.wait_for_selector('[data-test-script-state="notRunning"]')
    page.wait_for_function(
        """[...document.querySelectorAll('[data-testid=stVegaLiteChart]')]
           .every(chart => chart.querySelector('.marks'))"""
    )
    assert not page.get_by_test_id("stException").count()
    if page.locator('[class*="st-key-canvas"]').count():
        page.wait_for_selector(".stage > svg g g, .stage > svg text", state="attached")


def control(within, role, name=None, **settings):
    """The one visible control of this role and name, once there is just one."""
    found = within.get_by_role(role, name=name, **settings)
    expect(found).to_have_count(1)
    return found.first


def press(within, name, role="button", **settings):
    """Only once the script has ended, since a rerun that is under way can swallow a click."""
    found = control(within, role, name, **settings)
    until(found.page, lambda: not _is_busy(found.page))
    found.click()


def shown(page, text):
    """Wait until the text can be seen, however often it stands on the page."""
    page.get_by_text(text).filter(visible=True).first.wait_for()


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
    found = np.random.default_rng(0).permutation(np.argwhere(solid))[:400, ::-1]
    points = (found + np.array([box["x"], box["y"]]) + 1.5).tolist()
    for point, tip in zip(points, page.evaluate(_CHART_TIPS, points), strict=True):
        if re.search(pattern, tip):
            page.mouse.move(*point)  # a real pointer, which takes a frame for each point
            if match := re.search(pattern, page.evaluate(_CHART_TIPS, [None])[0]):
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
    _outlast_delays(page)  # the grid takes clicks only once it has seen the pointer
    page.mouse.click(*point)
    settle(page)


def cells(page, table=0):
    """The text of a table's visible cells, from its accessible copy."""
    grid = page.get_by_test_id("stDataFrame").nth(table).locator("td")
    grid.first.wait_for(state="attached")
    return grid.all_text_contents()
