"""A t-SNE of one layer of a profile run, or of each, stored with the run."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from layerscope import progress
from layerscope.options import DeviceOptions
from layerscope.pipelines.runs.plan import once
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import MapManifest
from layerscope.store.workspace import Workspace


def draw_maps(
    run: Folder,
    workspace: Workspace,
    layers: Mapping[int, Callable[[], np.ndarray]],
    start: np.ndarray,
    chosen: DeviceOptions,
) -> Folder:
    """`layers` reads the vectors of each. The first map starts from `start` [items, 2], and each
    later one from the map before it, so that a cluster which lasts stays put. Returns the last."""

    def compute(number: int, start: np.ndarray) -> Folder:
        from layerscope.geometry import maps
        from layerscope.geometry.neighbours import as_points
        from layerscope.tensors import choose_device

        points = as_points(layers[number](), choose_device(chosen.device))
        with progress.step(f"Drawing the map of layer {number}"):
            xy = maps.embed(points, "tsne", chosen.seed, start)
        path = run.side_path(f"tsne-{number}")
        return write_folder(path, MapManifest(seed=chosen.seed), {}, {"map": {"map": xy}})

    for number in layers:
        path = run.side_path(f"tsne-{number}")
        side = once(workspace, path, partial(compute, number, start))
        start = side.arrays("map")["map"]
    return side
