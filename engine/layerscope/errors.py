"""The error that users see, and helpers for its messages.

A message or a note is text, since it is stored and crosses processes. It names an option by its
flag and a command as `layerscope NAME`, and quotes whatever a user wrote. The command line prints
it as it is; other front ends find those names with `worded`.
"""

import importlib
import re
from collections.abc import Callable, Iterable
from types import ModuleType

_NAMES = re.compile(
    r"""
    (?<!\w)'.*?'(?!\w) (?: (?:(?!\s').)*? \S'(?!\w) )*  # to the last mark before another opens
    | (?<!\w)".*?"(?!\w) | “.*?”
    | :\ layerscope\ .*  # a whole command, to be pasted
    | (?P<command> `layerscope\ [^`]+` )
    | (?<![^\s(]) (?P<flag> --[a-z][a-z-]* | -k ) (?=[).,;:?]*(?:\s|$))
    """,
    re.VERBOSE | re.DOTALL,
)


def worded(message: str, say: Callable[[str], str]) -> str:
    """With `say(name)` for each flag and command that it names. Quoted text stays as it is."""
    return _NAMES.sub(lambda found: say(found[0]) if found.lastgroup else found[0], message)


class InputError(Exception):
    """A fault that the user can mend. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        flags = dict.fromkeys(found["flag"] for found in _NAMES.finditer(message) if found["flag"])
        if flags:  # only a traceback shows this, so only Python's callers see it
            self.add_note(f"In Python: {', '.join(map(_keyword, flags))}")


def _keyword(flag: str) -> str:
    name = flag.lstrip("-").replace("-", "_")
    return f"{name.removeprefix('no_')}=False" if name.startswith("no_") else f"{name}="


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
