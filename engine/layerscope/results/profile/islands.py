"""The map and the groups of each layer. They are made from the stored neighbours on first use,
and kept as side results."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from layerscope import progress
from layerscope.analysis import regions
from layerscope.errors import InputError
from layerscope.results.profile import items, neighbours, stored
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import cached
from layerscope.store.folder import finished, write_folder
from layerscope.store.manifest import IslandsManifest

Arrays = dict[str, np.ndarray]

_VERSION = 1
_MOST_MAPPED = 20_000  # items
_QUICK = 4_000  # items times layers, which take a second or so
_FIRST_EPOCHS, _EPOCHS = 200, 100


def has_graph(run: StoredProfile) -> bool:
    return not run.record.options.queries or bool(items.is_query(run).all())


def is_quick(run: StoredProfile) -> bool:
    return run.record.data.items * len(stored.layers(run)) <= _QUICK


def is_ready(run: StoredProfile) -> bool:
    """Whether all its maps and groups can be had at once."""
    keys = ["maps", *(f"groups-{layer}" for layer in stored.layers(run))]
    paths = (_path(run, key) for key in keys)
    return has_graph(run) and (is_quick(run) or all(map(finished, paths)))


def make(run: StoredProfile) -> None:
    maps(run)
    for layer in progress.track(stored.layers(run), "Finding groups"):
        group_numbers(run, layer)
    if not is_ready(run):
        raise InputError("The maps could not be kept. Free some space; see `layerscope cache`.")


def maps(run: StoredProfile) -> Arrays:
    """The `rows` that are mapped, their `places` [layers, rows, 2], and the share of their
    neighbours that each layer's map has `kept` [layers]."""

    def compute() -> Arrays:
        from layerscope.analysis.items import layout, lists  # SciPy is slow to import

        layers, size = stored.layers(run), run.record.data.items
        rows = np.sort(regions.drawn(size, _MOST_MAPPED))
        places, kept = np.zeros((len(layers), len(rows), 2), np.float32), np.zeros(len(layers))
        before = None
        for layer in progress.track(stored.spread_layers(run), "Drawing maps"):
            at, near = layers.index(layer), neighbours.at(run, layer)
            near = lists.thinned(near, rows) if len(rows) < size else near
            if before is None:
                pca = stored.views(run)["maps"][at, rows].astype(np.float32)
                before = layout.layout(near, pca, _FIRST_EPOCHS)
            else:
                before = layout.layout(near, before, _EPOCHS)
            places[at], kept[at] = before, layout.share_kept(near, before)
        return {"rows": rows, "places": places, "kept": kept}

    return _side(run, "maps", "neighbour_maps", compute)


def places(run: StoredProfile, layer: int | str) -> np.ndarray:
    """[items, 2], with NaN for an item outside the sample of a large run."""
    at, found = stored.place(run, layer), np.full((run.record.data.items, 2), np.nan, np.float32)
    made = maps(run)
    found[made["rows"]] = made["places"][at]
    return found


def group_numbers(run: StoredProfile, layer: int | str) -> np.ndarray:
    """[items]: from 0 for the largest group, and -1 for none."""
    number = stored.layer_number(run, layer)

    def compute() -> Arrays:
        from layerscope.analysis.items.groups import real_groups

        found = real_groups(neighbours.at(run, number), stored.originals(run))
        return {"group": found.astype(np.int32)}

    return _side(run, f"groups-{number}", "group_numbers", compute)["group"]


def _path(run: StoredProfile, key: str) -> Path:
    return run.workspace.side_path(run.folder, f"islands-{_VERSION}-{key}")


def _side(run: StoredProfile, key: str, name: str, compute: Callable[[], Arrays]) -> Arrays:
    if not has_graph(run):
        raise InputError(
            "The map of neighbours and the groups need every item's neighbours, and --queries "
            "found only those of a sample. Profile fewer items with --limit instead."
        )

    def obtain() -> Arrays:
        return side.arrays(name) if (side := finished(path)) else compute()

    path = _path(run, key)
    arrays = cached(run, ("islands", key), obtain)
    if run.folder.path.exists() and not finished(path):
        # Where nothing can be written they are made again next time, which gives the same.
        with suppress(InputError), run.workspace.computing(f"{run.id}-{path.name}"):
            write_folder(path, IslandsManifest(), {}, {name: arrays})
    return arrays
