"""Every measure of a stack of layers, as the tables of a profile run."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch

from layerscope.data.dataset import Dataset
from layerscope.geometry import cka, dimension, maps, overlap
from layerscope.geometry.neighbours import Neighbours, Space, as_points
from layerscope.options import GeometryOptions
from layerscope.pipelines.running.tasks import run_tasks
from layerscope.store.arrays import LayerVectors, Shard
from layerscope.tensors import choose_device

KS = (1, 2, 5, 10, 20, 30, 50)
STORED_NEIGHBOURS = 10
_FIT_POINTS = 200  # of the TwoNN plot
_COLUMNS = {
    "scales": ["layer", "estimator", "scale", "id"],
    "fit": ["layer", "log_ratio", "log_survival", "kept"],
    "label_overlap": ["layer", "label", "k", "overlap", "low", "high", "chance", "queries"],
    "class_overlap": ["layer", "label", "k", "class", "overlap", "queries"],
    "layer_overlap": ["layer", "other", "k", "overlap", "low", "high"],
    "cka": ["layer", "other", "cka"],
}


@dataclass(frozen=True)
class Plan:
    """What each layer's task needs."""

    vectors: LayerVectors
    ks: tuple[int, ...]
    reach: int  # neighbours in the full lists
    labels: dict[str, np.ndarray]  # column -> class numbers [N], -1 for none
    groups: np.ndarray | None
    settings: dict[str, Any]  # of the ID estimate
    device: str
    backend: str

    def points(self, layer: int) -> torch.Tensor:
        return as_points(self.vectors.layer(layer), choose_device(self.device))

    def neighbours_shard(self, layer: int) -> str:
        return f"neighbours-{layer}-{self.reach}"

    def stored(self, layer: int, name: str) -> torch.Tensor:
        array = self.vectors.arrays.read(self.neighbours_shard(layer), name)
        tensor = torch.from_numpy(array).to(choose_device(self.device))
        return tensor.long() if name == "index" else tensor


@dataclass
class LayerResult:
    row: dict[str, Any]
    map: np.ndarray  # [N, 2]
    neighbours: np.ndarray  # [N, 10]
    tables: dict[str, list[pd.DataFrame]] = field(default_factory=dict)


def measure(
    vectors: LayerVectors, dataset: Dataset, options: GeometryOptions
) -> tuple[dict[str, pd.DataFrame], dict[str, np.ndarray]]:
    """The tables, and each layer's map and nearest neighbours."""
    size, count = len(dataset), vectors.layer_count()
    coded = {name: pd.factorize(np.array(v, object)) for name, v in dataset.columns.items()}
    groups = None
    if options.exclude_same:
        codes = coded[dataset.column(options.exclude_same)][0]
        groups = np.where(codes < 0, size + np.arange(size), codes)
    ks = tuple(sorted(k for k in {*KS, options.k} if k < size))
    plan = Plan(
        vectors,
        ks,
        reach=min(size - 1, max(*KS, options.k)),
        labels={name: codes for name, (codes, classes) in coded.items() if len(classes) > 1},
        groups=groups,
        settings=options.pick("kept_fraction", "dedupe", "seed"),
        device=options.device,
        backend=options.neighbors,
    )
    tasks = [partial(measure_layer, plan, layer) for layer in range(count)]
    layers = run_tasks(tasks, "Measuring layers", options.scheduler)
    spread = [layer for layer, result in enumerate(layers) if not result.row["coincide"]]
    pairs = [partial(compare_layers, plan, layer, spread[n:]) for n, layer in enumerate(spread)]
    parts = [result.tables for result in layers]
    parts += run_tasks(pairs, "Comparing layers", options.scheduler)

    tables = {name: _joined([f for p in parts for f in p.get(name, [])], name) for name in _COLUMNS}
    tables["layers"] = pd.DataFrame([result.row for result in layers])
    per_class = tables["class_overlap"]
    names = [coded[n][1][c] for n, c in zip(per_class["label"], per_class["class"], strict=True)]
    per_class["class"] = pd.array(names, dtype="str")
    tables["cka"] = _normalised(tables["cka"])
    flat: list[np.ndarray] = []
    for result in layers:
        flat.append(maps.aligned(result.map, flat[-1] if flat else None))
    return tables, {"maps": np.stack(flat), "neighbours": np.stack([r.neighbours for r in layers])}


def _joined(frames: list[pd.DataFrame], name: str) -> pd.DataFrame:
    frames = [frame for frame in frames if len(frame)]
    columns = _COLUMNS[name]
    return (
        pd.concat(frames, ignore_index=True)[columns] if frames else pd.DataFrame(columns=columns)
    )


def _normalised(alignments: pd.DataFrame) -> pd.DataFrame:
    own = {a: value for a, b, value in alignments.itertuples(index=False) if a == b}
    values = [cka.normalise(v, own[a], own[b]) for a, b, v in alignments.itertuples(index=False)]
    return alignments.assign(cka=values)


