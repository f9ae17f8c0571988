"""What a computation will need, from the model's config alone, and whether that fits."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import psutil

from layerscope.data.dataset import Dataset
from layerscope.errors import InputError
from layerscope.models.identity import ModelSpec, identify, weights_at_hand
from layerscope.options import ModelOptions
from layerscope.store.files import readable_size

_CHARACTERS_PER_TOKEN = 4.2
_EFFICIENCY = 0.8  # of the matrix-product rate
_SELECTION = 200  # operations' worth of choosing among the distances, for each one
_LONG = 600  # seconds
_QUERIES = 10_000
WORKING_MEMORY = 1e9  # bytes that measuring takes beside the layer, which --queries does not hold


@dataclass(frozen=True)
class Needs:
    disk: float  # bytes
    memory: float  # bytes
    weights: float  # bytes
    operations: float


def token_count(spec: ModelSpec, dataset: Dataset) -> float:
    if dataset.kind == "image":
        return len(dataset) * (1024 if spec.config.get("model_type") == "imagegpt" else 257)
    per_token = _CHARACTERS_PER_TOKEN if dataset.kind == "text" else 1
    return sum(min(1024, len(item) / per_token + 2) for item in dataset.items)


def model_memory(spec: ModelSpec) -> float:
    """Bytes of this machine's memory that the weights will take."""
    if spec.loaded or spec.device_map:
        return 0
    return spec.parameters * (4 if spec.dtype == "fp32" else 2)


def needs(
    spec: ModelSpec,
    dataset: Dataset,
    *,
    items: int = 0,
    queries: int | None = None,
    training_epochs: int = 0,
) -> Needs:
    """For a profile, of `items` words if given; with `training_epochs`, for a run of states."""
    items = items or len(dataset)
    sizes, tokens = spec.sizes(dataset.kind), token_count(spec, dataset)
    blocks, width, in_blocks = sizes.depth, sizes.width, sizes.block_parameters
    weights, loaded = 4 * spec.parameters, model_memory(spec)
    if training_epochs:
        operations = tokens * (2 * in_blocks + training_epochs * 5e7)
        return Needs(4 * width * tokens, loaded + 1e9, weights, operations)
    layer = 4 * width * items
    operations = 2 * in_blocks * tokens + _search_operations(items, [width] * (blocks + 1), queries)
    disk = (blocks + 1) * (layer + 500 * items)
    return Needs(disk, loaded + WORKING_MEMORY, weights, operations)


def _search_operations(items: int, widths: Sequence[int], queries: int | None) -> float:
    """Among all items, each distance serves two of them."""
    distances = items * (queries if queries and queries < items else items / 2)
    return distances * sum(2 * width + _SELECTION for width in widths)


def long_search(items: int, widths: Sequence[int], queries: int | None = None) -> str | None:
    """Advice, if the exact search for every item would take over ten minutes."""
    if (queries and queries < items) or items <= 2 * _QUERIES:  # a sample would save nothing
        return None
    rate = _EFFICIENCY * cpu_rate()
    whole, sampled = (_search_operations(items, widths, n) / rate for n in (None, _QUERIES))
    if whole <= _LONG:
        return None
    return (
        f"The exact search for all {items:,} items takes {_duration(whole)} on this machine's CPU. "
        f"With --queries {_QUERIES}, a sample is measured against all of them in "
        f"{_duration(sampled)}."
    )


def _duration(seconds: float) -> str:
    minutes = seconds / 60
    return f"about {minutes / 60:.1f} h" if minutes > 90 else f"about {max(1, round(minutes))} min"


def require_layer_fits(size: float) -> None:
    """Of this many bytes, for a search with every item as a query."""
    if size + WORKING_MEMORY > (total := psutil.virtual_memory().total):
        raise InputError(
            f"One layer takes {readable_size(size)} of memory, and the machine has "
            f"{readable_size(total)}. Use --queries {_QUERIES}, which reads it from disk in parts."
        )


def require(
    disk: float, memory: float, folder: Path, less: str = "--limit", lighter: str = "--limit"
) -> None:
    """`less` says how to need less disk, and `lighter` less memory."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if disk > (free := shutil.disk_usage(existing).free):
        raise InputError(
            f"This needs about {readable_size(disk)} of disk, and {readable_size(free)} is free. "
            f"Use {less}, another --workspace, or `layerscope cache --prune`."
        )
    if memory > (total := psutil.virtual_memory().total):
        raise InputError(
            f"This needs about {readable_size(memory)} of memory, and the machine has "
            f"{readable_size(total)}. Use {lighter}, --dtype bf16, --device-map or a smaller model."
        )


@cache
def cpu_rate() -> float:
    """Operations a second in a matrix product on this machine."""
    x = np.ones((1024, 1024), np.float32)
    spans = []
    for _ in range(3):
        start = time.perf_counter()
        x @ x
        spans.append(time.perf_counter() - start)
    return 2 * 1024**3 / min(spans)


def forecast(
    model: str, dataset: Dataset, *, queries: int | None = None, training_epochs: int = 0
) -> dict[str, str]:
    """Rough time on this machine's CPU, disk and download, in words."""
    spec = identify(model, ModelOptions())
    wanted = needs(spec, dataset, queries=queries, training_epochs=training_epochs)
    seconds = wanted.operations / (_EFFICIENCY * cpu_rate()) + 10 + 40 * bool(training_epochs)
    sizes = spec.sizes(dataset.kind)
    advice = long_search(len(dataset), [sizes.width] * (sizes.depth + 1), queries)
    return {
        "Time on a CPU": _duration(seconds),
        "Disk": readable_size(wanted.disk),
        "Download": "none" if weights_at_hand(spec) else f"about {readable_size(wanted.weights)}",
    } | ({"To be quicker": advice} if advice and not training_epochs else {})
