"""A label against the neighbours: when its classes form, which are confused, and its suspects."""

from functools import partial

import numpy as np
import pandas as pd

from layerscope.data.dataset import find_column
from layerscope.errors import InputError, counted
from layerscope.results.profile import curves, groups, items, neighbours, stored
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import cached
from layerscope.results.view import View

_POOLED = 3  # layers
_TELLING = 0.2  # of the way from chance to 1, which a label's overlap must surely have gone
_MOST_CLASSES = 300  # in the heat map


def column(run: StoredProfile, label: str | None) -> str:
    """The label that is meant: by default the run's own."""
    if not (known := curves.labels(run)):
        raise InputError("This run has no labels. Give it a label column with --label.")
    if not (label := label or run.record.label):
        raise InputError(f"This run has several labels. Name one of them, such as '{known[0]}'.")
    return find_column(label, known)


def best_layer(run: StoredProfile, label: str) -> int:
    return int(curves.at(run, label=label).set_index("layer")["overlap_label"].idxmax())


def telling_layers(run: StoredProfile, label: str) -> list[int]:
    """The best three by overlap, of those at which it is clearly above chance for some k."""
    table = run.table("label_overlap")
    table = table[table["label"] == label]
    clear = table["low"] - table["chance"] > _TELLING * (1 - table["chance"])
    best = curves.at(run, label=label).sort_values("overlap_label", ascending=False)["layer"]
    return sorted(best[best.isin(table["layer"][clear])].head(_POOLED))


def suspects(run: StoredProfile, label: str | None = None) -> pd.DataFrame:
    """Indexed by row. `attrs["notes"]` says from which layers, or why there can be none."""
    label = column(run, label)
    return cached(run, ("suspects", label), partial(_suspects, run, label)).copy()


def _suspects(run: StoredProfile, label: str) -> pd.DataFrame:
    from layerscope.analysis.items import classes  # SciPy is slow to import

    codes, names = pd.factorize(run.table("labels")[label])
    layers = telling_layers(run, label)
    near = np.hstack([np.full((len(codes), 0), -1), *(_distinct(run, n) for n in layers)])
    # Another item's copies vote once, and the votes that they took from others stay uncast.
    first = stored.originals(run)
    strangers = (first[neighbours.at(run, n)] != first[:, None] for n in layers)
    found = classes.doubts(near, codes, sum((own.sum(1) for own in strangers), 0 * codes))
    table = items.table(run, label)[["id", "label"]].iloc[found.index]
    table = table.assign(looks_like=names[found["other"]], doubt=found["doubt"])
    table.attrs["notes"] = [
        f"By the neighbours at layer{'s' if layers[1:] else ''} {', '.join(map(str, layers))}, "
        f"'{label}' has {counted(len(table), 'suspect')}. A suspect is only a reason to look."
        if layers
        else f"No suspect can be named: the overlap with '{label}' is near chance at every layer."
    ]
    return table


def _distinct(run: StoredProfile, layer: int) -> np.ndarray:
    from layerscope.analysis.items import lists

    return lists.without_copies(neighbours.at(run, layer), stored.originals(run))


def confused(run: StoredProfile, layer: int, own: pd.Series) -> pd.DataFrame:
    """Pairs of the items' `own` classes, by the share of their neighbours that are each other's."""
    from layerscope.analysis.items import classes

    codes, names = pd.factorize(own)
    pairs = classes.confusions(_distinct(run, layer), codes)
    both = {"class": names[pairs["own"]], "other": names[pairs["other"]]}
    return pd.DataFrame({**both, "mixed": pairs["mixed"].to_numpy()})


def forming(run: StoredProfile, label: str, k: int) -> pd.DataFrame:
    """Each class's overlap by layer, in the order in which the classes come together."""
    from layerscope.analysis.items import classes

    table = run.table("class_overlap")
    table = table[(table["label"] == label) & (table["k"] == k)]
    order = partial(classes.by_forming, table[["class", "layer", "overlap", "queries"]])
    return cached(run, ("forming", label, k), order).copy(deep=False)


def class_ks(run: StoredProfile) -> list[int]:
    """A slim copy has fewer."""
    return sorted({*run.table("class_overlap")["k"].tolist(), run.record.options.k})


def groups_forming(run: StoredProfile, layer: int) -> pd.DataFrame:
    """As `forming`, for the groups of one layer."""
    return cached(run, ("groups forming", layer), partial(_groups_forming, run, layer))


def _groups_forming(run: StoredProfile, layer: int) -> pd.DataFrame:
    from layerscope.analysis.items import classes

    codes, names = pd.factorize(groups.titles(run, layer))
    if names.empty:
        return pd.DataFrame()
    shares = {n: classes.overlaps(_distinct(run, n), codes) for n in stored.spread_layers(run)}
    table = pd.concat(shares, names=["layer", "class"]).rename("overlap").reset_index()
    table["queries"] = np.bincount(codes[codes >= 0])[table["class"]]
    return classes.by_forming(table.assign(**{"class": names[table["class"]]}))


def forming_view(table: pd.DataFrame, noun: str) -> View:
    from layerscope.charts import items as charts  # Altair is slow to import

    sizes = table.groupby("class")["queries"].max()
    shown = table[table["class"].isin(sizes.nlargest(_MOST_CLASSES).index)]
    return View(table, partial(charts.forming, shown, noun, len(sizes)))
