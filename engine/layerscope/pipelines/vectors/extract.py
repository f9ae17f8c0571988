"""One sharded, cached, resumable pass of a model. A `Unit` says which vectors are kept."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from layerscope.data.dataset import Dataset
from layerscope.data.shuffle import token_order, word_ends
from layerscope.models.identity import ModelSpec
from layerscope.pipelines.machine import estimate
from layerscope.pipelines.machine.tasks import run_tasks
from layerscope.store.arrays import Arrays, Shard
from layerscope.store.files import readable_size

if TYPE_CHECKING:
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model

VERSION = 2  # raise it when the same inputs would give other vectors
_LARGE = 2e9  # bytes of disk that are announced before they are taken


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
    shuffle_seed: int | None = None  # if given, the words that the model sees are permuted

    def complete(
        self, disk: float, memory: float, scheduler: str | None = None, less: str = "--limit"
    ) -> None:
        """Compute the shards that are missing, if the bytes that the whole work needs are free.

        `less` says how to need less disk.
        """
        shards, turns = self.unit.split(self.dataset), self.spec.chat and self.dataset.turns
        content: Sequence[Any] = turns or self.dataset.images or self.dataset.items
        task = partial(_extract, self.spec, self.dataset.kind, self.unit, self.arrays)
        tasks = [
            partial(task, number, rows, [content[row] for row in rows], self._shuffle(rows))
            for number, rows in enumerate(shards)
            if not all(map(self.arrays.has, self.unit.files(number)))
        ]
        if tasks:
            here = 0 if scheduler else memory
            estimate.require(disk * len(tasks) / len(shards), here, self.arrays.folder, less)
            if disk > _LARGE:
                said = f"The vectors will take about {readable_size(disk)} of disk."
                logging.getLogger("layerscope").warning(f"{said} For less, use {less}.")
        run_tasks(tasks, "Embedding", scheduler)

    def _shuffle(self, rows: Any) -> "Shuffle | None":
        if self.shuffle_seed is None:
            return None
        return Shuffle(self.shuffle_seed, [word_ends(self.dataset, row) for row in rows])


@dataclass(frozen=True)
class Shuffle:
    """Permutes words after the cut or the window, so that a control has its run's very tokens."""

    seed: int
    ends: list[list[int]]  # of each item's words, in characters

    def apply(self, items: list[str], encoded: list["Encoded"]) -> None:
        for text, ends, item in zip(items, self.ends, encoded, strict=True):
            words = np.arange(len(item.real))  # a tokenizer of k-mers gives no spans
            if item.spans:
                words = np.searchsorted(ends, [start for start, _ in item.spans], "right")
            # Position 0 is like no other in a model that adds no start token.
            item.reorder(token_order(text, words, self.seed, first_stays=item.real[:1] == [0]))


def _extract(
    spec: ModelSpec,
    kind: str,
    unit: Unit,
    arrays: Arrays,
    shard: int,
    rows: Any,
    items: list[Any],
    shuffle: Shuffle | None,
) -> None:
    from layerscope.models.loading import load
    from layerscope.tensors import choose_device

    files = unit.files(shard)
    with arrays.lock(files[0]):  # of two processes that want a shard, one waits
        if not all(map(arrays.has, files)):
            model = load(spec, kind)
            encoded = model.encoder.encode(items)
            if shuffle:
                shuffle.apply(items, encoded)
            where = {"device": str(choose_device(spec.device))}
            for file, (vectors, facts) in zip(files, unit.take(model, encoded, rows), strict=True):
                arrays.write(file, (vectors, facts | where))
