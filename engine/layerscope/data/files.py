"""A file or folder that is being read. Its text and members are fetched once, on demand.

Archives are not read through fsspec: it lists a tar of 5,000 files in 1.4 s, and tarfile in 0.2 s.
"""

import hashlib
import io
import os
import re
import shutil
import tarfile
import uuid
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from layerscope.data import limits
from layerscope.data.text import read_text, reading, unpacked
from layerscope.options import ReadOptions

ARCHIVES = ".zip .tar .tgz"
_PACKED = re.compile(r"(?i)\.(gz|bz2|xz|zst)$")


@lru_cache(maxsize=2)
def _zip(path: Path, modified: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


@dataclass(frozen=True)
class Member:
    """A file of a folder or an archive. Archives are read in place, never extracted."""

    path: Path  # of the file, or of its archive
    member: str | None = None  # in a zip
    extent: tuple[int, int] | None = None  # offset and size in a tar

    def content(self, most: int = limits.IMAGE_BYTES) -> bytes:
        if self.member:
            with _zip(self.path, self.path.stat().st_mtime_ns).open(self.member) as member:
                return member.read(most)
        offset, size = self.extent or (0, self.path.stat().st_size)
        with self.path.open("rb") as file:
            file.seek(offset)
            return file.read(min(size, most))

    def file(self) -> Path | io.BytesIO:
        """For a library to open."""
        if not (self.member or self.extent):
            return self.path
        content = self.content(limits.TEXT_BYTES + 1)
        limits.check(len(content), limits.TEXT_BYTES, "bytes in one member", "Unpack the archive.")
        return io.BytesIO(content)


@dataclass
class InputFile:
    path: Path
    options: ReadOptions
    downloads: Path  # receives what must be unpacked
    notes: list[str] = field(default_factory=list)
    load_torch: Any = None  # given by a pipeline, since reading imports no torch

    @property
    def suffix(self) -> str:
        return "" if self.path.is_dir() else Path(_PACKED.sub("", self.path.name)).suffix.lower()

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir() or self.suffix in ARCHIVES.split()

    @cached_property
    def start(self) -> bytes:
        """The first bytes, unpacked."""
        if self.path.is_dir():
            return b""
        with unpacked(self.path) as file:
            return file.read(512)

    @cached_property
    def text(self) -> str:
        return read_text(self.path, self.options.encoding, self.notes)

    @cached_property
    def top(self) -> list[str]:
        """The first lines that are not blank."""
        return [line for line in self.text[:100_000].split("\n")[:200] if line.strip()]

    @cached_property
    def plain(self) -> Path:
        """Something to read out of order: of a compressed file, a copy."""
        if self.path.is_dir() or Member(self.path).content(512) == self.start:
            return self.path

        def blocks() -> Iterator[bytes]:
            with unpacked(self.path) as file:
                yield from iter(lambda: file.read(1 << 22), b"")

        with self.path.open("rb") as packed:
            digest = hashlib.file_digest(packed, "sha256").hexdigest()
        return self.keep(digest, self.suffix.replace("tgz", "tar"), blocks())

    def keep(self, digest: str, suffix: str, blocks: Iterable[bytes]) -> Path:
        """Write a file among the downloads, unless it is there."""
        kept = self.downloads / f"{digest[:16]}{suffix}"
        if not kept.exists():
            partial = kept.with_suffix(f".{uuid.uuid4().hex}.partial")
            self.downloads.mkdir(parents=True, exist_ok=True)
            room = min(limits.ARCHIVE_BYTES, shutil.disk_usage(self.downloads).free // 2)
            try:
                with partial.open("wb") as target:
                    for block in blocks:
                        limits.check(target.tell(), room, "bytes when unpacked")
                        target.write(block)
                partial.replace(kept)
            finally:
                partial.unlink(missing_ok=True)
        return kept

    @cached_property
    def members(self) -> dict[str, Member]:
        """Of a folder, a zip or a tar, by their path inside it."""
        path = self.plain
        with reading(self.path.name):
            return dict(limits.capped(_members(path), limits.ARCHIVE_MEMBERS, "files"))

    def named(self, suffixes: str) -> list[str]:
        """The members with one of these suffixes, apart from hidden ones."""
        endings = tuple(suffixes.split())
        found = (name for name in self.members if name.lower().endswith(endings))
        return sorted(name for name in found if not _is_hidden(name))


def _members(path: Path) -> Iterator[tuple[str, Member]]:
    if path.is_dir():
        for folder, _, names in os.walk(path, followlinks=True):
            for file in (Path(folder, name) for name in names):
                yield file.relative_to(path).as_posix(), Member(file)
    elif path.suffix.lower() == ".zip":
        files = [each for each in zipfile.ZipFile(path).infolist() if not each.is_dir()]
        limits.check(len(files), limits.ARCHIVE_MEMBERS, "files")
        limits.check(sum(each.file_size for each in files), limits.ARCHIVE_BYTES, "bytes unpacked")
        yield from ((m.filename.replace("\\", "/"), Member(path, m.filename)) for m in files)
    else:
        with tarfile.open(path, "r:") as archive:
            for m in limits.capped(archive, limits.ARCHIVE_MEMBERS, "files"):
                if m.isfile():
                    yield m.name.removeprefix("./"), Member(path, extent=(m.offset_data, m.size))
        if any(Member(path, extent=(archive.offset, tarfile.BLOCKSIZE)).content()):
            raise tarfile.ReadError("a header is damaged")  # tarfile takes that for the end


def _is_hidden(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return any(part == "__MACOSX" or (part[0] == "." and part != "..") for part in parts)
