import pytest
from streamlit import config


@pytest.fixture(autouse=True)
def on_loopback():
    config.set_option("server.address", "127.0.0.1")
