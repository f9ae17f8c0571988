"""Linear CKA between every layer of one profile run and every layer of another."""

from typing import Any

import pandas as pd

from layerscope import progress
from layerscope.options import DeviceOptions
from layerscope.pipelines.running.plan import once
from layerscope.pipelines.running.reuse import require_writable
from layerscope.results.library import profile_run
from layerscope.results.profile import ProfileRun
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import CkaManifest


def cross_cka(run: ProfileRun | str, other: ProfileRun | str, **options: Any) -> pd.DataFrame:
    """Needs the vectors of both runs. The result is stored with the first."""
    chosen = DeviceOptions.of(options)
    first, second = profile_run(run, chosen.workspace), profile_run(other, chosen.workspace)
    require_writable(first)
    first.require_same_items(second)
    path = first.folder.side_path(f"cka-{second.id}")

    def compute() -> Folder:
        from layerscope.geometry import cka
        from layerscope.geometry.neighbours import as_points
        from layerscope.tensors import choose_device

        device, rows = choose_device(chosen.device), []
        own: dict[int, float] = {}
        for a in progress.track(first.spread_layers(), "Comparing layers"):
            x = as_points(first.embeddings(a), device)
            size = cka.alignment(x, x)
            for b in second.spread_layers():
                y = as_points(second.embeddings(b), device)
                own[b] = own.get(b) or cka.alignment(y, y)
                rows.append((a, b, cka.normalise(cka.alignment(x, y), size, own[b])))
        table = pd.DataFrame(rows, columns=["layer", "other", "cka"])
        return write_folder(path, CkaManifest(), {"cka": table})

    return once(first.workspace, path, compute).table("cka")
