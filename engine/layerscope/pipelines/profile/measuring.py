"""The tasks of a profile: each layer alone, then each against the later ones."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from layerscope.geometry import maps, overlap
from layerscope.geometry.bootstrap import mean_with_interval
from layerscope.geometry.moments import cka
from layerscope.measures import Measure, registry
from layerscope.measures.layer import Layer, Stack
from layerscope.pipelines.machine.tasks import run_tasks

Tables = dict[str, pd.DataFrame]

_STORED_NEIGHBOURS = 10
_PAIRS = ["other", "k", "overlap", "low", "high"]


class Measured(NamedTuple):
    tables: Tables
    views: dict[str, np.ndarray]  # each layer's map and nearest neighbours, and the items' copies
    repeated: int  # items that are a copy of an earlier one
    device: str  # of whoever did the work, which on a cluster is not this process


def measure_all(stack: Stack) -> Measured:
    scheduler, places = stack.options.scheduler, range(len(stack.numbers))
    tasks = [partial(_whole_layer, stack, place) for place in places]
    done = run_tasks(tasks, "Measuring layers", scheduler)
    parts, flats, nearest, devices = zip(*done, strict=True)
    comparisons = [partial(_against_others, stack, place) for place in places]
    compared, originals = zip(*run_tasks(comparisons, "Comparing layers", scheduler), strict=True)
    alone, across = _stacked(stack, parts), _stacked(stack, compared)
    tables = _joined(alone, across) | {"cka": _normalised(alone["cka"], across["cka"])}
    aligned: list[np.ndarray] = []
    for flat in flats:
        aligned.append(maps.aligned(flat, aligned[-1] if aligned else None))
    views = {"maps": np.stack(aligned), "neighbours": np.stack(nearest)}
    views["originals"] = originals[0]
    repeated = int((originals[0] != np.arange(stack.size)).sum())
    return Measured(tables, views, repeated, ", ".join(sorted(set(devices))))


def measure_some(stack: Stack, names: Sequence[str]) -> Tables:
    def stage(title: str, across: bool) -> Tables:
        chosen = [name for name in names if registry()[name].is_across == across]
        tasks = [partial(_some_of_layer, stack, n, chosen) for n in range(len(stack.numbers))]
        return _stacked(stack, run_tasks(tasks, title, stack.options.scheduler))

    return _joined(stage("Measuring layers", False), stage("Comparing layers", True))


def _joined(alone: Tables, across: Tables) -> Tables:
    return alone | across | {"layers": alone["layers"].merge(across["layers"], on="layer")}


def _stacked(stack: Stack, parts: Sequence[Tables]) -> Tables:
    """Each table from all layers' parts, with the layer's number."""
    tables = {}
    for name in parts[0]:
        frames = [part[name] for part in parts]
        # An empty part has no types, so it would spoil those of the others.
        table = pd.concat([each for each in frames if len(each)] or frames[:1], ignore_index=True)
        if "layer" not in table:
            table.insert(0, "layer", np.repeat(stack.numbers, list(map(len, frames))))
        tables[name] = table
    return tables


def _measures(layer: Layer, measures: Iterable[Measure], **facts: Any) -> Tables:
    row, tables = {}, Tables()
    for measure in measures:
        if measure.function:
            value = measure.function(layer) if layer.has(measure.needs) else None
            row[measure.name] = np.nan if value is None else value
        tables |= measure.evidence(layer) if measure.evidence else {}
    return tables | {"layers": pd.DataFrame([row | facts])}


def _some_of_layer(stack: Stack, place: int, names: Sequence[str]) -> Tables:
    return _measures(Layer(stack, place), map(registry().__getitem__, names))


def _whole_layer(stack: Stack, place: int) -> tuple[Tables, np.ndarray, np.ndarray, str]:
    """Its tables, map [N, 2], nearest neighbours [N, 10] (-1 for no query) and device."""
    layer, own = Layer(stack, place), []
    flat, variance = np.zeros((stack.size, 2), np.float32), 0.0
    nearest = np.full((stack.size, min(_STORED_NEIGHBOURS, stack.reach)), -1, np.int32)
    if not layer.coincide:
        flat, variance = layer.moments.principal_map()
        own = [(layer.number, layer.moments.alignment(layer.moments))]
        nearest[stack.queries] = layer.neighbours.index[:, :_STORED_NEIGHBOURS].cpu().numpy()
    tables = _measures(
        layer,
        (each for each in registry().values() if not each.is_across),
        width=layer.stored.width,
        coincide=layer.coincide,
        points=layer.dimension.points,
        map_variance=variance,
    )
    tables["cka"] = pd.DataFrame(own, columns=["other", "cka"])
    return tables, flat, nearest, str(layer.device)


def _against_others(stack: Stack, place: int) -> tuple[Tables, np.ndarray]:
    """Overlap and unnormalised CKA with each later layer, and the measures across layers.

    The first of each item's copies comes along, since a client may lack the device to find them.
    """
    layer = stack.layer(place)
    later = [] if layer.coincide else [other for other in stack.spread if other > place]

    def align() -> dict[str, np.ndarray]:
        others = (stack.layer(other).moments for other in later)
        return {"with": np.array([layer.moments.alignment(other) for other in others])}

    [alignments] = stack.cached(f"products-{place}", align, "with")
    tables = _measures(layer, (each for each in registry().values() if each.is_across))
    tables["layer_overlap"] = _overlaps(layer, later)
    tables["cka"] = pd.DataFrame({"other": [stack.numbers[n] for n in later], "cka": alignments})
    return tables, stack.originals.astype(np.int32)


def _overlaps(layer: Layer, places: list[int]) -> pd.DataFrame:
    if not places:
        return pd.DataFrame(columns=_PAIRS)
    stack, own = layer.stack, layer.neighbours.index
    theirs = (stack.layer(place).neighbours.index for place in places)
    shares = [overlap.between_layers(own, other, stack.ks) for other in theirs]  # each [ks, Q]
    copies = [stack.originals[stack.queries]] * len(places) if stack.repeated else None
    by_k = map(partial(mean_with_interval, groups=copies), zip(*shares, strict=True), stack.ks)
    figures = np.stack(list(by_k), 1).reshape(-1, 3)
    others = np.repeat([stack.numbers[place] for place in places], len(stack.ks))
    columns = [others, np.tile(stack.ks, len(places)), *figures.T]
    return pd.DataFrame(dict(zip(_PAIRS, columns, strict=True)))


def _normalised(own: pd.DataFrame, between: pd.DataFrame) -> pd.DataFrame:
    """CKA from each layer's alignment with itself, and with the others."""
    table = pd.concat([own, between]) if len(between) else own
    table = table.sort_values(["layer", "other"], ignore_index=True)
    squares = dict(zip(own["layer"], own["cka"], strict=True))
    values = [cka(v, squares[a], squares[b]) for a, b, v in table.itertuples(index=False)]
    return table.assign(cka=values)
