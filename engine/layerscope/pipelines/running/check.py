"""How data is read, before any model loads."""

from pathlib import Path
from typing import Any

from layerscope.data.dataset import Dataset
from layerscope.data.read import read, vector_items
from layerscope.data.vectors import read_vectors
from layerscope.options import ReadOptions
from layerscope.store.workspace import Workspace

_PREVIEW = 5


def checked(data: Any, *, verify: bool = True, **options: Any) -> Dataset:
    chosen = ReadOptions.of(options)
    if not (isinstance(data, str | Path) and Path(data).suffix.lower() in (".npy", ".npz")):
        return read(data, chosen, Workspace.locate(chosen.workspace).downloads, verify=verify)
    source = read_vectors(data)
    widths = {source.layer(layer).shape[1] for layer in range(len(source.readers))}
    dataset = vector_items(source.columns, source.items, chosen)
    dataset.notes = [f"Layers: {len(source.readers)}; widths: {sorted(widths)}.", *source.notes]
    return dataset


def reading(dataset: Dataset) -> dict[str, Any]:
    """What `check --json` prints. The tag sets of a tagged corpus count as its columns."""
    columns = {name: len(set(values) - {None}) for name, values in dataset.columns.items()}
    for name in dataset.tagsets():
        columns[name] = len(
            {tag for words in dataset.words or [] for tag in words.tags[name]} - {""}
        )
    return {
        "kind": dataset.kind,
        "items": len(dataset),
        "label": dataset.label,
        "columns": columns,
        "preview": dataset.items[:_PREVIEW],
        "notes": dataset.notes,
    }
