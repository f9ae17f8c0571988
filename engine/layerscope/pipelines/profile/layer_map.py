"""A t-SNE or UMAP of one layer of a profile run, or of each, stored with the run."""

from functools import partial
from typing import Any

import numpy as np

from layerscope import progress
from layerscope.errors import InputError
from layerscope.options import DeviceOptions
from layerscope.pipelines.runs.plan import once
from layerscope.pipelines.runs.reuse import require_writable
from layerscope.results.library import profile_run
from layerscope.results.profile import stored
from layerscope.results.profile.atlas import layer_places
from layerscope.results.profile.run import ProfileRun
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import MapManifest


def layer_map(run: ProfileRun | str, layer: int | str, method: str, **options: Any) -> Folder:
    """A map starts from the layer's PCA. With the layer "all", each later one starts from the map
    before it instead, so that a cluster which lasts stays in its place. Returns the last."""
    chosen = DeviceOptions.of(options)
    found = profile_run(run, chosen.workspace)
    require_writable(found)
    if method not in ("tsne", "umap"):
        raise InputError(f"There is no map '{method}'. Use tsne or umap.")
    layers = stored.spread_layers(found) if layer == "all" else [stored.layer_number(found, layer)]
    if not layers:
        raise InputError("All items coincide at every layer, so there is nothing to map.")

    def compute(number: int, start: np.ndarray) -> Folder:
        from layerscope.geometry import maps
        from layerscope.geometry.neighbours import as_points
        from layerscope.tensors import choose_device

        points = as_points(found.embeddings(number), choose_device(chosen.device))
        with progress.step(f"Drawing the map of layer {number}"):
            xy = maps.embed(points, method, chosen.seed, start)
        path = found.folder.side_path(f"{method}-{number}")
        return write_folder(path, MapManifest(seed=chosen.seed), {}, {"map": {"map": xy}})

    start = layer_places(found, layers[0])
    for number in layers:
        path = found.folder.side_path(f"{method}-{number}")
        side = once(found.workspace, path, partial(compute, number, start))
        start = side.arrays("map")["map"]
    return side
