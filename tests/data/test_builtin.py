"""Downloads, from a server on loopback."""

import gzip
import shutil
import zipfile
from pathlib import Path

import pytest

from layerscope import InputError
from layerscope.data.builtin import fetch
from layerscope.pipelines.inputs.check import checked, reading
from tests.support import servers


@pytest.fixture
def publish(tmp_path, monkeypatch):
    with servers.publishing(tmp_path, monkeypatch) as redirect:
        yield redirect


def test_a_download_is_checked_and_kept(publish, tmp_path):
    with zipfile.ZipFile(tmp_path / "made.zip", "w") as archive:
        archive.writestr("SST-2/train.tsv", 'sentence\tlabel\n"a dull film \t0\nfine \t1\n')
    publish("sst2", (tmp_path / "made.zip").read_bytes(), own_checksum=False)
    with pytest.raises(InputError, match=r"MD5 hash.*by hand"):
        checked("sst2")
    served = publish("sst2", (tmp_path / "made.zip").read_bytes())
    assert checked("sst2").items == ['"a dull film', "fine"]
    served.unlink()
    assert checked("sst2").columns == {"label": ["0", "1"]}


def test_a_web_page_in_place_of_fasta(publish):
    publish("scope40", b"<html>Are you a robot?</html>")
    with pytest.raises(InputError, match="FASTA"):
        checked("scope40")
    publish("scope40", b">d1 a.1.1.1 x\nmktayiakqr\n")
    assert checked("scope40").label == "superfamily"


def test_images_from_a_compressed_tar(publish, files, tmp_path):
    packed = shutil.make_archive(tmp_path / "made", "gztar", files, "images")
    publish("imagenette", Path(packed).read_bytes())
    assert reading(checked("imagenette"))["columns"] == {"label": 2}


def test_the_stated_checksum_is_that_of_the_public_file(publish, shared, tmp_path):
    content = gzip.decompress((shared / "data/ud/en_ewt-ud-train.conllu.gz").read_bytes())
    publish("ud-ewt", content, own_checksum=False)
    assert fetch("ud-ewt", tmp_path / "downloads", [], keep_headers=False).read_bytes() == content


def test_sotu_needs_no_download():
    found = reading(checked("sotu"))
    assert (found["label"], found["columns"]["era"]) == ("era", 5)
    assert 65_000 < found["items"] < 80_000
