"""An immutable result on disk: a manifest beside Parquet and safetensors files.

A run is such a folder. So is each later result, under the run's `side/`.
"""

import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from safetensors.numpy import load

from layerscope.errors import InputError
from layerscope.store import quotes, upgrade
from layerscope.store.arrays import serialise
from layerscope.store.files import partial_name, write_bytes, write_json, writing
from layerscope.store.manifest import FORMAT, AnyManifest, Manifest, RunManifest
from layerscope.store.tables import check

M = TypeVar("M", bound=Manifest)

_MANIFEST = "manifest.json"
_CHECKED_AT_ONCE = 1 << 20  # bytes. A larger file is checked when it is read, so lists stay quick


class DamagedError(InputError):
    def __init__(self, path: Path, cause: str) -> None:
        what = f"Run {path.name}"
        if path.parent.name == "side":
            what = f"The later result {path.name} of run {path.parent.parent.name}"
        super().__init__(
            f"{what} is damaged ({cause}). Repeat the command that made it, or import a good "
            "export; your names and marks are kept."
        )


def _seal(manifest: dict[str, Any]) -> int:
    """The checksum of a manifest, which covers those of its files."""
    others = {name: value for name, value in manifest["checksums"].items() if name != _MANIFEST}
    return zlib.crc32(json.dumps(manifest | {"checksums": others}, sort_keys=True).encode())


def _is_sealed(manifest: dict[str, Any]) -> bool:
    checksums = manifest.get("checksums")
    return isinstance(checksums, dict) and checksums.get(_MANIFEST) == _seal(manifest)


class Folder:
    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        with self._reading(_MANIFEST):
            stored = json.loads((path / _MANIFEST).read_bytes())
            # If it was sealed in today's format, the number itself is damaged.
            if stored["format"] > FORMAT and not _is_sealed(stored | {"format": FORMAT}):
                raise InputError(
                    f"Run {name or path.name} is in format {stored['format']}, and this "
                    f"layerscope reads up to format {FORMAT}. Upgrade layerscope to open it."
                )
            self._checksums: dict[str, int] = stored.get("checksums", {})
            if not self._checksums:
                upgrade.check_manifest(stored)
            elif not _is_sealed(stored):
                raise DamagedError(path, f"{_MANIFEST} has changed")
            self.manifest: dict[str, Any] = upgrade.manifest(stored)
            self.record: AnyManifest = msgspec.convert(self.manifest, AnyManifest)
            self.manifest |= self.record.derived()
        for file, size in self.record.files.items():
            with self._reading(file):
                if Path(file).name != file or (path / file).stat().st_size != size:
                    raise DamagedError(path, f"{file} has the wrong size")
                if self._checksums and size <= _CHECKED_AT_ONCE:
                    self._bytes(file)

    @contextmanager
    def _reading(self, file: str) -> Iterator[None]:
        """Parsers fail on damaged bytes with errors of any type."""
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Exception as error:
            fault = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
            raise DamagedError(self.path, f"{file!a:.80} is {fault}") from error

    def _bytes(self, file: str) -> bytes:
        content = (self.path / file).read_bytes()
        if self._checksums and zlib.crc32(content) != self._checksums[file]:
            raise DamagedError(self.path, f"{file} has changed")
        return content

    def verify(self) -> None:
        """Checks every file. Without checksums, only reading them can tell."""
        if self._checksums:
            for file in self.record.files:
                with self._reading(file):
                    self._bytes(file)
        else:
            for name in self.names():
                self._stored(name)
            for name in self.names(".safetensors"):
                self.arrays(name)

    def record_of(self, kind: type[M]) -> M:
        if not isinstance(self.record, kind):
            raise DamagedError(self.path, f"it holds a {self.record.kind} result")
        return self.record

    @property
    def is_slim(self) -> bool:
        return self.record.slim

    def names(self, suffix: str = ".parquet") -> list[str]:
        """Of the tables, or of the files with another suffix."""
        return [file.removesuffix(suffix) for file in self.record.files if file.endswith(suffix)]

    def has(self, name: str) -> bool:
        return any(file.rpartition(".")[0] == name for file in self.record.files)

    def table(self, name: str, whole: quotes.Tables | None = None) -> pd.DataFrame:
        """A quoted table is restored from the others, which `whole` gives if they are at hand."""
        table = self._stored(name)
        if isinstance(self.record, RunManifest) and self.record.quoted and name in quotes.RESTORED:
            table = quotes.restored(self.record, name, table, whole or self.table)
        return upgrade.table(self, name, table)

    def _stored(self, name: str) -> pd.DataFrame:
        with self._reading(file := f"{name}.parquet"):
            content = pa.BufferReader(self._bytes(file))
            parquet = pq.ParquetFile(content, page_checksum_verification=True)
            table = parquet.read()
            if not self._checksums:
                upgrade.check_table(parquet, table)
            return table.to_pandas()

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        with self._reading(file := f"{name}.safetensors"):
            arrays = load(self._bytes(file))
            if not self._checksums:
                upgrade.check_arrays(name, arrays)
            return arrays

    def side_path(self, key: str) -> Path:
        return self.path / "side" / key

    def side_paths(self) -> list[Path]:
        return sorted(self.path.glob("side/[!.]*"))

    def sides(self, kind: str | None = None) -> list["Folder"]:
        """A damaged one counts as not computed: asking for it again computes it."""
        found = filter(None, map(finished, self.side_paths()))
        return [side for side in found if kind in (None, side.record.kind)]


