"""Runs each stage on the CPU and on a device, and prints one table.

It fails if a result differs, or if a product or a search fell back to the CPU.
"""

import argparse
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks.gpu.stages import SECONDS, STAGES, Bench, Stage, Values
from benchmarks.gpu.watch import fallen_back, watching
from layerscope.errors import InputError, first_line
from layerscope.tensors import choose_device


class Row(NamedTuple):
    stage: str
    result: str
    cpu: str = ""
    device: str = ""
    difference: str = ""
    limit: str = ""


def difference(expected: Any, found: Any) -> float:
    """Relative to the expected size. A missing value must be missing in both."""
    expected, found = np.asarray(expected), np.asarray(found)
    if expected.shape != found.shape or (np.isnan(expected) != np.isnan(found)).any():
        return np.inf
    if expected.dtype.kind == "i":
        return float(np.mean(expected != found))
    gap, size = (np.linalg.norm(np.nan_to_num(x)) for x in (expected - found, expected))
    return float(gap / (size or 1))


def _timed(stage: Stage, bench: Bench, device: str) -> tuple[Values, str]:
    start = time.perf_counter()
    values = stage.work(bench, device)  # they come back to the host, so the device has finished
    return values, f"{values.pop(SECONDS, time.perf_counter() - start):.2f}"


def compare(name: str, stage: Stage, bench: Bench, device: str) -> Iterator[Row]:
    place = torch.device(device).type
    with watching() as seen:  # watching is slow, so this pass is the warm-up
        stage.work(bench, device)
    (found, on_device), (expected, on_cpu) = (_timed(stage, bench, d) for d in (device, "cpu"))
    times, strayed = (on_cpu, on_device), fallen_back(seen, place)
    for what, value in expected.items():
        gap = difference(value, found[what])
        result = "ok" if gap <= stage.tolerance else "FAILED: differs"
        if strayed or not seen:
            result = f"FAILED: on the CPU ({', '.join(strayed) or 'everything'})"
        title = f"{name}: {what}" if what else name
        yield Row(title, result, *times, f"{gap:.1e}", f"{stage.tolerance:g}")
        times = ("", "")


def check(bench: Bench, device: str, skip: Sequence[str] = ()) -> Iterator[Row]:
    bench.prepare()
    for name, stage in STAGES.items():
        if any(word in name for word in skip):
            yield Row(name, "skipped")
            continue
        try:
            yield from compare(name, stage, bench, device)
        except Exception as error:  # the other stages still have something to say
            traceback.print_exc()
            yield Row(name, f"FAILED: {first_line(error)}")


def main(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--scale", type=float, default=1, help="of every size")
    parser.add_argument("--skip", nargs="*", default=[], help="stages with these words, as faiss")
    given = parser.parse_args(words)
    try:
        device = choose_device(given.device)
    except InputError as error:
        parser.error(str(error))
    card = torch.cuda.get_device_name(device) if device.type == "cuda" else device
    print(f"{card}; torch {torch.__version__}; CPU threads: {torch.get_num_threads()}")
    line = "{0.stage:<32}{0.cpu:>8}{0.device:>10}{0.difference:>12}{0.limit:>7}  {0.result}".format
    print(line(Row("stage", "result", "CPU, s", "device, s", "difference", "limit")))
    start, failed = time.perf_counter(), 0
    with tempfile.TemporaryDirectory() as scratch:
        for row in check(Bench(Path(scratch), given.scale), given.device, given.skip):
            print(line(row), flush=True)
            failed += row.result.startswith("FAILED")
    print(f"Failed: {failed}, in {time.perf_counter() - start:.0f} s")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
