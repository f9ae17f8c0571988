"""Bytes to text: unpacking, encodings and lines."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import IO

from charset_normalizer import CharsetMatch, from_bytes
from xopen import xopen

from layerscope.data import limits
from layerscope.data.dataset import add_note
from layerscope.errors import InputError, first_line

# Other code pages cannot be told apart for sure, so they need --encoding.
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_MESS = 0.2  # Shift JIS read as cp1252 has 1.3, and French 0.04


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    try:
        # A nameless file makes xopen go by the content: browsers unpack a .gz and keep its name.
        with (
            path.open("rb") as named,
            os.fdopen(named.fileno(), "rb", closefd=False) as nameless,
            xopen(nameless, "rb", threads=0) as file,
        ):
            yield file
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}. Check it.") from error
    except InputError:
        raise
    except Exception as error:  # each of xopen's decompressors has errors of its own
        raise InputError(
            f"{path.name} is damaged ({first_line(error)}). Copy or download it again."
        ) from error


def read_bytes(path: Path) -> bytes:
    size = breaks = 0
    with unpacked(path) as file:  # measure first, holding nothing
        while block := file.read(1 << 22):
            size, breaks = size + len(block), breaks + block.count(b"\n")
            limits.check(size, limits.TEXT_BYTES, "bytes when unpacked")
            limits.check(breaks, limits.LINES, "lines")
    with unpacked(path) as file:
        return file.read()


def _mess(match: CharsetMatch) -> float:
    """A mark is no accident, nor is valid UTF-8, however odd the text."""
    is_sure = match.bom or (match.encoding == "utf_8" and not _mostly_zeros(str(match)))
    return -1 if is_sure else match.chaos


def _mostly_zeros(text: str) -> bool:
    return text.count("\0") > 1 + len(text) / 20


def read_text(path: Path, encoding: str | None, notes: list[str]) -> str:
    """The text, with every line ending as \\n."""
    raw = read_bytes(path)
    if not encoding:
        fit = from_bytes(raw, threshold=inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
        best = min(fit, key=_mess, default=None)
        if best is None or _mess(best) > _MESS:
            raise InputError(
                f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, "
                "pass --encoding, or check --format."
            )
        encoding = best.encoding
        if not best.bom and encoding != "utf_8":
            notes.append(f"Not UTF-8: read as {encoding}. If letters look wrong, pass --encoding.")
    try:
        text = raw.decode(encoding)
    except LookupError as error:
        raise InputError(f"There is no encoding '{encoding}'. Try utf-8 or cp1252.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not valid {encoding} ({error}). Save it as UTF-8, or pass --encoding."
        ) from error
    if _mostly_zeros(text):
        raise InputError(f"{path.name} is full of zero bytes. Check --format and --encoding.")
    add_note(notes, text.count("\0"), "zero byte", "Removed {}.")
    text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").rstrip("\x1a")


def lines(text: str) -> Iterator[str]:
    """With their endings. `splitlines` would also break at form feeds and U+2028."""
    return (match.group() for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
