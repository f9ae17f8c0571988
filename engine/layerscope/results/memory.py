"""What has been read or derived from runs, within a budget that all of them share."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")

_SMALL = 1 << 18  # bytes


@dataclass(eq=False)
class Shelf:
    """What one run keeps."""

    values: dict[Any, Any] = field(default_factory=dict)
    size: int = 0


class Memory:
    """A run's values refer to each other, so the run used longest ago loses all but the small."""

    def __init__(self, budget: int, spared: int) -> None:
        """`budget` is in bytes. The latest `spared` runs stay, however large: they are in view."""
        self.budget, self.spared = budget, spared
        self._used: OrderedDict[weakref.ref[Shelf], None] = OrderedDict()  # the latest last
        self._lock = threading.Lock()

    def get(self, shelf: Shelf, key: Any, compute: Callable[[], T]) -> T:
        values = shelf.values  # another thread may clear the shelf meanwhile
        is_new = key not in values
        value: T = compute() if is_new else values[key]
        with self._lock:
            self._used[place := weakref.ref(shelf)] = None
            self._used.move_to_end(place)
            if is_new:
                shelf.values[key] = value
                shelf.size += _size(value)
                self._evict()
        return value

    def _evict(self) -> None:
        shelves = [shelf for place in self._used if (shelf := place())]
        excess = sum(shelf.size for shelf in shelves) - self.budget
        while excess > 0 and len(shelves) > self.spared:
            oldest = shelves.pop(0)
            excess -= oldest.size
            oldest.values, oldest.size = {k: v for k, v in oldest.values.items() if _is_small(v)}, 0
        self._used = OrderedDict.fromkeys(map(weakref.ref, shelves))


def _is_small(value: object) -> bool:
    """Such a table, as that of the states' names, is often the fruit of many large ones."""
    return isinstance(value, pd.DataFrame) and _size(value) < _SMALL


def _size(value: object) -> int:
    """Of tables, arrays and text. Other objects mostly refer to those."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return int(np.sum(value.memory_usage(deep=True)))
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, dict | tuple):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str | bytes) else 0


MEMORY = Memory(budget=128 << 20, spared=4)
