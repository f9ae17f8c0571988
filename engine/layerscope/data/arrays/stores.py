"""Files of named arrays: NumPy, HDF5, safetensors, PyTorch, and folders of them.

Nothing is unpickled, and no array is read before it is indexed. A memory map is opened anew each
time, because the pages that a live one has touched count as our memory.
"""

import json
import math
import posixpath
import struct
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from layerscope import progress
from layerscope.data import limits
from layerscope.data.arrays.array import SHAPES, Array, Arrays, check_room
from layerscope.data.dataset import add_note, distinct
from layerscope.data.files import InputFile, Member
from layerscope.data.text import reading
from layerscope.errors import InputError, listing

IN_FOLDERS = ".npy .pt .pth"
_TYPES = {"F64": "f8", "F32": "f4", "F16": "f2", "BF16": "u2", "BOOL": "?"} | {
    f"{sign}{8 * size}": f"{sign.lower()}{size}" for sign in "IU" for size in (1, 2, 4, 8)
}


def read_numpy(source: InputFile) -> Arrays:
    path = source.plain
    if source.start.startswith(b"\x93NUMPY"):
        return {"vectors": _npy(Member(path))}
    if source.start.startswith(b"\x80"):
        return refuse_pickle(source)
    if not source.start.startswith(b"PK"):
        raise InputError(f"{source.path.name} is not a NumPy file. Save it with numpy.save.")
    archive = zipfile.ZipFile(path)
    members = archive.infolist()
    limits.check(len(members), limits.ARCHIVE_MEMBERS, "arrays")
    limits.check(sum(each.file_size for each in members), limits.ARCHIVE_BYTES, "bytes unpacked")

    @lru_cache(maxsize=1)
    def unpacked(member: zipfile.ZipInfo) -> np.ndarray:
        check_room(member.file_size, "one compressed array")
        with archive.open(member) as file:
            return npy.read_array(file, allow_pickle=False)

    def array(member: zipfile.ZipInfo) -> Array:
        if member.compress_type == zipfile.ZIP_STORED and member.file_size > limits.TEXT_BYTES:
            sizes = Member(path, extent=(member.header_offset + 26, 4)).content()
            start = member.header_offset + 30 + sum(struct.unpack("<HH", sizes))
            return _npy(Member(path, extent=(start, member.file_size)))
        with archive.open(member) as file:  # read whole, which also checks its CRC
            shape, _, dtype = _header(file)
        return Array(shape, dtype.kind, lambda at: unpacked(member)[at])

    arrays = {m.filename[:-4]: array(m) for m in members if m.filename.endswith(".npy")}
    return arrays or read_torch(source)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    is_first = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)


def _npy(member: Member) -> Array:
    if member.member:
        return Array.of(np.load(member.file(), allow_pickle=False))
    with member.path.open("rb") as file:
        file.seek(member.extent[0] if member.extent else 0)
        shape, is_fortran, dtype = _header(file)
        order = "F" if is_fortran else "C"
        return Array(shape, dtype.kind, _mapped(member.path, dtype, file.tell(), shape, order))


def _mapped(path: Path, dtype: Any, offset: int, shape: Any, order: Any) -> Callable[[Any], Any]:
    return lambda at: np.array(np.memmap(path, dtype, "r", offset, shape, order)[at])


def read_safetensors(source: InputFile) -> Arrays:
    """The library checks the file. It cannot give bfloat16 without torch, so we map the bytes."""
    from safetensors import safe_open

    path = source.plain
    with safe_open(path, "np") as checked, path.open("rb") as file:
        names, size = checked.keys(), int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(size))

    def array(name: str, dtype: str, shape: list[int], data_offsets: list[int]) -> Array:
        if dtype not in _TYPES:
            raise InputError(f"'{name}' is of type {dtype}. Save it as float32 or bfloat16.")
        take = _mapped(path, "<" + _TYPES[dtype], 8 + size + data_offsets[0], tuple(shape), "C")
        if dtype == "BF16":  # the upper half of a float32
            return Array(tuple(shape), "f", lambda at: (take(at).astype("u4") << 16).view("f4"))
        return Array(tuple(shape), np.dtype(_TYPES[dtype]).kind, take)

    return {name: array(name, **header[name]) for name in names}


