"""Time and peak memory of the real commands, at the usual size and at ten times that."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import layerscope as ls


def measure(*words: object) -> None:
    with tempfile.TemporaryDirectory() as workspace:
        line = [
            sys.executable,
            "-m",
            "layerscope",
            *map(str, words),
            "--workspace",
            workspace,
            "--json",
        ]
        process = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        result = json.loads(process.stdout.read() if process.stdout else b"")
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1e6
        timings = ls.load(result["run"], workspace).manifest["timings"]
    print(
        words[0],
        result.get("items") or result["tokens"],
        timings,
        f"peak {peak:.2f} GB",
        flush=True,
    )


def geometry() -> None:
    """Two layers of 768, since each further layer costs the same again."""
    from benchmarks.speed import points

    for size in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as scratch:
            x = points(size)
            np.save(Path(scratch, "x.npy"), np.stack([x, np.tanh(2 * x)]))
            pd.DataFrame({"label": x[:, :50].argmax(1)}).to_csv(
                Path(scratch, "items.csv"), index=False
            )
            measure("import", Path(scratch, "x.npy"), "--items", Path(scratch, "items.csv"))


def states() -> None:
    for sentences in (3_300, 33_000):
        measure("states", "minilm", "sotu", "--limit", sentences, "--states", 2000, "--epochs", 1)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["geometry", "states"]:
        {"geometry": geometry, "states": states}[part]()
