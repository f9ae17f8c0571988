"""One sharded, cached, resumable pass of a model. A `Unit` says which vectors are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from layerscope.data.dataset import Dataset
from layerscope.models.identity import ModelSpec
from layerscope.pipelines.running import estimate
from layerscope.pipelines.running.tasks import run_tasks
from layerscope.store.arrays import Arrays, Shard

if TYPE_CHECKING:
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model

VERSION = 1  # raise it when the same inputs would give other vectors


class Unit(Protocol):
    def split(self, dataset: Dataset) -> Sequence[Any]:
        """The rows of each shard."""

    def files(self, shard: int) -> list[str]: ...

    def take(self, model: "Model", encoded: list["Encoded"], rows: Any) -> list[Shard]:
        """What each of a shard's files holds, from one pass over its items."""


@dataclass(frozen=True)
class Extraction:
    spec: ModelSpec
    dataset: Dataset
    unit: Unit
    arrays: Arrays

    def complete(self, disk: float, memory: float, scheduler: str | None = None) -> None:
        """Compute the shards that are missing, if the bytes that the whole work needs are free."""
        shards, turns = self.unit.split(self.dataset), self.spec.chat and self.dataset.turns
        content: Sequence[Any] = turns or self.dataset.images or self.dataset.items
        task = partial(_extract, self.spec, self.dataset.kind, self.unit, self.arrays)
        tasks = [
            partial(task, number, rows, [content[row] for row in rows])
            for number, rows in enumerate(shards)
            if not all(map(self.arrays.has, self.unit.files(number)))
        ]
        if tasks:
            here = 0 if scheduler else memory
            estimate.require(disk * len(tasks) / len(shards), here, self.arrays.folder)
        run_tasks(tasks, "Embedding", scheduler)


def _extract(
    spec: ModelSpec, kind: str, unit: Unit, arrays: Arrays, shard: int, rows: Any, items: list[Any]
) -> None:
    from layerscope.models.loading import load

    files = unit.files(shard)
    with arrays.lock(files[0]):  # of two processes that want a shard, one waits
        if not all(map(arrays.has, files)):
            model = load(spec, kind)
            contents = unit.take(model, model.encoder.encode(items), rows)
            for file, content in zip(files, contents, strict=True):
                arrays.write(file, content)
