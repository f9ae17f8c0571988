"""The search and the whole `import` command, beside DADApy and faiss."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import layerscope as ls
from benchmarks.products import best_rate
from benchmarks.timing import command, main, medians, points, race, seconds
from layerscope.geometry import dimension, search
from layerscope.geometry.neighbours import Space
from layerscope.startup import reuse_memory
from layerscope.tensors import choose_device

_CPU = choose_device("cpu")


def _dadapy(x: np.ndarray) -> float:
    """Seconds for its ID at 4 scales and 30 neighbours, in all of the layers [L, N, D]."""
    # Some machines pin OpenBLAS to an old kernel, which would slow the peer unfairly.
    free = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS")}
    with tempfile.TemporaryDirectory() as scratch:
        np.save(file := Path(scratch, "x.npy"), x)
        script = Path(__file__).with_name("dadapy_peer.py")
        return float(subprocess.check_output([os.environ["DADAPY_PYTHON"], script, file], env=free))


def _search(x: np.ndarray, k: int) -> None:
    Space.of(x, _CPU).search(k)


def _least(layers: int, size: int, width: int, *, with_cka: bool) -> str:
    """Half of each layer's distances, and CKA's product of each pair of layers."""
    work = layers * size**2 * width
    if with_cka:
        work += layers * (layers + 1) * size * width**2
    return f"  Its products alone, at this machine's best float32 rate: {work / best_rate():.2f} s"


def layer() -> None:
    import faiss

    def ours() -> None:
        space = Space.of(x, _CPU)
        dimension.estimate(space, space.search(30), dedupe=False)

    def by_faiss() -> None:
        index = faiss.IndexFlatL2(x.shape[1])
        index.add(x)
        index.search(x, 31)

    x = points()
    own, peer = medians(partial(seconds, ours), partial(_dadapy, x[None]), rounds=7)
    print(f"ID and 30 neighbours: {own:.2f} s; DADApy {peer:.2f} s; {peer / own:.1f}x")
    print(_least(1, *x.shape, with_cka=False))
    own, peer = race(partial(_search, x, 30), by_faiss)
    print(f"Search alone: {own:.2f} s; faiss {peer:.2f} s; {peer / own:.1f}x")


def coarse() -> None:
    work = partial(_search, points(), 30)
    own, full = race(work, patch.object(search, "QUICK_BF16", False)(work), rounds=11)
    print(f"Search: {own:.2f} s; without the pass in bfloat16 {full:.2f} s; {full / own:.2f}x")


def stack() -> None:
    """13 layers that drift apart, with a label."""
    base = points()
    layers = np.stack([base + number / 24 * points(seed=1) for number in range(13)])
    with tempfile.TemporaryDirectory() as scratch:
        np.save(file := Path(scratch, "x.npy"), layers)
        items = Path(scratch, "items.csv")
        pd.DataFrame({"label": base[:, :50].argmax(1)}).to_csv(items, index=False)
        words = ["import", file, "--items", items, "--no-dedupe", "--workspace", f"{scratch}/w"]
        line, start = [sys.executable, "-m", "layerscope", *map(str, words)], time.perf_counter()
        with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            said = process.stderr or ()
            first, *_, curves = (time.perf_counter() - start for s in said if b": ID " in s)
        whole = time.perf_counter() - start
    peer = _dadapy(layers)
    print(f"import of 13 layers: first point {first:.1f} s; DADApy {peer:.1f} s in all")
    print(f"  Curves of ID and label overlap: {curves:.1f} s; {peer / curves:.1f}x")
    print(f"  The whole run: {whole:.1f} s; {peer / whole:.1f}x")
    print(_least(*layers.shape, with_cka=True))


def awkward() -> None:
    plain = np.random.default_rng(0).standard_normal((4000, 128), "f4")
    rows = np.arange(len(plain))
    cases = {
        "far clusters": plain + np.float32(1000) * (rows[:, None] % 2 == 0),
        "one huge dimension": np.c_[plain[:, 1:], 1e4 * np.sign(plain[:, 0])].astype("f4"),
        "90% copies, of 400 points": plain[rows % 400],
        "90% copies, of one point": plain[np.where(rows < 400, rows, 0)],
    }
    usual, *spans = race(*(partial(_search, x, 50) for x in (plain, *cases.values())), rounds=7)
    print(f"50 neighbours among 4,000 x 128: {usual:.2f} s")
    for name, span in zip(cases, spans, strict=True):
        print(f"  {name}: {span / usual:.1f} times that")


def deep() -> None:
    x = np.random.default_rng(0).standard_normal((40, 100, 16), "f4")
    with tempfile.TemporaryDirectory() as scratch:
        np.save(file := Path(scratch, "x.npy"), x)
        call, whole = medians(
            lambda: seconds(lambda: ls.import_arrays(x, workspace=tempfile.mkdtemp(dir=scratch))),
            lambda: command("import", file).seconds,
        )
    print(f"import of 40 x 100 x 16: {call:.1f} s; as a command, with its imports, {whole:.1f} s")


if __name__ == "__main__":
    reuse_memory()  # as the commands do
    main(layer, coarse, stack, awkward, deep)
