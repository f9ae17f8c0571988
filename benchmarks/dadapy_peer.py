"""DADApy's side of the comparisons. It runs in an environment of its own (`make .venv-dadapy`).

dadapy_peer.py values       prints tests/geometry/dadapy_values.json
dadapy_peer.py X.npy        prints the seconds for all layers' ID at 4 scales and 30 neighbours
"""

import json
import os
import runpy
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from dadapy import Data
from dadapy.metric_comparisons import MetricComparisons


def values() -> dict[str, Any]:
    inputs = runpy.run_path(str(Path(__file__).parents[1] / "tests/geometry/manifolds.py"))
    *layers, labels = inputs["two_layers"]()
    layers, ks = [layer.astype(float) for layer in layers], (1, 10, 50)
    compared = [MetricComparisons(layer, maxk=60) for layer in layers]
    return {
        "twonn": [Data(x).compute_id_2NN(mu_fraction=0.9)[0] for x in layers],
        "gride": [Data(x).return_id_scaling_gride(range_max=32)[0].tolist() for x in layers],
        "imbalance": imbalances(*(layer[:1000] for layer in layers)),
        "overlap_next": {k: compared[0].return_data_overlap(layers[1], k=k) for k in ks},
        "overlap_label": {
            k: [each.return_label_overlap(labels, k=k, weighted=False) for each in compared]
            for k in ks
        },
    }


def imbalances(first: np.ndarray, second: np.ndarray) -> list[float]:
    """There and back, with whole lists: DADApy draws a rank at random where its list ends."""
    both, width = np.hstack([first, second]), first.shape[1]
    halves = list(range(width)), list(range(width, both.shape[1]))
    compared = MetricComparisons(both, maxk=len(both) - 1)
    return list(map(float, compared.return_inf_imb_two_selected_coords(*halves)))


def seconds(path: str) -> float:
    layers = np.load(path)
    start = time.perf_counter()
    for x in layers:
        data = Data(x, maxk=30, n_jobs=os.cpu_count())
        data.compute_distances(30)
        data.return_id_scaling_2NN(n_min=len(x) // 8 - 1)
    return time.perf_counter() - start


if __name__ == "__main__":
    print(json.dumps(values() if sys.argv[1] == "values" else seconds(sys.argv[1]), indent=1))
