import os
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from layerscope.store.workspace import gallery_folder
from tests.support import browser

_FOLDERS = ("LAYERSCOPE_WORKSPACE", "LAYERSCOPE_GALLERY")
# Spinners and fades are drawn sixty times a second, without a GPU.
_PLAIN = """
const still = new CSSStyleSheet();
still.replaceSync("* { animation: none !important; transition: none !important }");
document.adoptedStyleSheets = [still];
try { localStorage.clear(); sessionStorage.clear() } catch {}
"""

expect.set_options(timeout=180_000)


@pytest.fixture(scope="package")
def _tab(require, tmp_path_factory):
    """One for all tests, since a new one takes twice as long to load Streamlit's scripts."""
    require(browser.chromium_path(), "Chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        profile = playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("chromium"),
            executable_path=browser.chromium_path(),
            args=browser.QUIET,
        )
        profile.add_init_script(_PLAIN)
        profile.set_default_timeout(180_000)
        yield browser.watched(profile.pages[0])
        profile.close()


@pytest.fixture
def open_page(_tab):
    """Opens an address in the tab, which a test leaves open. No page may ask another host."""
    asked, errors = [], []
    listeners = {
        "request": lambda request: asked.append(request.url),
        "pageerror": lambda error: errors.append(error),
    }
    for event, listener in listeners.items():
        _tab.on(event, listener)
    _tab.set_viewport_size({"width": 1440, "height": 1100})

    def opened(address):
        _tab.goto(address)
        return _tab

    yield opened
    for event, listener in listeners.items():
        _tab.remove_listener(event, listener)
    _tab.unroute_all()
    _tab.goto("about:blank")
    _tab.mouse.move(0, 0)
    foreign = [url for url in asked if urlsplit(url).hostname not in ("127.0.0.1", None)]
    assert (foreign, errors) == ([], [])


@pytest.fixture(scope="package")
def _server(tmp_path_factory):
    """One for all tests. It finds its workspace and gallery through links, which each test sets."""
    links = tmp_path_factory.mktemp("server")
    env = os.environ | {name: str(links / name) for name in _FOLDERS}
    with browser.serving(*browser.STREAMLIT, env=env, cwd=links) as server:
        yield server.url, links


@pytest.fixture
def app(_server, workspace, request):
    if "gallery" in request.fixturenames:
        request.getfixturevalue("gallery")
    url, links = _server
    for name, folder in zip(_FOLDERS, (workspace, gallery_folder()), strict=True):
        (links / name).unlink(missing_ok=True)
        (links / name).symlink_to(folder)
    return url
