"""How data is read, before any model loads."""

from typing import Any

from layerscope.data.dataset import Dataset
from layerscope.data.labels import label_of
from layerscope.data.read import holds_vectors, read
from layerscope.options import ReadOptions
from layerscope.pipelines.inputs.vectors import given_vectors
from layerscope.pipelines.machine.estimate import long_search
from layerscope.store.arrays import row_blocks
from layerscope.store.workspace import Workspace

_PREVIEW = 5


def checked(data: Any, *, verify: bool = True, **options: Any) -> Dataset:
    chosen = ReadOptions.of(options)
    downloads = Workspace.locate(chosen.workspace).downloads
    if not (chosen.axes or chosen.keys or holds_vectors(data, chosen, downloads)):
        return read(data, chosen, downloads, verify=verify)
    given = given_vectors(data, None, chosen)
    vectors, numbers = given.vectors, given.vectors.numbers
    widths = list(map(vectors.width, range(len(numbers))))
    for place, width in enumerate(widths if verify else ()):
        for rows in row_blocks(vectors.items, width):
            vectors.layer(place, rows)
    given.dataset.notes += filter(None, [long_search(len(given.dataset), widths)])
    span = f"{len(numbers)}, numbered {numbers[0]} to {numbers[-1]}"
    given.dataset.notes.insert(0, f"Layers: {span}; widths: {sorted(set(widths))}.")
    return given.dataset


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
        "label": label_of(dataset),
        "columns": columns,
        "preview": dataset.items[:_PREVIEW],
        "notes": dataset.notes,
    }
