"""Past a limit: a refusal, within 2 GB of memory."""

import gzip
import resource
import sys
import zipfile

import pyarrow as pa
import pyarrow.feather
import pytest
from PIL import Image

from layerscope import InputError
from layerscope.data import limits
from layerscope.pipelines.inputs.check import checked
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
        (rows, "t.csv"),
        (arrow_dictionary, "t.arrow"),
        (pixels, "t.png"),
    ],
)
def test_a_runaway_file_is_refused_before_it_fills_memory(tmp_path, make, name):
    make(tmp_path / name)
    assert "limit" in processes.refusal(
        processes.run("check", tmp_path / name, preexec_fn=cap_memory)
    ).replace("--limit", "")


@pytest.mark.parametrize(
    ("make", "name"),
    [(items, "t.txt"), (nesting, "t.json"), (arrow_rows, "t.arrow"), (members, "t.zip")],
)
def test_one_too_many(tmp_path, monkeypatch, make, name):
    monkeypatch.setattr(limits, "ITEMS", 40_000)
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 100)
    make(tmp_path / name)
    with pytest.raises(InputError, match=r"more than (40,000|100|64) "):
        checked(tmp_path / name)
