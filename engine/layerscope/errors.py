"""The error that users see, and helpers for its messages."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class InputError(Exception):
    """A fault that the user can mend. The message names the cause and the remedy."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short if there are many."""
    shown = [f"'{str(name)[:60]}'" for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest if shown else "none"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)[:300]


def is_out_of_memory(error: BaseException) -> bool:
    """torch says so in a RuntimeError, in words that differ by device."""
    phrases = (
        "out of memory",
        "can't allocate memory",
        "bad_alloc",
        "could not create a primitive",
        "not enough memory",  # Windows
        "invalid buffer size",  # MPS
        "_alloc_failed",  # cuBLAS, cuDNN and the like
        "_allocation_failed",
    )
    return isinstance(error, MemoryError) or any(each in str(error).lower() for each in phrases)


def import_extra(module: str, extra: str, otherwise: str = "") -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs {module}, which is not installed. In a clone of layerscope, run: "
            f'pip install ".[{extra}]"{otherwise}'
        ) from error
