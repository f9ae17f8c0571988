"""Timing beside a peer: in turn, so that both meet the same noise, and by medians."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import torch


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def medians(*measures: Callable[[], float], rounds: int = 3) -> list[float]:
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def race(*works: Callable[[], object], rounds: int = 3) -> list[float]:
    return medians(*(partial(seconds, work) for work in works), rounds=rounds)
