"""Bytes to text: unpacking, encodings and lines."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes
from xopen import xopen

from layerscope.data import limits
from layerscope.data.dataset import add_note
from layerscope.errors import InputError, first_line

# Other code pages cannot be told apart for sure, so they need --encoding.
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]


@contextmanager
def reading(name: str, remedy: str = "Copy or save it again.") -> Iterator[None]:
    """Around a library that opens a user's file: each has its own errors for a damaged one."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or first_line(error).rstrip(".")
        raise InputError(f"Cannot read {name}: {cause}. {remedy}") from error


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    # A nameless file makes xopen go by the content: browsers unpack a .gz and keep its name.
    with (
        reading(path.name),
        path.open("rb") as named,
        os.fdopen(named.fileno(), "rb", closefd=False) as nameless,
        xopen(nameless, "rb", threads=0) as file,
    ):
        yield file


def read_text(path: Path, encoding: str | None, notes: list[str]) -> str:
    """The text, with every line ending as \\n."""
    with unpacked(path) as file:
        raw = file.read(limits.TEXT_BYTES + 1)
    limits.check(len(raw), limits.TEXT_BYTES, "bytes when unpacked")
    limits.check(raw.count(b"\n"), limits.LINES, "lines")
    if not encoding:
        best = from_bytes(raw, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
        if best is None:
            raise InputError(
                f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, "
                "pass --encoding, or check --format."
            )
        encoding = best.encoding
        if not best.bom and encoding != "utf_8":
            notes.append(f"Not UTF-8: read as {encoding}. If letters look wrong, pass --encoding.")
    try:
        text = raw.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {path.name} as {encoding} ({error}). Check --encoding."
        ) from error
    if (zeros := text.count("\0")) > 1 + len(text) / 20:
        raise InputError(f"{path.name} is full of zero bytes. Check --format and --encoding.")
    add_note(notes, zeros, "zero byte", "Removed {}.")
    text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").rstrip("\x1a")


def lines(text: str) -> Iterator[str]:
    """With their endings. `splitlines` would also break at form feeds and U+2028."""
    return (match.group() for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
