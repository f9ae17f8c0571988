"""Stored runs as version 0.1.0 wrote them."""

import msgspec

import layerscope as ls
from layerscope.store.folder import write_folder


def as_released(run):
    """The profile without the measures that came later, and with 0 for an unknown drift."""
    later = {name for name in run.record.measures if name not in ("id", "id_error", "id_full")}
    layers = run.table("layers").drop(columns=list(later - {"duplicates", "near_copies"}))
    names = set(run.folder.names()) - {"near_copy_pairs", "imbalance"}
    tables = {name: run.table(name) for name in names} | {"layers": layers.fillna({"id_error": 0})}
    record = msgspec.structs.replace(run.record, measures={}, notes=[])
    write_folder(run.folder.path, record, tables, {"layer_views": run.folder.arrays("layer_views")})
    return ls.load(run.id)
