"""Linear CKA between every layer of one profile run and every layer of another."""

from functools import partial
from typing import Any

import pandas as pd

from layerscope import progress
from layerscope.options import DeviceOptions
from layerscope.pipelines.runs.plan import once
from layerscope.pipelines.runs.reuse import require_writable
from layerscope.results.library import profile_run
from layerscope.results.profile import stored
from layerscope.results.profile.matrices import require_same_items
from layerscope.results.profile.run import ProfileRun
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import CkaManifest


def cross_cka(run: ProfileRun | str, other: ProfileRun | str, **options: Any) -> pd.DataFrame:
    """Needs the vectors of both runs. The result is stored with the first."""
    chosen = DeviceOptions.of(options)
    first, second = profile_run(run, chosen.workspace), profile_run(other, chosen.workspace)
    require_writable(first)
    require_same_items(first, second)
    path = first.folder.side_path(f"cka-{second.id}")

    def compute() -> Folder:
        from layerscope.geometry.moments import Moments, cka
        from layerscope.geometry.neighbours import Streamed
        from layerscope.tensors import choose_device

        def moments(run: ProfileRun, layer: int) -> Moments:
            vectors, place = stored.require_vectors(run), stored.place(run, layer)
            read, device = partial(vectors.layer, place), choose_device(chosen.device)
            return Moments(Streamed.of(read, run.record.data.items, device))

        rows, own = [], dict[int, float]()
        for a in progress.track(stored.spread_layers(first), "Comparing layers"):
            x = moments(first, a)
            for b in stored.spread_layers(second):
                y = moments(second, b)
                own[b] = own.get(b) or y.alignment(y)
                rows.append((a, b, cka(x.alignment(y), x.alignment(x), own[b])))
        table = pd.DataFrame(rows, columns=["layer", "other", "cka"])
        return write_folder(path, CkaManifest(), {"cka": table})

    return once(first.workspace, path, compute).table("cka")
