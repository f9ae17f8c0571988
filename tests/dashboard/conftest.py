import pytest
from streamlit import config

from layerscope.jobs.queue import Queue


@pytest.fixture(autouse=True)
def on_loopback():
    config.set_option("server.address", "127.0.0.1")


@pytest.fixture
def gallery(gallery, monkeypatch):
    """Opening a profile queues its maps, for which these tests need no worker."""
    monkeypatch.setattr(Queue, "start_worker", lambda _: None)
