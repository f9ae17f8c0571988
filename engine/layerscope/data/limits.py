"""Limits on input, set above real use. They turn a runaway file into a quick refusal."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from layerscope.errors import InputError

T = TypeVar("T")

TEXT_BYTES = 512 << 20  # one text or table file, unpacked
ARCHIVE_BYTES = 200 << 30  # an archive of images or arrays, unpacked
IMAGE_BYTES = 256 << 20
LINES = 30_000_000
ITEMS = 2_000_000
COLUMNS = 10_000
ARCHIVE_MEMBERS = 1_500_000
PIXELS = 80_000_000
DEPTH = 64


def check(amount: int, limit: int, what: str, remedy: str = "Use a part of it.") -> None:
    if amount > limit:
        raise InputError(f"The input has more than {limit:,} {what}, which is the limit. {remedy}")


def check_depth(depth: int) -> None:
    check(depth, DEPTH, "levels of nesting", "Flatten it.")


def capped(things: Iterable[T], limit: int, what: str) -> Iterator[T]:
    for count, thing in enumerate(things, 1):
        check(count, limit, what)
        yield thing
