"""Linear CKA between every layer of one profile run and every layer of another."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from layerscope import progress
from layerscope.pipelines.runs.plan import once
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import CkaManifest
from layerscope.store.workspace import Workspace

Layers = Mapping[int, Callable[..., np.ndarray]]  # by layer, what reads rows of its vectors


def cross_cka(
    path: Path, workspace: Workspace, first: Layers, second: Layers, size: int, device: str
) -> Folder:
    """Both hold the same `size` items. The result is stored at `path`."""

    def compute() -> Folder:
        from layerscope.geometry.moments import Moments, cka
        from layerscope.geometry.neighbours import Streamed
        from layerscope.tensors import choose_device

        def moments(read: Callable[..., np.ndarray]) -> Moments:
            return Moments(Streamed.of(read, size, choose_device(device)))

        rows, own = [], dict[int, float]()
        for a in progress.track(list(first), "Comparing layers"):
            x = moments(first[a])
            for b in second:
                y = moments(second[b])
                own[b] = own.get(b) or y.alignment(y)
                rows.append((a, b, cka(x.alignment(y), x.alignment(x), own[b])))
        table = pd.DataFrame(rows, columns=["layer", "other", "cka"])
        return write_folder(path, CkaManifest(), {"cka": table})

    return once(workspace, path, compute)
