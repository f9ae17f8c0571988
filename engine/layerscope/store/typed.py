"""Where a states run keeps the sentences that a user typed."""

from pathlib import Path

from layerscope.store.files import digest
from layerscope.store.folder import Folder
from layerscope.store.manifest import StatesManifest


def item(run: Folder, text: str) -> str:
    """The text as the run's model is given it."""
    is_text = run.record_of(StatesManifest).data.kind == "text"
    return text.strip() if is_text else "".join(text.split()).upper()


def path(run: Folder, text: str) -> Path:
    return run.side_path(f"sentence-{digest(item(run, text))}")
