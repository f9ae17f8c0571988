"""Timing beside a peer: in turn, so that both meet the same noise, and by medians."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


def data(name: str) -> Path:
    return Path(os.environ["LAYERSCOPE_TEST_DATA"], name)


def points(size: int = 10_000, width: int = 768, seed: int = 0) -> np.ndarray:
    """Seeded points of one curved, noisy manifold of 24 dimensions."""
    axes = np.random.default_rng(0).standard_normal((24, width), "f4") / 4
    random = np.random.default_rng([1, seed])
    curved = np.tanh(random.standard_normal((size, 24), "f4") @ axes)
    return curved + 0.05 * random.standard_normal(curved.shape, "f4")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*measures: Callable[[], float], rounds: int = 3) -> list[float]:
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def race(*works: Callable[[], object], rounds: int = 3) -> list[float]:
    return medians(*(partial(seconds, work) for work in works), rounds=rounds)


class Finished(NamedTuple):
    seconds: float
    peak: float  # GB
    result: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, peak {self.peak:.2f} GB"


def command(*words: object, workspace: Path | None = None) -> Finished:
    """A whole `layerscope` command, by default in an empty workspace."""
    with tempfile.TemporaryDirectory() as scratch:
        line = [*map(str, words), "--json", "--workspace", str(workspace or scratch)]
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "layerscope", *line], stdout=subprocess.PIPE
        ) as process:
            result = json.loads(process.stdout.read() if process.stdout else b"")
            peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1e6
        return Finished(time.perf_counter() - start, peak, result)


def main(*rows: Callable[[], None]) -> None:
    """Arguments pick rows by name; the default is all."""
    named = {row.__name__: row for row in rows}
    for name in sys.argv[1:] or named:
        named[name]()
        sys.stdout.flush()
