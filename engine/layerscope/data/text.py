"""Bytes to text: unpacking, encodings and lines."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from layerscope.data import limits
from layerscope.errors import InputError, first_line

PACKED_SUFFIXES = (".gz", ".bz2", ".xz")
_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def unpacker(path: Path) -> Callable[..., Any] | None:
    with path.open("rb") as file:
        start = file.read(8)
    return next((opener for magic, opener in _UNPACKERS.items() if start.startswith(magic)), None)


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    try:
        with (unpacker(path) or open)(path, "rb") as file:
            yield file
    except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
        raise InputError(
            f"{path.name} is damaged ({first_line(error)}). Copy or download it again."
        ) from error
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}. Check it.") from error


def read_bytes(path: Path) -> bytes:
    size = breaks = 0
    with unpacked(path) as file:  # measure first, holding nothing
        while block := file.read(1 << 22):
            size, breaks = size + len(block), breaks + block.count(b"\n")
            limits.check(size, limits.TEXT_BYTES, "bytes when unpacked")
            limits.check(breaks, limits.LINES, "lines")
        file.seek(0)
        return file.read()


def read_text(path: Path, encoding: str | None, notes: list[str]) -> str:
    """The text, with every line ending as \\n."""
    raw = read_bytes(path)
    chosen = encoding or _encoding(raw, path.name)
    try:
        text = raw.decode(chosen)
    except LookupError as error:
        raise InputError(f"There is no encoding '{chosen}'. Try utf-8 or cp1252.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not valid {chosen} ({error}). Save it as UTF-8, or pass --encoding."
        ) from error
    if "\0" in text:
        raise InputError(f"{path.name} is not text: it holds zero bytes. Check --format.")
    if chosen == "cp1252" and not encoding:
        notes.append("Not UTF-8: read as Windows-1252. If accents look wrong, pass --encoding.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _encoding(raw: bytes, name: str) -> str:
    """Code pages cannot be told apart for sure, so only Western text passes without an option."""
    if marked := [encoding for mark, encoding in _MARKS.items() if raw.startswith(mark)]:
        return marked[0]
    if b"\0" in raw[:4096]:
        even, odd = raw[:4096:2].count(0), raw[1:4096:2].count(0)
        if max(even, odd) > 8 * min(even, odd):
            return "utf-16-be" if even > odd else "utf-16-le"
        raise InputError(f"{name} is not a text file in a format that we read. Check --format.")
    try:
        raw.decode()
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        partly_utf8 = not raw.decode(errors="ignore").isascii()
        if not partly_utf8 and not re.search(rb"[\x80-\xff]{4}", raw):
            return "cp1252"
        guess = charset_normalizer.from_bytes(raw[:1_000_000]).best()
        raise InputError(
            f"Line {line} of {name} is not UTF-8. Save the file as UTF-8, or pass --encoding"
            f"{f' (perhaps {guess.encoding})' if guess else ''}."
        ) from error
    return "utf-8"


def lines(text: str) -> Iterator[str]:
    """With their endings. `splitlines` would also break at form feeds and U+2028."""
    return (match.group() for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
