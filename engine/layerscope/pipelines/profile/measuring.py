"""The tasks of a profile: each layer alone, then each against the later ones."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import torch

from layerscope.geometry import cka, maps, overlap
from layerscope.measures import registry
from layerscope.pipelines.profile.layer import Layer, Stack
from layerscope.pipelines.running.tasks import run_tasks
from layerscope.store.arrays import Shard

Tables = dict[str, pd.DataFrame]

_STORED_NEIGHBOURS = 10
_LABELS = ["label", "k", "overlap", "low", "high", "chance", "queries"]
_CLASSES = ["label", "k", "class", "overlap", "queries"]
_PAIRS = ["layer", "other", "k", "overlap", "low", "high"]


def measure_all(stack: Stack) -> tuple[Tables, dict[str, np.ndarray]]:
    """The tables, and each layer's map and nearest neighbours."""
    scheduler, places = stack.options.scheduler, range(len(stack.numbers))
    tasks = [partial(_whole_layer, stack, place) for place in places]
    parts, flats, nearest = zip(*run_tasks(tasks, "Measuring layers", scheduler), strict=True)
    tables = _joined(parts)
    spread = np.flatnonzero(~tables["layers"]["coincide"]).tolist()
    pairs = [partial(_compare, stack, spread[first:]) for first in range(len(spread))]
    tables |= _joined(run_tasks(pairs, "Comparing layers", scheduler) or [_compare(stack, [])])
    tables["cka"] = _normalised(tables["cka"])
    aligned: list[np.ndarray] = []
    for flat in flats:
        aligned.append(maps.aligned(flat, aligned[-1] if aligned else None))
    return tables, {"maps": np.stack(aligned), "neighbours": np.stack(nearest)}


def measure_some(stack: Stack, names: Sequence[str]) -> Tables:
    tasks = [partial(_some_of_layer, stack, place, names) for place in range(len(stack.numbers))]
    return _joined(run_tasks(tasks, "Measuring layers", stack.options.scheduler))


def _joined(parts: Sequence[Tables]) -> Tables:
    """An empty part has no types, so it would spoil those of the others."""
    frames = {name: [part[name] for part in parts if len(part[name])] for name in parts[0]}
    return {n: pd.concat(own or [parts[0][n]], ignore_index=True) for n, own in frames.items()}


def _numbered(layer: Layer, tables: Tables) -> Tables:
    return {n: t.assign(layer=layer.number)[["layer", *t.columns]] for n, t in tables.items()}


def _measures(layer: Layer, names: Sequence[str]) -> Tables:
    row, tables = {}, {}
    for measure in map(registry().__getitem__, names):
        if measure.function:
            value = measure.function(layer) if layer.has(measure.needs) else None
            row[measure.name] = np.nan if value is None else value
        tables |= measure.evidence(layer) if measure.evidence else {}
    return tables | {"layers": pd.DataFrame([row])}


def _some_of_layer(stack: Stack, place: int, names: Sequence[str]) -> Tables:
    layer = Layer(stack, place)
    return _numbered(layer, _measures(layer, names))


def _whole_layer(stack: Stack, place: int) -> tuple[Tables, np.ndarray, np.ndarray]:
    """Its tables, its map [N, 2] and its nearest neighbours [N, 10]."""
    layer = Layer(stack, place)
    tables = _measures(layer, list(registry())) | _label_tables(layer)
    flat, variance = np.zeros((stack.size, 2), np.float32), 0.0
    nearest = np.full((stack.size, min(_STORED_NEIGHBOURS, stack.reach)), -1, np.int32)
    if not layer.coincide:
        flat, variance = maps.pca(layer.space.points)
        nearest = layer.neighbours.index[:, :_STORED_NEIGHBOURS].int().cpu().numpy()
    tables["layers"] = tables["layers"].assign(
        width=layer.vectors.shape[1],
        coincide=layer.coincide,
        points=layer.dimension.points,
        map_variance=variance,
    )
    return _numbered(layer, tables), flat, nearest


def _label_tables(layer: Layer) -> Tables:
    """Every column with two classes or more, at every k."""
    stack, rows, per_class = layer.stack, [], []
    groups = None if stack.groups is None else torch.from_numpy(stack.groups).to(layer.device)
    for name, (codes, names) in stack.classes.items():
        if layer.coincide or len(names) < 2:
            continue
        labels = torch.from_numpy(codes).to(layer.device)
        if (found := overlap.with_labels(layer.space, layer.neighbours, labels, groups)) is None:
            continue
        classes = codes[found.queries.cpu().numpy()]
        sizes = np.bincount(classes)
        present = np.flatnonzero(sizes)
        for k in stack.ks:
            shares = found.shares[:, k - 1]
            row = {"label": name, "k": k, "chance": found.chance, "queries": len(classes)}
            rows.append(row | overlap.mean_with_interval(shares, stack.options.seed))
            means = np.bincount(classes, shares.cpu().numpy())[present] / sizes[present]
            columns = [name, k, pd.array(names[present], "str"), means.astype("f4"), sizes[present]]
            per_class.append(pd.DataFrame(dict(zip(_CLASSES, columns, strict=True))))
    return {
        "label_overlap": pd.DataFrame(rows, columns=_LABELS),
        "class_overlap": pd.concat(per_class or [pd.DataFrame(columns=_CLASSES)]),
    }


def _compare(stack: Stack, places: list[int]) -> Tables:
    """Overlap and unnormalised CKA of the first of some layers with itself and the others."""
    rows, alignments = [], []
    if places:
        own, arrays = Layer(stack, places[0]), stack.vectors.arrays

        def align() -> Shard:
            others = (Layer(stack, place).space.points for place in places)
            return {"alignment": np.array([cka.alignment(own.space.points, y) for y in others])}, {}

        arrays.ensure(shard := stack.cached(f"alignment-{own.place}"), align)
        for place, alignment in zip(places, arrays.read(shard, "alignment"), strict=True):
            alignments.append((own.number, stack.numbers[place], alignment))
    for other in map(partial(Layer, stack), places[1:]):
        shares = overlap.between_layers(own.neighbours.index, other.neighbours.index, stack.ks)
        for k, column in zip(stack.ks, shares.T, strict=True):
            interval = overlap.mean_with_interval(column, stack.options.seed)
            rows.append({"layer": own.number, "other": other.number, "k": k, **interval})
    return {
        "layer_overlap": pd.DataFrame(rows, columns=_PAIRS),
        "cka": pd.DataFrame(alignments, columns=["layer", "other", "cka"]),
    }


def _normalised(alignments: pd.DataFrame) -> pd.DataFrame:
    own = {a: value for a, b, value in alignments.itertuples(index=False) if a == b}
    values = [cka.normalise(v, own[a], own[b]) for a, b, v in alignments.itertuples(index=False)]
    return alignments.assign(cka=values)
