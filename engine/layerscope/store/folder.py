"""An immutable result on disk: a manifest beside Parquet and safetensors files.

A run is such a folder. So is each later result, under the run's `side/`.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from safetensors import SafetensorError
from safetensors.numpy import load_file

from layerscope.errors import InputError, first_line
from layerscope.store import quotes, upgrade
from layerscope.store.arrays import serialise
from layerscope.store.files import partial_name, write_bytes, write_json, writing
from layerscope.store.manifest import FORMAT, AnyManifest, Manifest, RunManifest
from layerscope.store.tables import check

M = TypeVar("M", bound=Manifest)


class DamagedError(InputError):
    def __init__(self, path: Path, cause: str) -> None:
        run = path.parent.parent if path.parent.name == "side" else path
        super().__init__(
            f"Run {run.name} is damaged ({cause}). Remove it with `layerscope rm {run.name}` "
            "and compute it again; your marks are kept."
        )


class Folder:
    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        try:
            stored = json.loads((path / "manifest.json").read_bytes())
            if stored["format"] > FORMAT:
                raise InputError(
                    f"Run {name or path.name} is in format {stored['format']}, and this "
                    f"layerscope reads up to format {FORMAT}. Upgrade layerscope to open it."
                )
            self.manifest: dict[str, Any] = upgrade.manifest(stored)
            self.record: AnyManifest = msgspec.convert(self.manifest, AnyManifest)
            self.manifest |= self.record.derived()
            self._verify()
        except (OSError, ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
            cause = f"{Path(error.filename).name} is missing" if isinstance(error, OSError) else ""
            raise DamagedError(path, cause or "its manifest is unreadable") from error

    def _verify(self) -> None:
        for name, size in self.record.files.items():
            if Path(name).name != name or (self.path / name).stat().st_size != size:
                raise DamagedError(self.path, f"{name} has the wrong size")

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
        return any(Path(file).stem == name for file in self.record.files)

    def table(self, name: str, whole: quotes.Tables | None = None) -> pd.DataFrame:
        """A quoted table is restored from the others, which `whole` gives if they are at hand."""
        table = self._stored(name)
        if isinstance(self.record, RunManifest) and self.record.quoted and name in quotes.RESTORED:
            table = quotes.restored(self.record, name, table, whole or self.table)
        return upgrade.table(self, name, table)

    def _stored(self, name: str) -> pd.DataFrame:
        try:
            return pd.read_parquet(self.path / f"{name}.parquet", page_checksum_verification=True)
        except (OSError, pa.ArrowException) as error:
            raise DamagedError(self.path, f"{name}: {first_line(error)}") from error

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        try:
            return load_file(self.path / f"{name}.safetensors")
        except (OSError, SafetensorError) as error:
            raise DamagedError(self.path, f"{name}: {first_line(error)}") from error

    def side_path(self, key: str) -> Path:
        return self.path / "side" / key

    def sides(self, kind: str | None = None) -> list["Folder"]:
        """A damaged one counts as not computed: asking for it again computes it."""
        found = map(finished, sorted(self.path.glob("side/[!.]*")))
        return [side for side in found if side and kind in (None, side.record.kind)]


def finished(path: Path) -> Folder | None:
    """The result at `path`, unless it is missing or damaged and so has to be computed."""
    try:
        return Folder(path)
    except DamagedError:
        return None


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


def write_folder(
    path: Path,
    manifest: Manifest,
    tables: dict[str, pd.DataFrame],
    arrays: dict[str, dict[str, np.ndarray]] | None = None,
) -> Folder:
    for name, columns in (tables | (arrays or {})).items():
        check(name, columns)
    with staging(path) as partial:
        for name, table in tables.items():
            content = table.to_parquet(index=False, compression="zstd", write_page_checksum=True)
            write_bytes(partial / f"{name}.parquet", content)
        for name, group in (arrays or {}).items():
            write_bytes(partial / f"{name}.safetensors", serialise(group))
        files = {file.name: file.stat().st_size for file in sorted(partial.iterdir())}
        write_json(
            partial / "manifest.json",
            {"format": FORMAT}
            | msgspec.to_builtins(manifest)
            | manifest.derived()
            | {"files": files},
        )
    return Folder(path)
