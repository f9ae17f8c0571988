"""The dashboard's entry: `streamlit run app.py`."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st


def main() -> None:
    from pages.widgets import shell  # the server listens meanwhile

    shell.navigation().run()


@asynccontextmanager
async def _with_browser(_: object) -> AsyncIterator[None]:
    """Streamlit opens a browser for a script, but not for an App."""
    if not st.get_option("server.headless"):
        host = st.get_option("server.address")
        is_local = host in (None, "0.0.0.0") or ":" in host
        address = f"http://{'localhost' if is_local else host}:{st.get_option('server.port')}"
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    yield


# As a plain script, this file would be skipped for a link to a file of pages/ on a fresh server.
app = st.App(main, lifespan=_with_browser)

if __name__ == "__main__":  # under Streamlit's AppTest
    main()
