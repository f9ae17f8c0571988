"""What every run's manifest records about how it was made."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from layerscope.data.dataset import Dataset
from layerscope.options import Command, Options
from layerscope.pipelines.inputs.data import source_name
from layerscope.store.manifest import DataFacts

_LIBRARIES = ("layerscope", "torch", "transformers", "numpy", "scikit-learn")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Record:
    def __init__(self, options: Options, command: Command) -> None:
        self.options, self.command = options, command
        self.timings: dict[str, float] = {}

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.timings[stage] = round(time.perf_counter() - start, 2)

    def facts(self, dataset: Dataset, device: object) -> dict[str, Any]:
        """The fields of `Computed`."""
        versions = {}
        for library in _LIBRARIES:
            with suppress(metadata.PackageNotFoundError):
                versions[library] = metadata.version(library)
        return {
            "created": now(),
            "arguments": self.command.arguments,
            "data": DataFacts(
                dataset.name, dataset.kind, len(dataset), dataset.corpus, dataset.shortened
            ),
            "given": given(self.options),
            "versions": versions,
            "device": str(device),
            "timings": self.timings,
        }


def given(options: Options) -> dict[str, Any]:
    """As a manifest holds them. Data that was passed in Python is not spelt out."""
    kept = (name for name in options.names() if name not in ("workspace", "name"))
    return {name: _plain(getattr(options, name)) for name in kept}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [source_name(each, "DATA") for each in value]
    return value if isinstance(value, int | float | None) else source_name(value, "DATA")
