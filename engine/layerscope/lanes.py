"""Independent parts of one computation, side by side on the CPU's cores.

Torch shares each operation among its threads, and a small one costs more to share than to do.
With a core of its own, a whole part never waits for another.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch
from torch import Tensor

P = TypeVar("P")
T = TypeVar("T")


def stretches(rows: int, least: int, like: Tensor) -> list[slice]:
    """One for each core, of at least so many rows. Another device takes them all at once."""
    count = max(1, min(torch.get_num_threads(), rows // least)) if like.is_cpu else 1
    return [slice(rows * lane // count, rows * (lane + 1) // count) for lane in range(count)]


def side_by_side(work: Callable[[P], T], parts: Sequence[P]) -> list[T]:
    """The results, in order. Of the caller's torch modes, only inference reaches the work."""
    threads = torch.get_num_threads()
    lanes = min(threads, len(parts))
    if lanes < 2:
        return list(map(work, parts))

    def narrow() -> None:
        torch.get_num_threads()  # a thread's first call resets its number
        torch.set_num_threads(threads // lanes)

    alike = torch.inference_mode(torch.is_inference_mode_enabled())(work)
    try:
        with ThreadPoolExecutor(lanes, initializer=narrow) as pool:
            return list(pool.map(alike, parts))
    finally:
        torch.set_num_threads(threads)  # which is also what later threads start with
