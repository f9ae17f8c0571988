import os

import pytest


@pytest.fixture(autouse=True)
def kept_workspace(workspace, monkeypatch):
    """With LAYERSCOPE_TEST_WORKSPACE, the long checks keep their work there and can resume."""
    if kept := os.environ.get("LAYERSCOPE_TEST_WORKSPACE"):
        monkeypatch.setenv("LAYERSCOPE_WORKSPACE", kept)
