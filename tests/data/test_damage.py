"""A container that is cut short or has a flipped byte is read, or gets one message."""

import gzip
import io
import shutil
import tarfile
from contextlib import suppress

import h5py
import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file

from layerscope import InputError
from layerscope.pipelines.inputs.check import checked
from tests.support import corpus

FRAME = pd.DataFrame({"text": corpus.sentences(24, 0), "label": ["a", "b"] * 12})
X = np.random.default_rng(0).normal(size=(24, 3))
PLACES = 30


def hdf5(path):
    with h5py.File(path, "w") as file:
        file["x"] = X


def archive(fill):
    def write(path):
        (folder := path.with_suffix("")).mkdir()
        fill(folder)
        shutil.make_archive(folder, path.suffix[1:], folder)

    return write


WRITERS = {
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "t.parquet": FRAME.to_parquet,
    "t.feather": lambda path: FRAME.to_feather(path, compression="uncompressed"),
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(FRAME.to_csv().encode())),
    "x.npz": lambda path: np.savez_compressed(path, x=X),
    "x.h5": hdf5,
    "x.safetensors": lambda path: save_file({"x": X}, path),
    "shards.zip": archive(lambda folder: FRAME.to_parquet(folder / "a.parquet")),
    "arrays.zip": archive(lambda folder: np.save(folder / "a.npy", X)),
    "images.zip": archive(lambda folder: corpus.write_images(folder, 1)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_damage_anywhere(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    whole = path.read_bytes()
    assert len(checked(path))
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match=name):
        checked(path)
    for place in np.linspace(0, len(whole) - 1, PLACES, dtype=int):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        with suppress(InputError):
            checked(path)


def test_a_damaged_header_is_not_the_end_of_a_tar(tmp_path):
    archive(lambda folder: corpus.write_images(folder, 2))(path := tmp_path / "images.tar")
    whole = path.read_bytes()
    with tarfile.open(fileobj=io.BytesIO(whole)) as packed:
        last = packed.getmembers()[-1].offset
    path.write_bytes(whole[:last] + b"?" + whole[last + 1 :])
    with pytest.raises(InputError, match=r"images\.tar"):
        checked(path)
