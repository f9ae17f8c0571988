"""Reads the vectors that a user gives. PyTorch's files open here, since `data` imports no torch."""

import io
import pickle
import warnings
import zipfile
from pathlib import Path
from typing import Any

from layerscope.data import limits
from layerscope.data.arrays.array import check_room
from layerscope.data.vectors.read import Imported, read_vectors
from layerscope.errors import InputError
from layerscope.options import ReadOptions
from layerscope.store.workspace import Workspace


def given_vectors(arrays: Any, items: Any, options: ReadOptions) -> Imported:
    downloads = Workspace.locate(options.workspace).downloads
    return read_vectors(arrays, items, options, downloads, _load_torch)


def _load_torch(file: Path | io.BytesIO, name: str) -> Any:
    import torch

    if zipfile.is_zipfile(file):
        check_room(sum(each.file_size for each in zipfile.ZipFile(file).infolist()), name)
    if isinstance(file, io.BytesIO):
        file.seek(0)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of the pickle's protocol
            return _as_numpy(torch.load(file, map_location="cpu", weights_only=True), 1)
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{name} is a PyTorch file that holds more than tensors, and loading it could run "
            "code. If you trust it, load it yourself and convert: numpy.save('vectors.npy', "
            "tensor.float().numpy())."
        ) from error


def _as_numpy(value: Any, depth: int) -> Any:
    limits.check_depth(depth)
    if isinstance(value, dict):
        return {key: _as_numpy(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_numpy(each, depth + 1) for each in value]
    if not hasattr(value, "detach"):
        return value
    is_narrow = value.is_floating_point() and value.element_size() < 4  # NumPy lacks bfloat16
    return (value.float() if is_narrow else value).detach().numpy()
