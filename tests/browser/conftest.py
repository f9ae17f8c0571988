from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support import browser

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


@pytest.fixture
def app(workspace):
    with browser.serving() as server:
        yield server.url
