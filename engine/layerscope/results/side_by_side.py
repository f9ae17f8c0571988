"""A comparison as two maps with one selection. Rows are those of the first run throughout."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from layerscope.analysis.items import lists
from layerscope.charts import items as charts
from layerscope.results import comparison
from layerscope.results.changes import Diff
from layerscope.results.profile import atlas, islands, items, pairing
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import cached
from layerscope.results.view import View

R = TypeVar("R", bound=StoredProfile)

_MOST_LISTED = 200


class Side(NamedTuple):
    title: str
    atlas: atlas.ItemAtlas  # of one layer
    kept: float  # the map's share of the neighbours

    def neighbours(self, row: int) -> pd.DataFrame:
        run, near = self.atlas.run, self.atlas.near(self.atlas.layers[0])[row]
        return _content_first(items.shown(run, near[near >= 0].tolist(), run.record.label))


def partners(run: StoredProfile, runs: Iterable[R]) -> list[R]:
    """The others that share items with it: first those on just the same, and controls last."""

    def shares(other: R) -> bool:
        return cached(
            run, ("shares", other.id), lambda: len(pairing.shared_rows(run, other)[0]) > 1
        )

    same = run.record.items_hash
    found = (other for other in runs if other.id != run.id and shares(other))
    return sorted(found, key=lambda r: (r.record.items_hash != same, comparison.is_control(r)))


def _spread(found: Diff, values: np.ndarray, missing: float) -> np.ndarray:
    """From a row for each shared item to one for each item of the first run."""
    whole = np.full((found.a.record.data.items, *values.shape[1:]), missing, values.dtype)
    whole[found.rows] = values
    return whole


def kept(found: Diff, layer: int) -> np.ndarray:
    return _spread(found, found.kept(layer), np.nan)


def sides(found: Diff, layer: int) -> list[Side]:
    """The second map is turned to face the first."""
    runs, layers = (found.a, found.b), (layer, found.pairs[layer])
    method = atlas.USUAL if all(map(islands.is_ready, runs)) else "pca"
    names = comparison.display_names(runs)
    key = ("beside", found.b.id, *layers, method)

    def make() -> tuple[np.ndarray, ...]:
        own = zip(runs, layers, (found.rows, found.other_rows), strict=True)
        maps = [atlas.layer_places(run, n, method)[rows] for run, n, rows in own]
        near = [_spread(found, lists.of(found.rows, each), -1) for each in found.neighbours(layer)]
        return *atlas.in_step([_spread(found, each, np.nan) for each in maps]), np.stack(near)

    places, rows, near = cached(found.a, key, make)

    def side(at: int) -> Side:
        run, number = runs[at], layers[at]
        heading = f"{names[run.id]}: {atlas.heading(run, number, method)}"
        maps = atlas.ItemAtlas(
            found.a,
            (*key, at),
            [number],
            [method],
            [heading],
            places[[at]],
            rows,
            lambda _: near[at],
        )
        return Side(f"{names[run.id]}, layer {number}", maps, atlas.share_kept(run, number, method))

    return [side(0), side(1)]


def moved(found: Diff, layer: int, among: np.ndarray | None = None) -> pd.DataFrame:
    """The first of all items, or of those `among` [items], for a reader."""
    shares = found.moved(layer)
    if among is not None:
        shares = shares[among[found.rows[shares.index]]]
    shares = shares.head(_MOST_LISTED)
    table = _content_first(
        items.shown(found.a, found.rows[shares.index].tolist(), found.a.record.label)
    )
    table.insert(0, "neighbours_kept", shares.array)
    return table


def flat(found: Diff, layer: int) -> pd.DataFrame:
    """`Diff.items` for a spreadsheet."""

    def make() -> pd.DataFrame:
        table = found.items(layer)
        return table.assign(**{side: table[side].str.join(" ") for side in ("before", "after")})

    return cached(found.a, ("flat", found.b.id, layer, found.pairs[layer]), make)


def agreement(found: Diff) -> View:
    """The overlap at each pair of layers."""
    table, name = found.overlaps, comparison.display_names([found.a, found.b])[found.a.id]
    return View(table, partial(charts.changes, table, name, None))


def _content_first(table: pd.DataFrame) -> pd.DataFrame:
    """In a narrow table the id gives way."""
    return table[[*table.columns.drop("id"), "id"]] if "item" in table else table
