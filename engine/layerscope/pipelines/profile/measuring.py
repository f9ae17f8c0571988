"""The tasks of a profile: each layer's ID, its overlap with the labels, and then the rest."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from layerscope import progress
from layerscope.geometry import maps, overlap
from layerscope.geometry.bootstrap import mean_with_interval
from layerscope.geometry.moments import cka
from layerscope.measures import Measure, dimension, registry
from layerscope.measures.layer import Layer, Stack
from layerscope.pipelines.machine.tasks import run_tasks

T = TypeVar("T")
Tables = dict[str, pd.DataFrame]

_STORED_NEIGHBOURS = 10
_WITH_LABELS = "overlap_label"
_PAIRS = ["other", "k", "overlap", "low", "high"]


class Measured(NamedTuple):
    tables: Tables
    views: dict[str, np.ndarray]  # each layer's map and nearest neighbours, and the items' copies
    repeated: int  # items that are a copy of an earlier one
    device: str  # of whoever did the work, which on a cluster is not this process


def measure_all(stack: Stack) -> Measured:
    """The two curves that a running profile shows come first, and all else after them."""
    ids: dict[int, float | None] = {}

    def stage(title: str, work: Callable[[Stack, int], T], *on_result: Any) -> list[T]:
        tasks = [partial(work, stack, place) for place in range(len(stack.numbers))]
        return run_tasks(tasks, title, stack.options.scheduler, *on_result)

    def show(place: int, shared: float | None = None) -> None:
        number, last = stack.numbers[place], stack.numbers[-1]
        progress.point(progress.Point("", number, last, ids[place], shared))

    def show_id(place: int, tables: Tables) -> None:
        [value] = tables["layers"]["id"]
        ids[place] = None if np.isnan(value) else float(value)
        show(place)

    def show_overlap(place: int, result: tuple[Tables, ...]) -> None:
        rows = result[0]["label_overlap"]
        for value in rows["overlap"][
            (rows["label"] == stack.label) & (rows["k"] == stack.options.k)
        ]:
            show(place, float(value))

    first = _stacked(stack, stage("Measuring layers", _dimension, show_id))
    labelled, originals = zip(*stage("Comparing with labels", _labels, show_overlap), strict=True)
    parts, flats, nearest, devices = zip(*stage("Comparing layers", _the_rest), strict=True)
    tables = _joined(first, _stacked(stack, parts)) | _stacked(stack, labelled)
    tables |= {"cka": _normalised(tables["cka"]), "layers": _in_order(tables["layers"])}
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


def _joined(first: Tables, later: Tables) -> Tables:
    return first | later | {"layers": first["layers"].merge(later["layers"], on="layer")}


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


def _dimension(stack: Stack, place: int) -> Tables:
    layer = Layer(stack, place)
    facts = {"width": layer.stored.width, "coincide": layer.coincide}
    return _measures(layer, dimension.MEASURES, **facts, points=layer.dimension.points)


def _labels(stack: Stack, place: int) -> tuple[Tables, np.ndarray]:
    """The first of each item's copies comes along, since a client may lack the device for them."""
    tables = _measures(stack.layer(place), [registry()[_WITH_LABELS]])
    del tables["layers"]
    return tables, stack.originals.astype(np.int32)


def _the_rest(stack: Stack, place: int) -> tuple[Tables, np.ndarray, np.ndarray, str]:
    """Its tables, map [N, 2], nearest neighbours [N, 10] (-1 for no query) and device.

    Among the tables are the overlap and the unnormalised CKA with each later layer.
    """
    layer = stack.layer(place)
    onwards = [] if layer.coincide else [other for other in stack.spread if other >= place]
    flat, variance = np.zeros((stack.size, 2), np.float32), 0.0
    nearest = np.full((stack.size, min(_STORED_NEIGHBOURS, stack.reach)), -1, np.int32)

    def align() -> dict[str, np.ndarray]:
        others = (stack.layer(other).moments for other in onwards[1:])
        return {"with": np.array([layer.moments.alignment(other) for other in others])}

    [alignments] = stack.cached(f"products-{place}", align, "with")
    if not layer.coincide:
        flat, variance = layer.moments.principal_map()
        alignments = np.insert(alignments, 0, layer.moments.alignment(layer.moments))
        nearest[stack.queries] = layer.neighbours.index[:, :_STORED_NEIGHBOURS].numpy()
    done = {_WITH_LABELS, *(each.name for each in dimension.MEASURES)}
    left = (each for name, each in registry().items() if name not in done)
    tables = _measures(layer, left, map_variance=variance)
    tables["layer_overlap"] = _overlaps(layer, onwards[1:])
    tables["cka"] = pd.DataFrame({"other": [stack.numbers[n] for n in onwards], "cka": alignments})
    vars(layer).pop("moments", None)  # they are large, and the later layers do not look back
    return tables, flat, nearest, str(layer.device)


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


def _in_order(layers: pd.DataFrame) -> pd.DataFrame:
    """The measures of a layer alone, then its facts, then the measures across layers."""
    across = [name for name, each in registry().items() if each.is_across and each.function]
    last = ["width", "coincide", "points", "map_variance", *across]
    return layers[[*layers.columns.drop(last), *last]]


def _normalised(table: pd.DataFrame) -> pd.DataFrame:
    """CKA from each layer's alignment with itself, and with the others."""
    squares = {a: value for a, b, value in table.itertuples(index=False) if a == b}
    values = [cka(v, squares[a], squares[b]) for a, b, v in table.itertuples(index=False)]
    return table.assign(cka=values)
