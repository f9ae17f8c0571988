"""Adds to a finished profile the measures that are newer than it. Needs its vectors, no model."""

from copy import copy

from layerscope.options import ComputeOptions
from layerscope.pipelines.profile import plan
from layerscope.pipelines.runs.plan import once
from layerscope.store.arrays import LayerVectors
from layerscope.store.files import digest
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import MeasureManifest, ProfileManifest
from layerscope.store.workspace import Workspace


def gain_measures(
    run: Folder,
    workspace: Workspace,
    vectors: LayerVectors,
    versions: dict[str, int],
    where: ComputeOptions,
) -> None:
    """`versions` are those of the measures to add, by name."""
    record, count = run.record_of(ProfileManifest), len(run.sides("measure"))
    path = run.side_path(f"measure-{count:03}-{digest(versions)}")  # later ones sort last

    def compute() -> Folder:
        from layerscope.measures.layer import Stack
        from layerscope.pipelines.profile.measuring import measure_some

        labels = run.table("labels") if run.has("labels") else {}
        columns = {
            n: labels[n].astype(object).where(labels[n].notna(), None).tolist() for n in labels
        }
        options = copy(record.options)
        vars(options).update(where.pick("device", "scheduler"), neighbors="torch")
        layers = run.table("layers")["layer"].tolist()
        stack = Stack(
            vectors, layers, record.data.items, columns, record.label, options, plan.VERSION
        )
        tables = measure_some(stack, list(versions))
        return write_folder(path, MeasureManifest(measures=versions), tables)

    once(workspace, path, compute)
