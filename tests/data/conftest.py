import pytest

from layerscope.pipelines.inputs.check import checked


@pytest.fixture
def read(tmp_path):
    """Write a file and read it as the commands do."""

    def write_and_read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return checked(path, **options)

    return write_and_read
