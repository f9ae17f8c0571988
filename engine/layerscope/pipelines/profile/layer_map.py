"""A t-SNE or UMAP of one layer of a profile run, stored with the run."""

from typing import Any

from layerscope import progress
from layerscope.errors import InputError
from layerscope.options import DeviceOptions
from layerscope.pipelines.running.plan import once
from layerscope.pipelines.running.reuse import require_writable
from layerscope.results.library import profile_run
from layerscope.results.profile import ProfileRun
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import MapManifest


def layer_map(run: ProfileRun | str, layer: int, method: str, **options: Any) -> Folder:
    """It starts from the layer's PCA map and is turned to face it, so layers stay aligned."""
    chosen = DeviceOptions.of(options)
    found = profile_run(run, chosen.workspace)
    require_writable(found)
    if method not in ("tsne", "umap"):
        raise InputError(f"There is no map '{method}'. Use tsne or umap.")
    layer = found.layer_number(layer)
    path = found.folder.side_path(f"{method}-{layer}")

    def compute() -> Folder:
        from layerscope.geometry import maps
        from layerscope.geometry.neighbours import as_points
        from layerscope.tensors import choose_device

        points = as_points(found.embeddings(layer), choose_device(chosen.device))
        with progress.step("Drawing the map"):
            xy = maps.embed(points, method, chosen.seed, found.pca(layer))
        return write_folder(path, MapManifest(seed=chosen.seed), {}, {"map": {"map": xy}})

    return once(found.workspace, path, compute)
