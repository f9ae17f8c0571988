"""The command that starts the dashboard, as a real process."""

import os
from urllib.request import ProxyHandler, build_opener

from tests.support import processes
from tests.support.browser import serving


def test_one_browser_is_opened_at_the_dashboard(tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    opened.touch()
    browser.write_text(f'#!/bin/sh\necho "$1" >> "{opened}"\n')
    browser.chmod(0o755)
    on_a_desktop = os.environ | {"BROWSER": str(browser), "STREAMLIT_SERVER_HEADLESS": "false"}
    with serving(*processes.COMMAND, "app", "--port", env=on_a_desktop) as server:
        address = processes.wait_for(opened.read_text).strip()
        assert address == server.url
        assert b"<title>Streamlit" in build_opener(ProxyHandler({})).open(address).read()
    assert opened.read_text().split() == [server.url]