def finished(path: Path) -> Folder | None:
    """The result at `path`, unless it is missing or damaged and so has to be computed."""
    try:
        return _verified(path, written(path))
    except OSError:
        return None


def written(path: Path) -> frozenset[tuple[str, int, int]]:
    """Its files' names, sizes and times. While they stay, a folder need not be read again."""
    files = [(each.name, each.stat()) for each in os.scandir(path) if each.is_file()]
    return frozenset((name, stat.st_size, stat.st_mtime_ns) for name, stat in files)


@lru_cache(maxsize=1024)
def _verified(path: Path, files: object) -> Folder | None:
    try:
        folder = Folder(path)
        folder.verify()
    except DamagedError:
        return None
    return folder


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """A hidden folder that becomes `path` when the block ends, so no half result is seen."""
    partial = partial_name(path)
    with writing(path):
        partial.mkdir(parents=True)
        try:
            yield partial
            if (path / "side").is_dir():
                shutil.copytree(path / "side", partial / "side", dirs_exist_ok=True)
            remove(path)
            partial.rename(path)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def remove(path: Path) -> None:
    if path.exists():
        with writing(path):
            shutil.rmtree(path.rename(partial_name(path)))


def _parquet(table: pd.DataFrame) -> bytes:
    return bytes(table.to_parquet(index=False, compression="zstd"))


def write_folder(
    path: Path,
    manifest: Manifest,
    tables: dict[str, pd.DataFrame],
    arrays: dict[str, dict[str, np.ndarray]] | None = None,
    encode: Callable[[pd.DataFrame], bytes] = _parquet,
) -> Folder:
    for name, columns in (tables | (arrays or {})).items():
        check(name, columns)
    contents = {f"{name}.parquet": encode(table) for name, table in tables.items()}
    contents |= {f"{name}.safetensors": serialise(own) for name, own in (arrays or {}).items()}
    files = sorted(contents)
    stored = {"format": FORMAT} | msgspec.to_builtins(manifest, str_keys=True) | manifest.derived()
    stored["files"] = {file: len(contents[file]) for file in files}
    stored["checksums"] = {file: zlib.crc32(contents[file]) for file in files}
    stored["checksums"][_MANIFEST] = _seal(stored)
    with staging(path) as partial:
        for file, content in contents.items():
            write_bytes(partial / file, content)
        write_json(partial / _MANIFEST, stored)
    return Folder(path)