def read_hdf5(source: InputFile) -> Arrays:
    import h5py

    file, links = h5py.File(source.plain, "r"), list[tuple[str, Any]]()

    def gather(name: str, link: Any) -> bool | None:
        links.append((name, link))
        return len(links) > limits.ITEMS or None  # anything but None ends the walk

    file.visititems_links(gather)
    limits.check(len(links), limits.ITEMS, "arrays")
    names, arrays, elsewhere, size = [], [], [], 0

    def take(name: str, at: Any) -> np.ndarray:
        return np.asarray(file[name][at])

    for name, link in links:
        limits.check_depth(name.count("/"))
        data = file[name] if isinstance(link, h5py.HardLink) else None
        if isinstance(data, h5py.Group | h5py.Datatype):
            continue
        if data is None or data.external or data.is_virtual:
            elsewhere.append(name)
            continue
        shape = data.shape or ()
        size += math.prod(shape) * data.dtype.itemsize
        limits.check(size, limits.ARCHIVE_BYTES, "bytes when unpacked")
        id = data.attrs.get("original_id", name)  # bio_embeddings renames what it is given
        names.append(id.decode() if isinstance(id, bytes) else str(id))
        kind = "S" if h5py.check_string_dtype(data.dtype) else data.dtype.kind.replace("O", "V")
        if kind == "S":
            limits.check(data.nbytes, limits.TEXT_BYTES, "bytes of text when unpacked")
        arrays.append(Array(shape, kind, partial(take, name)))
    said = f"Did not follow {{}} to other places or files: {listing(elsewhere, 3)}."
    add_note(source.notes, len(elsewhere), "link", said)
    return dict(zip(distinct(names), arrays, strict=True))


def is_torch(source: InputFile) -> bool:
    """By its content too: .pt is also the suffix of Portuguese text."""
    is_binary = source.start.startswith((b"PK", b"\x80"))
    return is_binary and source.suffix in (".pt", ".pth", ".bin", ".ckpt")


def read_torch(source: InputFile) -> Arrays:
    return _from_torch(source, Member(source.plain), "")


def read_folder(source: InputFile) -> Arrays:
    """A file for each layer, or for each item."""
    names = source.named(IN_FOLDERS)
    held = (source.members[name] for name in names if not name.endswith(".npy"))
    check_room(sum(m.path.stat().st_size for m in held if not m.member and not m.extent), "all")
    folder = posixpath.commonpath([posixpath.dirname(name) for name in names])
    arrays: Arrays = {}
    for name in progress.track(names, "Opening the files"):
        member, stem = source.members[name], name[len(folder) :].lstrip("/").rpartition(".")[0]
        with reading(name):
            is_npy = name.lower().endswith(".npy")
            found = {stem: _npy(member)} if is_npy else _from_torch(source, member, stem)
        if twice := arrays.keys() & found.keys():
            raise InputError(f"Two files hold {listing(twice, 1)}, one is {name}. Remove one.")
        arrays |= found
    others = sorted(set(source.members) - set(names))
    add_note(source.notes, len(others), "other file", f"Skipped {{}}: {listing(others, 3)}.")
    return arrays


def _from_torch(source: InputFile, member: Member, name: str) -> Arrays:
    content = source.load_torch(member.file(), name or source.path.name)
    if isinstance(content, dict) and isinstance(content.get("label"), str):  # fair-esm's extract.py
        kinds = ("mean_representations", "representations", "bos_representations")
        if kind := next((kind for kind in kinds if kind in content), None):
            said = f"Read the '{kind}' of fair-esm's files."
            if said not in source.notes:
                source.notes.append(said)
            name, content = (content["label"].split() or [name])[0], content[kind]
    return dict(flattened(content, name))


def flattened(value: Any, name: str, depth: int = 1) -> Iterator[tuple[str, Array]]:
    """The arrays in nested dicts and lists, named by the way to them."""
    limits.check_depth(depth)
    if isinstance(value, list | tuple) and value and not np.isscalar(value[0]):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for key, each in limits.capped(value.items(), limits.ITEMS, "arrays"):
            yield from flattened(each, f"{name}/{key}".removeprefix("/"), depth + 1)
    else:
        yield name or "vectors", Array.of(value)


def refuse_pickle(source: InputFile) -> Arrays:
    raise InputError(
        f"{source.path.name} is a pickle, which could run code, so it is not opened. Load it "
        f"yourself if you trust it, and write it with numpy.save. {SHAPES}"
    )
