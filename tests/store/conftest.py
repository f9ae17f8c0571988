import json
import shutil
from pathlib import Path

import pytest

RELEASE = Path(__file__).parents[1] / "release" / "8bcaeaf.tar.xz"


@pytest.fixture
def released(tmp_path):
    """Makes this test's workspace the one that 8bcaeaf wrote, with its exports in bundles/.

    Gives what that release said of each run, by name.
    """
    shutil.unpack_archive(RELEASE, tmp_path, filter="data")
    return json.loads((tmp_path / "expected.json").read_text())
