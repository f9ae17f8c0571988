"""What our own processes know and set before any large import. A caller's is left alone."""

import ctypes
import gc
import platform
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
IS_INSTALLED = (_PACKAGE / "_app").is_dir() and _PACKAGE.parent.name != "engine"
APP_FOLDER = _PACKAGE / "_app" if IS_INSTALLED else _PACKAGE.parents[1]

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # as glibc numbers them


def collect_seldom() -> None:
    """At Python's default, a third of the time to import torch goes to collecting garbage."""
    gc.set_threshold(100_000)


def reuse_memory() -> None:
    """By default glibc gives freed tensors back, and the next ones fault in page by page."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # the most that it allows
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # a thread's own arena would not keep it
