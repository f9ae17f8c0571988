"""The tasks of a profile: each layer alone, then each against the later ones."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch

from layerscope.geometry import maps, overlap
from layerscope.geometry.moments import cka
from layerscope.measures import Measure, registry
from layerscope.pipelines.machine.tasks import run_tasks
from layerscope.pipelines.profile.layer import Layer, Stack

Tables = dict[str, pd.DataFrame]

_STORED_NEIGHBOURS = 10
_LABELS = ["label", "k", "overlap", "low", "high", "chance", "queries"]
_CLASSES = ["label", "k", "class", "overlap", "queries"]
_PAIRS = ["other", "k", "overlap", "low", "high"]
_NO_LABELS = {
    "label_overlap": pd.DataFrame(columns=_LABELS),
    "class_overlap": pd.DataFrame(columns=_CLASSES),
}


def measure_all(stack: Stack) -> tuple[Tables, dict[str, np.ndarray]]:
    """The tables, and each layer's map and nearest neighbours."""
    scheduler, places = stack.options.scheduler, range(len(stack.numbers))
    tasks = [partial(_whole_layer, stack, place) for place in places]
    parts, flats, nearest = zip(*run_tasks(tasks, "Measuring layers", scheduler), strict=True)
    comparisons = [partial(_against_others, stack, place) for place in places]
    tables = _combined(stack, parts, run_tasks(comparisons, "Comparing layers", scheduler))
    tables["cka"] = _normalised(tables["cka"])
    aligned: list[np.ndarray] = []
    for flat in flats:
        aligned.append(maps.aligned(flat, aligned[-1] if aligned else None))
    return tables, {"maps": np.stack(aligned), "neighbours": np.stack(nearest)}


def measure_some(stack: Stack, names: Sequence[str]) -> Tables:
    def stage(title: str, across: bool) -> list[Tables]:
        chosen = [name for name in names if registry()[name].is_across == across]
        tasks = [partial(_some_of_layer, stack, n, chosen) for n in range(len(stack.numbers))]
        return run_tasks(tasks, title, stack.options.scheduler)

    return _combined(stack, stage("Measuring layers", False), stage("Comparing layers", True))


def _combined(stack: Stack, alone: Sequence[Tables], across: Sequence[Tables]) -> Tables:
    """Both stages give each layer a row of `layers`. Other tables are stacked."""
    parts = list(zip(2 * stack.numbers, [*alone, *across], strict=True))
    rows = (_stacked("layers", stage) for stage in (parts[: len(alone)], parts[len(alone) :]))
    names = {name for _, part in parts for name in part} - {"layers"}
    return {"layers": pd.merge(*rows, on="layer")} | {name: _stacked(name, parts) for name in names}


def _stacked(name: str, parts: list[tuple[int, Tables]]) -> pd.DataFrame:
    """The table of this name from each layer's part, with that layer's number."""
    found = [(number, part[name]) for number, part in parts if name in part]
    # An empty part has no types, so it would spoil those of the others.
    numbers, frames = zip(*([each for each in found if len(each[1])] or found[:1]), strict=True)
    table = pd.concat(frames, ignore_index=True)
    if "layer" not in table:
        table.insert(0, "layer", np.repeat(numbers, list(map(len, frames))))
    return table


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


def _whole_layer(stack: Stack, place: int) -> tuple[Tables, np.ndarray, np.ndarray]:
    """Its tables, its map [N, 2] and its nearest neighbours [N, 10], -1 if it is no query."""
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
    tables |= _label_tables(layer) | {"cka": pd.DataFrame(own, columns=["other", "cka"])}
    return tables, flat, nearest


def _label_tables(layer: Layer) -> Tables:
    """Every column with two classes or more, at every k."""
    stack, rows, per_class = layer.stack, [], []
    for name, (codes, names) in stack.classes.items():
        if layer.coincide or len(names) < 2 or (name in stack.properties and name != stack.label):
            continue
        labels = torch.from_numpy(codes).to(layer.device)
        found = overlap.with_labels(layer.points, layer.neighbours, labels, layer.groups)
        if found is None:
            continue
        classes = codes[found.queries.cpu().numpy()]
        sizes = np.bincount(classes)
        present = np.flatnonzero(sizes)
        for k in stack.ks:
            shares = found.shares[:, k - 1].cpu().numpy()
            [figures] = overlap.mean_with_interval(shares[None], k)
            rows.append([name, k, *figures, found.chance, len(classes)])
            means = np.bincount(classes, shares)[present] / sizes[present]
            columns = [name, k, pd.array(names[present], "str"), means.astype("f4"), sizes[present]]
            per_class.append(pd.DataFrame(dict(zip(_CLASSES, columns, strict=True))))
    if not rows:
        return _NO_LABELS
    return {
        "label_overlap": pd.DataFrame(rows, columns=_LABELS),
        "class_overlap": pd.concat(per_class),
    }


def _against_others(stack: Stack, place: int) -> Tables:
    """Overlap and unnormalised CKA with each later layer, and the measures across layers."""
    layer = stack.layer(place)
    later = [] if layer.coincide else [other for other in stack.spread if other > place]

    def align() -> dict[str, np.ndarray]:
        others = (stack.layer(other).moments for other in later)
        return {"with": np.array([layer.moments.alignment(other) for other in others])}

    [alignments] = stack.cached(f"products-{place}", align, "with")
    tables = _measures(layer, (each for each in registry().values() if each.is_across))
    tables["layer_overlap"] = _overlaps(layer, later)
    tables["cka"] = pd.DataFrame({"other": [stack.numbers[n] for n in later], "cka": alignments})
    return tables


def _overlaps(layer: Layer, places: list[int]) -> pd.DataFrame:
    if not places:
        return pd.DataFrame(columns=_PAIRS)
    stack, own = layer.stack, layer.neighbours.index
    theirs = (stack.layer(place).neighbours.index for place in places)
    shares = [overlap.between_layers(own, other, stack.ks) for other in theirs]  # each [ks, Q]
    by_k = map(overlap.mean_with_interval, map(np.stack, zip(*shares, strict=True)), stack.ks)
    figures = np.stack(list(by_k), 1).reshape(-1, 3)
    others = np.repeat([stack.numbers[place] for place in places], len(stack.ks))
    columns = [others, np.tile(stack.ks, len(places)), *figures.T]
    return pd.DataFrame(dict(zip(_PAIRS, columns, strict=True)))


def _normalised(alignments: pd.DataFrame) -> pd.DataFrame:
    alignments = alignments.sort_values(["layer", "other"], ignore_index=True)
    own = {a: value for a, b, value in alignments.itertuples(index=False) if a == b}
    values = [cka(v, own[a], own[b]) for a, b, v in alignments.itertuples(index=False)]
    return alignments.assign(cka=values)
