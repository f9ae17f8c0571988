"""Time and peak memory of the real commands, on large inputs."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Finished, command, main, points

_BLOCK = 10_000


def _imported(size: int, width: int, layers: int, *flags: object) -> Finished:
    with tempfile.TemporaryDirectory() as scratch:
        file, items, labels = Path(scratch, "x.npy"), Path(scratch, "items.csv"), list[int]()
        with file.open("wb") as out:  # not mapped: a child's peak memory starts from its parent's
            header = {"descr": "<f4", "fortran_order": False, "shape": (layers, size, width)}
            np.lib.format.write_array_header_1_0(out, header)
            for layer, start in product(range(layers), range(0, size, _BLOCK)):
                x = points(_BLOCK, width, start)
                (np.tanh(2 * x) if layer else x).tofile(out)
                labels += [] if layer else x[:, :50].argmax(1).tolist()
        pd.DataFrame({"label": labels}).to_csv(items, index=False)
        done = command("import", file, "--items", items, *flags)
    print(f"import of {layers} x {size:,} x {width:,}", *flags, f": {done}", flush=True)
    return done


def many() -> None:
    few, ten = (_imported(size, 768, 2, "--queries", 10_000) for size in (100_000, 1_000_000))
    print(f"Ten times the items: {ten.seconds / few.seconds:.1f} times the time")


def wide() -> None:
    _imported(100_000, 4096, 1)


def states() -> None:
    for size in (3_300, 33_000):
        flags = ("--limit", size, "--states", 2000, "--epochs", 1, "--layer", "last")
        done = command("states", "minilm", "sotu", *flags)
        print(f"states of {sum(done.result['tokens'].values()):,} tokens: {done}", flush=True)


if __name__ == "__main__":
    main(many, wide, states)
