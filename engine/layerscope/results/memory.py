"""What has been read or derived from runs, within a budget that all of them share."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from typing import Any, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")

_SMALL = 1 << 18  # bytes


@dataclass(eq=False)
class Shelf:
    """What one run keeps."""

    values: dict[Any, tuple[Any, int]] = field(default_factory=dict)  # each with its size
    size: int = 0


class Memory:
    """A run's values refer to each other, so the run used longest ago loses its large ones at once.

    Small tables go last: one such as that of the states' names is the fruit of many large ones.
    """

    def __init__(self, budget: int, spared: int) -> None:
        """The latest `spared` runs are in view and stay. The others share `budget` bytes."""
        self.budget, self.spared = budget, spared
        self._used: OrderedDict[weakref.ref[Shelf], None] = OrderedDict()  # the latest last
        self._lock = threading.Lock()

    def get(self, shelf: Shelf, key: Any, compute: Callable[[], T]) -> T:
        known = shelf.values.get(key)
        value: T = known[0] if known else compute()
        with self._lock:
            self._used[place := weakref.ref(shelf)] = None
            self._used.move_to_end(place)
            if key not in shelf.values:
                shelf.values[key] = value, (size := known[1] if known else _size(value))
                shelf.size += size
                self._evict()
        return value

    def drop(self, shelf: Shelf, key: Any) -> None:
        with self._lock:
            shelf.size -= shelf.values.pop(key, (None, 0))[1]

    @contextmanager
    def in_passing(self, shelf: Shelf) -> Iterator[None]:
        """Of what is derived within, only small tables stay, so that no other run loses its own."""
        before = set(shelf.values)
        yield
        for key, kept in list(shelf.values.items()):
            if key not in before and not _is_table_below(_SMALL, *kept):
                self.drop(shelf, key)

    def _evict(self) -> None:
        shelves = [shelf for place in self._used if (shelf := place())]
        others = shelves[: -self.spared]
        excess = sum(shelf.size for shelf in others) - self.budget
        for most, shelf in product((_SMALL, 0), others):
            if excess <= 0:
                break
            excess -= shelf.size
            shelf.values = {
                key: kept for key, kept in shelf.values.items() if _is_table_below(most, *kept)
            }
            shelf.size = sum(size for _, size in shelf.values.values())
            excess += shelf.size
        self._used = OrderedDict.fromkeys(weakref.ref(shelf) for shelf in shelves if shelf.values)


def _is_table_below(most: int, value: object, size: int) -> bool:
    return isinstance(value, pd.DataFrame) and size < most


def _size(value: object) -> int:
    """Of tables, arrays and text. Other objects mostly refer to those."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return int(np.sum(value.memory_usage(deep=True)))
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, dict | tuple):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str | bytes) else 0


MEMORY = Memory(budget=64 << 20, spared=4)
