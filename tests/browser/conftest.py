import os
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from layerscope.store.workspace import gallery_folder
from tests.support import browser

_FOLDERS = ("LAYERSCOPE_WORKSPACE", "LAYERSCOPE_GALLERY")

expect.set_options(timeout=90_000)


@pytest.fixture(scope="package")
def chromium(require):
    require(browser.chromium_path(), "Chromium is not on PATH, and CHROMIUM does not name it")
    with browser.chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def _profile(chromium):
    """One for all tests, so that Streamlit's scripts are cached. Nothing else is remembered."""
    context = chromium.new_context(viewport={"width": 1440, "height": 1100})
    context.add_init_script("try { localStorage.clear() } catch {}")
    context.set_default_timeout(90_000)
    return context


@pytest.fixture
def open_page(_profile):
    """Opens an address in a new tab. No page may ask anything of another host."""
    asked, errors = [], []

    def opened(address):
        page = _profile.new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        return page

    yield opened
    for page in _profile.pages:
        page.close()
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
