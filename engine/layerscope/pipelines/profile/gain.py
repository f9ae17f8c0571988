"""Adds to a finished profile the measures that are newer than it. Needs its vectors, no model."""

from copy import copy
from typing import Any

from layerscope.options import ComputeOptions, DeviceOptions
from layerscope.pipelines.profile import plan
from layerscope.pipelines.runs.plan import once
from layerscope.pipelines.runs.reuse import require_writable
from layerscope.results.library import profile_run
from layerscope.results.profile import stored
from layerscope.results.profile.run import ProfileRun
from layerscope.store.files import digest
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import MeasureManifest


def measure(run: ProfileRun | str, **options: Any) -> ProfileRun:
    """The run with every measure. `options` are `device` and `workspace`."""
    chosen = DeviceOptions.of(options)
    found = profile_run(run, chosen.workspace)
    gain_measures(found, ComputeOptions(device=chosen.device))
    return profile_run(found.id, found.workspace.root)


def gain_measures(run: ProfileRun, where: ComputeOptions) -> None:
    versions = {each.name: each.version for each in stored.missing_measures(run)}
    if not versions:
        return
    require_writable(run)
    vectors, count = stored.require_vectors(run), len(run.folder.sides("measure"))
    path = run.folder.side_path(f"measure-{count:03}-{digest(versions)}")  # later ones sort last

    def compute() -> Folder:
        from layerscope.pipelines.profile.layer import Stack
        from layerscope.pipelines.profile.measuring import measure_some

        labels = run.table("labels") if run.folder.has("labels") else {}
        columns = {
            n: labels[n].astype(object).where(labels[n].notna(), None).tolist() for n in labels
        }
        options = copy(run.record.options)
        vars(options).update(where.pick("device", "scheduler"), neighbors="torch")
        layers = run.table("layers")["layer"].tolist()
        stack = Stack(
            vectors, layers, run.record.data.items, columns, run.record.label, options, plan.VERSION
        )
        tables = measure_some(stack, list(versions))
        return write_folder(path, MeasureManifest(measures=versions), tables)

    once(run.workspace, path, compute)
