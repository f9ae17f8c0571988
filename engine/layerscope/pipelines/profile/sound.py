"""Whether the numbers of a profile by layerscope 0.1.0 still stand. If not, it is made anew."""

import numpy as np

from layerscope.pipelines.vectors.imported import ImportedVectors
from layerscope.pipelines.vectors.items import ItemVectors
from layerscope.store.folder import Folder
from layerscope.store.manifest import ProfileManifest

_HARMLESS = 1e-5  # of the distance to the nearest neighbour


def is_sound(run: Folder, source: ItemVectors | ImportedVectors) -> bool:
    """Its --dedupe missed near-copies. Far from the origin it saw false copies and lost digits."""
    if run.record_of(ProfileManifest).options.dedupe:
        return False
    if not isinstance(source, ImportedVectors):
        return True
    copies, nearest = run.table("layers")["duplicates"], run.arrays("layer_views")["neighbours"]
    return all(
        _is_sound(
            source.read(place, np.arange(len(source.dataset))), copies[place], nearest[place, :, 0]
        )
        for place in range(len(copies))
    )


def _is_sound(x: np.ndarray, copies: int, nearest: np.ndarray) -> bool:
    """Of one layer [N, D], with the nearest neighbours [N] that were stored."""
    if copies and copies != len(x) - len(np.unique(x, axis=0)):
        return False
    if np.array_equal(x.astype(np.float32), x):
        return True
    moved, gaps = x - np.median(x, axis=0), np.linalg.norm(x - x[nearest], axis=1)
    lost = np.abs(moved.astype(np.float32) - moved).max()
    return not gaps.any() or bool(lost < _HARMLESS * np.median(gaps[gaps > 0]))
