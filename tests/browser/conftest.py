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


@pytest.fixture
def open_page(chromium):
    """Opens an address in a new browser profile. No page may ask anything of another host."""
    contexts, foreign, errors = [], [], []

    def guard(route):
        if urlsplit(route.request.url).hostname in ("127.0.0.1", None):
            route.continue_()
        else:
            foreign.append(route.request.url)
            route.abort()

    def opened(address):
        contexts.append(chromium.new_context(viewport={"width": 1440, "height": 1100}))
        contexts[-1].route("**/*", guard)
        page = contexts[-1].new_page()
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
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
