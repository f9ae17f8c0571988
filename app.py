"""The dashboard's entry: `streamlit run app.py`."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from layerscope.startup import collect_seldom

_IMPORTING = threading.Lock()  # two threads that import one library may each get half of it


def main() -> None:
    with _IMPORTING:
        from pages.widgets import shell

    shell.navigation().run()


def _import_ahead() -> None:
    """This takes about as long as a browser takes to load Streamlit."""
    with _IMPORTING:
        from layerscope.jobs import preview  # noqa: F401
        from layerscope.results import previews  # noqa: F401


@asynccontextmanager
async def _starting(_: object) -> AsyncIterator[None]:
    collect_seldom()
    if not st.get_option("server.headless"):  # Streamlit opens a browser for no App
        host = st.get_option("server.address")
        is_local = host in (None, "0.0.0.0") or ":" in host
        address = f"http://{'localhost' if is_local else host}:{st.get_option('server.port')}"
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    threading.Thread(target=_import_ahead, daemon=True).start()
    yield


# As a plain script, this file would be skipped for a link to a file of pages/ on a fresh server.
app = st.App(main, lifespan=_starting)

if __name__ == "__main__":  # under Streamlit's AppTest
    main()
