"""Past a limit: a refusal, from a real process that may use 2 GB."""

import gzip
import resource
import sys
import zipfile

import pyarrow as pa
import pyarrow.feather
import pytest
from PIL import Image

from layerscope.data import limits
from tests.support import processes


def unpacked_size(path):
    path.write_bytes(gzip.compress(b"a" * (1 << 24)) * 400)


def items(path):
    path.write_text("a b\n" * (limits.ITEMS + 1))


def rows(path):
    path.write_text("text,label\n" + "a,b\n" * (limits.ITEMS + 1))


def nesting(path):
    path.write_text('{"a":' * 100_000 + "1" + "}" * 100_000)


def arrow_rows(path):
    pyarrow.feather.write_feather(pa.table({"text": ["a"] * (limits.ITEMS + 1)}), path)


def arrow_dictionary(path):
    column = pa.DictionaryArray.from_arrays([0] * 100_000, ["a" * 100_000])
    pyarrow.feather.write_feather(pa.table({"text": column}), path)


def pixels(path):
    Image.new("1", (20_000, 20_000)).save(path)


def members(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.png", b"")
        archive.filelist *= limits.ARCHIVE_MEMBERS + 1


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.parametrize(
    ("make", "name"),
    [
        (unpacked_size, "t.txt.gz"),
        (items, "t.txt"),
        (rows, "t.csv"),
        (nesting, "t.json"),
        (arrow_rows, "t.arrow"),
        (arrow_dictionary, "t.arrow"),
        (pixels, "t.png"),
        (members, "t.zip"),
    ],
)
def test_refusal(tmp_path, make, name):
    make(tmp_path / name)
    assert "limit" in processes.refusal(
        processes.run("check", tmp_path / name, preexec_fn=cap_memory)
    ).replace("--limit", "")
