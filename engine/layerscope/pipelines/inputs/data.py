"""The DATA of a command, read once for all the runs of a series."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from layerscope.data.dataset import Dataset
from layerscope.data.read import read
from layerscope.options import ReadOptions
from layerscope.store.workspace import Workspace


def source_name(source: Any, placeholder: str) -> str:
    return str(source) if isinstance(source, str | Path) else placeholder


class GivenData:
    def __init__(self, data: Any) -> None:
        self.data, self.name = data, source_name(data, "DATA")
        self._read: dict[str, Dataset] = {}

    def read(self, options: ReadOptions, *, verify: bool = True) -> Dataset:
        """A copy, which the caller may change."""
        names = [each.name for each in fields(ReadOptions) if each.name != "seed" or options.limit]
        key = repr(options.pick(*names))
        if key not in self._read:
            downloads = Workspace.locate(options.workspace).downloads
            self._read[key] = read(self.data, options, downloads, verify=verify)
        dataset = self._read[key]
        return dataset.select(range(len(dataset)))