def measure_layer(plan: Plan, layer: int) -> LayerResult:
    space = Space(plan.points(layer), plan.backend)
    size, width = space.points.shape
    row: dict[str, Any] = {"layer": layer, "width": width}
    row["coincide"] = dimension.all_coincide(space.points)
    if row["coincide"]:
        row |= _dimension_row(dimension.Dimension(1, size - 1)) | {"map_variance": 0.0}
        nobody = np.full((size, min(STORED_NEIGHBOURS, plan.reach)), -1, np.int32)
        return LayerResult(row, np.zeros((size, 2), np.float32), nobody)

    def search() -> Shard:
        index, distance = space.search(plan.reach)
        return {"index": index.int().cpu().numpy(), "distance": distance.cpu().numpy()}, {}

    plan.vectors.arrays.ensure(plan.neighbours_shard(layer), search)
    known = Neighbours(plan.stored(layer, "index"), plan.stored(layer, "distance"))
    found = dimension.estimate(space, known, **plan.settings)
    flat, row["map_variance"] = maps.pca(space.points)
    tables = _evidence(found, plan.settings["kept_fraction"]) | _label_tables(plan, space, known)
    return LayerResult(
        row | _dimension_row(found),
        flat,
        known.index[:, :STORED_NEIGHBOURS].int().cpu().numpy(),
        {name: [frame.assign(layer=layer) for frame in frames] for name, frames in tables.items()},
    )


def _dimension_row(found: dimension.Dimension) -> dict[str, Any]:
    row = {name: getattr(found, name) for name in ("points", "duplicates", "near_copies")}
    values = {name: getattr(found, name) for name in ("id", "id_error", "id_full")}
    return row | {name: np.nan if value is None else value for name, value in values.items()}


def _evidence(found: dimension.Dimension, kept_fraction: float) -> dict[str, list[pd.DataFrame]]:
    scales = [("twonn", size, value) for size, value in found.scales.items()]
    scales += [("gride", rank, value) for rank, value in found.gride.items()]
    # Evenly along the plot's height, so that its sparse tail shows.
    heights = np.linspace(0, found.fit[:, 1].max(initial=0), _FIT_POINTS)
    shown = np.unique(np.searchsorted(found.fit[:, 1], heights))
    shown = shown[shown < len(found.fit)]
    fit = pd.DataFrame(found.fit[shown], columns=["log_ratio", "log_survival"])
    return {
        "scales": [pd.DataFrame(scales, columns=["estimator", "scale", "id"])],
        "fit": [fit.assign(kept=shown < int(found.points * kept_fraction))],
    }


def _label_tables(plan: Plan, space: Space, known: Neighbours) -> dict[str, list[pd.DataFrame]]:
    device = space.points.device
    groups = None if plan.groups is None else torch.from_numpy(plan.groups).to(device)
    rows, per_class = [], []
    for name, codes in plan.labels.items():
        found = overlap.with_labels(space, known, torch.from_numpy(codes).to(device), groups)
        if found is None:
            continue
        classes = codes[found.queries.cpu().numpy()]
        sizes = np.bincount(classes)
        present = np.flatnonzero(sizes)
        for k in plan.ks:
            shares = found.shares[:, k - 1]
            row = {"label": name, "k": k, "chance": found.chance, "queries": len(classes)}
            rows.append(row | overlap.mean_with_interval(shares, plan.settings["seed"]))
            means = np.bincount(classes, shares.cpu().numpy())[present] / sizes[present]
            each = {"class": present, "overlap": means.astype("f4"), "queries": sizes[present]}
            per_class.append(pd.DataFrame({"label": name, "k": k, **each}))
    return {"label_overlap": [pd.DataFrame(rows)], "class_overlap": per_class}


def compare_layers(plan: Plan, layer: int, others: list[int]) -> dict[str, list[pd.DataFrame]]:
    """Overlap and unnormalised CKA of one layer with itself and each later one."""

    def align() -> Shard:
        x = plan.points(layer)
        return {"alignment": np.array([cka.alignment(x, plan.points(b)) for b in others])}, {}

    plan.vectors.arrays.ensure(f"alignment-{layer}", align)
    alignment = plan.vectors.arrays.read(f"alignment-{layer}", "alignment")
    own, rows = plan.stored(layer, "index"), []
    for other in others[1:]:
        shares = overlap.between_layers(own, plan.stored(other, "index"), plan.ks)
        for k, column in zip(plan.ks, shares.T, strict=True):
            interval = overlap.mean_with_interval(column, plan.settings["seed"])
            rows.append({"layer": layer, "other": other, "k": k, **interval})
    return {
        "layer_overlap": [pd.DataFrame(rows)],
        "cka": [pd.DataFrame({"layer": layer, "other": others, "cka": alignment})],
    }
