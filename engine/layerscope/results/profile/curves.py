"""A profile's curves at any stored k and label, and the evidence behind one layer's numbers."""

from functools import partial

import numpy as np
import pandas as pd

from layerscope.analysis.curves import findings, trust
from layerscope.analysis.curves.table import PROPERTY, depths, overlaps, predictions
from layerscope.data.dataset import find_column
from layerscope.errors import InputError, listing
from layerscope.measures import registry
from layerscope.results.profile import stored
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import cached
from layerscope.results.view import View

_COLUMNS = ["layer", "depth", *(name for name in registry() if name != "properties")]


def ks(run: StoredProfile) -> list[int]:
    held = {*run.table("layer_overlap")["k"], *run.table("label_overlap")["k"]}
    return sorted(map(int, held | {run.record.options.k}))


def labels(run: StoredProfile) -> list[str]:
    """The label columns that have an overlap."""
    return list(run.table("label_overlap")["label"].unique())


def properties(run: StoredProfile) -> list[str]:
    """The numeric columns given as --property."""
    return list(run.table("properties")["property"].unique()) if run.record.options.property else []


def own(run: StoredProfile, k: int | None, label: str | None) -> tuple[int, str | None]:
    """This k and label where the run has them, and else its own."""
    return (
        k if k and k in ks(run) else run.record.options.k,
        label if label in labels(run) else run.record.label,
    )


def plain(run: StoredProfile) -> pd.DataFrame:
    """The measures alone, at the run's own k and label."""
    return at(run)[_COLUMNS + [PROPERTY + name for name in properties(run)]]


def at(run: StoredProfile, k: int | None = None, label: str | None = None) -> pd.DataFrame:
    k = k or run.record.options.k
    if k not in ks(run):
        raise InputError(f"This run has no k = {k}. Use {listing(ks(run))}.")
    label = find_column(label, labels(run)) if label else run.record.label
    return cached(run, ("curves", k, label), lambda: _curves(run, k, label)).copy()


def _curves(run: StoredProfile, k: int, label: str | None) -> pd.DataFrame:
    layers, labelled = run.table("layers"), run.table("label_overlap")
    numbers, outdated = layers["layer"], [each.name for each in stored.missing_measures(run)]
    table = layers.drop(columns=outdated, errors="ignore").reindex(columns=[*_COLUMNS, "points"])
    table["depth"] = depths(numbers)
    table["lowered"] = trust.near_copies_matter(layers, run.table("scales"))
    labelled = labelled[labelled["label"] == label]
    found = overlaps(numbers, run.table("layer_overlap"), labelled, k, run.record.data.items)
    if properties(run):
        found = found.join(predictions(numbers, run.table("properties"), k))
    table[found.columns] = found
    if label != run.record.label:  # the probe is fitted to the run's own label
        table["probe_accuracy"] = np.nan
    elif label and run.folder.has("labels"):
        shares = run.table("labels")[label].value_counts(normalize=True)
        table["probe_accuracy_chance"] = shares.max()
    return table.assign(imbalance_to_last_chance=1.0)


def finding(run: StoredProfile, k: int | None = None, label: str | None = None) -> str:
    """What the curves say, in a sentence or two."""
    k, label = own(run, k, label)
    return findings.in_words(at(run, k, label), label)


def evidence(run: StoredProfile, layer: int) -> str:
    """The layer's ID in a few sentences, with what bears on it."""
    row = at(run).iloc[stored.place(run, layer)]
    if pd.isna(row["id"]):
        raise InputError("This layer has no intrinsic dimension; the notes below say why.")
    return findings.of_a_layer(row)


def evidence_views(run: StoredProfile, layer: int) -> dict[str, View]:
    """The layer's ID by scale, and its TwoNN fit."""
    from layerscope.charts.curves import layers as charts  # Altair is slow to import

    own, scales, fit = (stored.rows_of(run, name, layer) for name in ("layers", "scales", "fit"))
    return {
        "scales": View(scales, partial(charts.scales, scales, int(own["points"].item()))),
        "fit": View(fit, partial(charts.fit, fit, own["id_full"].item())),
    }
