"""Where a states run keeps the sentences that a user typed, and the swaps in them."""

import re
from pathlib import Path

from layerscope.store.files import digest
from layerscope.store.folder import Folder
from layerscope.store.manifest import StatesManifest

_MASK = re.compile(r"\[MASK\]|<mask>", re.IGNORECASE)


def item(run: Folder, text: str) -> str:
    """The text as the run's model is given it."""
    is_text = run.record_of(StatesManifest).data.kind == "text"
    return text.strip() if is_text else "".join(text.split()).upper()


def path(run: Folder, text: str) -> Path:
    return run.side_path(f"sentence-{digest(item(run, text))}")


def masks(item: str) -> list[tuple[int, int]]:
    """The characters that stand for a masked model's mask, in either usual spelling."""
    return [found.span() for found in _MASK.finditer(item)]


def swap_path(run: Folder, text: str, at: int | str, to: int | None) -> Path:
    return run.side_path(f"swap-{digest(item(run, text), at, to)}")
