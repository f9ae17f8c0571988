"""Two profiles, or two layers of one, item by item."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerscope.analysis.curves.matrices import linear_cka
from layerscope.analysis.items import lists
from layerscope.analysis.items.classes import overlaps
from layerscope.errors import InputError, counted
from layerscope.results.comparison import display_names
from layerscope.results.library import profile_run
from layerscope.results.profile import classes, curves, items, matrices, neighbours, pairing, stored
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import Stored, cached, records
from layerscope.results.share import captions

Layer = int | str
NOTHING_SHARED = (
    "These runs share no items. Ids that are row numbers, as in a slim copy, do not say that two "
    "items are the same. Profile both models on the same data, or name the ids with --id-column."
)
_SHOWN = 10  # items and classes in a summary


def diff(
    a: Stored | str,
    b: Stored | str,
    *,
    layer: Layer | None = None,
    layers: Sequence[Layer] | None = None,
    workspace: str | Path | None = None,
) -> "Diff":
    """What changed from profile `a` to profile `b`, on the items that they share.

    Each layer of `a` meets that of `b` at the same relative depth, unless `layer` names one of
    both, or `layers` one of each.
    """
    if layer is not None and layers is not None:
        raise InputError("Give either --layer, a layer of both runs, or --layers, one of each.")
    if layers is not None and (isinstance(layers, str | int) or len(layers) != 2):
        raise InputError("--layers takes two layers, one of each run, such as 3,9.")
    pair = (layer, layer) if layer is not None else layers
    return Diff(profile_run(a, workspace), profile_run(b, workspace), pair)


def matching_layers(a: StoredProfile, b: StoredProfile) -> dict[int, int]:
    """For each layer of `a`, that of `b` at the nearest relative depth; all have neighbours."""
    ours, theirs = (curves.at(run).set_index("layer")["depth"] for run in (a, b))
    theirs = theirs[stored.spread_layers(b)]
    own = stored.spread_layers(a) if len(theirs) else []
    return {layer: int((theirs - ours[layer]).abs().idxmin()) for layer in own}


class Diff:
    def __init__(self, a: StoredProfile, b: StoredProfile, layers: Sequence[Layer] | None) -> None:
        self.a, self.b, self.pairs = a, b, matching_layers(a, b)
        if layers:
            self.pairs = {stored.layer_number(a, layers[0]): stored.layer_number(b, layers[1])}
        if a.id == b.id and all(ours == theirs for ours, theirs in self.pairs.items()):
            raise InputError(
                "This compares a run with itself. Give another run, or two of its layers with "
                "--layers, such as 3,9."
            )
        self.rows, self.other_rows = pairing.shared_rows(a, b)
        if len(self.rows) < 2:
            raise InputError(NOTHING_SHARED)

    def neighbours(self, layer: int) -> tuple[np.ndarray, np.ndarray]:
        """Before and after [shared items, k], as places among the shared items."""
        return (
            lists.among(neighbours.at(self.a, layer), self.rows),
            lists.among(neighbours.at(self.b, self.pairs[layer]), self.other_rows),
        )

    def kept(self, layer: int) -> np.ndarray:
        """[shared items], with NaN for one that has no shared neighbour in either run."""
        key = ("kept", layer, self.b.id, self.pairs[layer])
        return cached(self.a, key, lambda: lists.kept(*self.neighbours(layer)))

    @cached_property
    def overlaps(self) -> pd.DataFrame:
        """`curves` without the CKA, which takes longer."""
        table = pd.DataFrame(self.pairs.items(), columns=["layer", "other"])
        table["overlap"] = [pd.Series(self.kept(layer)).mean() for layer in self.pairs]
        if table["overlap"].isna().all():
            raise InputError(
                "No item has neighbours in both runs. Choose layers at which the items differ, "
                "of runs with the same --limit, --queries and --seed."
            )
        return table

    @cached_property
    def curves(self) -> pd.DataFrame:
        """For each `layer` of the first run and the `other` of the second: `overlap` and `cka`."""
        a, b = self.a, self.b
        if a.record.items_hash == b.record.items_hash and (known := matrices.cka(a, b)) is not None:
            return self.overlaps.merge(known, "left", ["layer", "other"])
        if not all(stored.vectors(run).complete() for run in (a, b)):
            return self.overlaps.assign(cka=np.nan)

        def cka(ours: int, theirs: int) -> float:
            x = stored.vectors(a).layer(stored.place(a, ours))[self.rows]
            return linear_cka(x, stored.vectors(b).layer(stored.place(b, theirs))[self.other_rows])

        return self.overlaps.assign(cka=[cka(*pair) for pair in self.pairs.items()])

    def layer(self, layer: Layer | None = None) -> int:
        """By default the one that changed most."""
        if layer is None:
            return int(self.overlaps.set_index("layer")["overlap"].idxmin())
        if (number := stored.layer_number(self.a, layer)) not in self.pairs:
            known = ", ".join(map(str, self.pairs))
            raise InputError(f"Layer {number} is not compared here. Use {known}.")
        return number

    def moved(self, layer: Layer | None = None) -> pd.Series:
        """By place among the shared items: the share of neighbours kept, the least first.

        Of two that keep as many, the one that has gone further comes first.
        """
        number = self.layer(layer)

        def ranked() -> pd.Series:
            kept = self.kept(number)
            order = np.lexsort((lists.within_reach(*self.neighbours(number)), kept))
            return pd.Series(kept[order], order).dropna()

        return cached(self.a, ("moved", number, self.b.id, self.pairs[number]), ranked)

    def items(self, layer: Layer | None = None) -> pd.DataFrame:
        """Each item's share of `kept` neighbours, the least first, and their ids `before` and
        `after`. `layer` is that of the first run."""
        has_lost_ids = self.a.folder.is_slim and not pairing.has_names(self.a)
        named, rows = (self.b, self.other_rows) if has_lost_ids else (self.a, self.rows)
        ids, kept = named.table("items")["id"].to_numpy()[rows], self.moved(layer)
        before, after = (
            [ids[own[own >= 0]].tolist() for own in near[kept.index]]
            for near in self.neighbours(self.layer(layer))
        )
        columns = {"id": ids[kept.index], "kept": kept.array, "before": before, "after": after}
        return pd.DataFrame(columns)

    def classes(self, layer: Layer | None = None, label: str | None = None) -> pd.DataFrame:
        """By class: its `items`, their share of `kept` neighbours, the least first, and the share
        that is of the class `before` and `after`."""
        run, rows = (self.a, self.rows) if curves.labels(self.a) else (self.b, self.other_rows)
        codes, names = pd.factorize(run.table("labels")[classes.column(run, label)].iloc[rows])
        number = self.layer(layer)
        kept = pd.Series(self.kept(number)).groupby(codes).agg(items="count", kept="mean")
        before, after = (
            overlaps(lists.without_copies(near, stored.originals(run)[rows]), codes)
            for near in self.neighbours(number)
        )
        table = kept[(kept.index >= 0) & (kept["items"] > 0)].assign(before=before, after=after)
        table.insert(0, "class", names[table.index])
        return table.sort_values("kept", kind="stable", ignore_index=True)

    @property
    def has_label(self) -> bool:
        return bool((self.a if curves.labels(self.a) else self.b).record.label)

    @property
    def notes(self) -> list[str]:
        sizes, notes = [run.record.data.items for run in (self.a, self.b)], []
        if len(self.rows) < max(sizes):
            notes.append(
                f"The runs share {len(self.rows):,} of their {sizes[0]:,} and {sizes[1]:,} items. "
                "Only those count as neighbours."
            )
        if self.a.folder.has("content") and self.b.folder.has("content"):
            ours = self.a.table("content")["item"].array[self.rows]
            if changed := int(
                (ours != self.b.table("content")["item"].array[self.other_rows]).sum()
            ):
                notes.append(f"The content differs for {counted(changed, 'item')} of the same id.")
        if unknown := int(np.isnan(self.kept(self.layer())).sum()):
            notes.append(f"Left out {counted(unknown, 'item')} without neighbours in both runs.")
        return notes

    def finding(self, layer: Layer | None = None) -> str:
        number, noun = self.layer(layer), items.noun(self.a)
        kept, most = self.moved(number), self.layer()
        said = (
            f"From layer {number} to layer {self.pairs[number]}"
            if self.a.id == self.b.id or self.pairs[number] != number
            else f"At layer {number}"
        )
        said += (
            f", {noun}s keep {kept.mean():.0%} of their nearest neighbours, and "
            f"{(kept == 0).sum():,} of {len(kept):,} keep none."
        )
        return said + (f" The runs differ most at layer {most}." if most != number else "")

    def summary(self) -> dict[str, Any]:
        """What `--json` prints: the curves, and what moved most at the layer that changed most."""
        return {
            "runs": [self.a.id, self.b.id],
            "shared": len(self.rows),
            "layer": self.layer(),
            "other": self.pairs[self.layer()],
            "curves": records(self.curves),
            "items": records(self.items().head(_SHOWN)),
            "classes": records(self.classes().head(_SHOWN)) if self.has_label else None,
            "notes": self.notes,
        }

    def chart(self, inches: float | None = None) -> Any:
        """The curves; with a width in `inches`, as a figure for a paper."""
        from layerscope.charts import items as charts  # Altair is slow to import

        names = display_names([self.a, self.b])
        chart = charts.changes(self.curves, names[self.a.id], inches)
        if inches is not None:
            chart.usermeta = chart.usermeta | {"notes": self.notes}
            chart.description += " " + captions.caption([self.a, self.b], {})
        return chart

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return self.chart()._repr_mimebundle_(include, exclude)
