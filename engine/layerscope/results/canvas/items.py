"""The maps of a profile's layers, which the browser moves between."""

from typing import Any

import numpy as np
import pandas as pd

from layerscope.results import look
from layerscope.results.canvas.packing import MAP_HOW, Scene, bits, located, pack, strings
from layerscope.results.profile import groups, items, neighbours
from layerscope.results.profile.atlas import USUAL, ItemAtlas
from layerscope.results.profile.colouring import Colouring
from layerscope.results.run import cached

_TEXT_BUDGET = 12_000_000  # characters of all tooltips together
_MOST_THUMBNAILS = 10_000
_MOST_NEAR = 2_000_000  # neighbours of all items and layers, beyond which the page supplies them
_NOWHERE = 2**16 - 1  # in place of a neighbour that is not drawn
_PICTURES = 10  # of each group; the browser draws those that have room


def _plane(atlas: ItemAtlas) -> bytes:
    ids = atlas.run.table("layers").set_index("layer")["id"].dropna()
    stops = [
        {"layer": layer, "id": ids.get(layer), "heading": heading}
        for layer, heading in zip(atlas.layers, atlas.headings, strict=True)
    ]
    return pack(**located(atlas.places[:, atlas.rows]), stops=stops, sizes=np.zeros(0, np.float32))


def _words(atlas: ItemAtlas, context: int) -> bytes:
    found = items.in_context(atlas.run, atlas.rows.tolist())
    texts = [text[max(0, start - context) : end + context] for text, start, end in found]
    start, end = np.array([each[1:] for each in found], np.uint32).T
    cut = start - np.minimum(start, context)
    line = np.arange(len(texts), dtype=np.uint32)
    return pack(**strings("text", texts), line=line, start=start - cut, end=end - cut)


def _texts(atlas: ItemAtlas, budget: int) -> bytes:
    run, longest = atlas.run, min(280, budget // len(atlas.rows))
    if items.are_words(run) and run.folder.has("content"):
        return _words(atlas, longest // 2)
    table = (
        items.table(run).reindex(columns=["description", "item"], fill_value="").iloc[atlas.rows]
    )
    own = "" if run.record.data.kind == "image" else table["item"]  # an image's is its path
    texts = (table["description"] + " " + own).str.strip()
    cut = texts.where(texts.str.len() <= longest, texts.str.slice(0, longest) + "…")
    images = items.thumbnails(run, atlas.rows[:_MOST_THUMBNAILS].tolist())
    return pack(**strings("text", cut), **strings("image", images) if images else {})


def _near(atlas: ItemAtlas) -> bytes:
    """Each point's neighbours [stops, points, k], as points."""
    point = np.full(atlas.places.shape[1] + 1, _NOWHERE, np.uint16)  # the last is for a row of -1
    point[atlas.rows] = np.arange(len(atlas.rows))
    near = np.stack([point[atlas.near(layer)[atlas.rows]] for layer in atlas.layers])
    return pack(k=near.shape[2], points=near)


def _names(atlas: ItemAtlas, names: pd.Series | None, ids: pd.Series) -> bytes:
    heads = ids.str.replace("\n", " ")
    if names is None:
        names = pd.Series(None, heads.index, "str")
    stops = [
        {
            "points": own.tolist(),
            "words": names.iloc[atlas.rows[own]].tolist(),
            "sizes": [14] * len(own),
            "pictures": _central(atlas, layer),
        }
        for layer, own in zip(atlas.layers, atlas.landmarks(names), strict=True)
    ]
    lines = (heads + "\n" + names).fillna(heads).iloc[atlas.rows]
    return pack(stops=stops, **strings("head", lines))


def _central(atlas: ItemAtlas, layer: int) -> list[int]:
    """The points whose images stand for the groups, so that they are drawn before any others."""
    if atlas.run.record.data.kind != "image" or atlas.key[0] != USUAL:
        return []
    rows = groups.central(atlas.run, layer, _PICTURES).explode().tolist()
    points = pd.Index(atlas.rows[:_MOST_THUMBNAILS]).get_indexer(rows)
    return points[points >= 0].tolist()


def _followed(atlas: ItemAtlas, item: int | None, hide_kin: bool) -> dict[str, Any]:
    is_mapped = ~np.isnan(atlas.places[0, :, 0])
    if item is None or not is_mapped[item]:
        return {"chosen": None, "tracks": [], "spokes": []}
    kin = neighbours.kin(atlas.run, item) if hide_kin else None
    is_shown = is_mapped if kin is None else is_mapped & ~kin
    lists = (atlas.near(layer)[item].astype(int) for layer in atlas.layers)
    near = [own[(own >= 0) & is_shown[own]] for own in lists]
    rows = pd.Index(np.concatenate([[item], *near])).unique()
    return {
        "chosen": next(iter(np.flatnonzero(atlas.rows == item).tolist()), None),
        "tracks": atlas.places[:, rows].swapaxes(0, 1).astype(float).round(5).tolist(),
        "spokes": [rows.get_indexer(each).tolist() for each in near],
    }


def caption(atlas: ItemAtlas, kept: float | None) -> str:
    """`kept` is the map's share of the neighbours."""
    run = atlas.run
    drawn = look.sampled(len(atlas.rows), run.record.data.items, f"{items.noun(run)}s")
    said = f"Dots are {drawn}{' (a sample)' if len(atlas.rows) < run.record.data.items else ''}."
    if kept is not None:
        said = (
            f"A map can invent islands: this one keeps {kept:.0%} of each {items.noun(run)}'s "
            f"nearest neighbours. {said}"
        )
    if run.record.data.kind == "image" and len(atlas.rows) > _MOST_THUMBNAILS:
        said += f" {_MOST_THUMBNAILS:,} of them show their image."
    return said


def scene(
    atlas: ItemAtlas,
    layer: int,
    colours: Colouring,
    *,
    kept: float | None,
    title: str,
    item: int | None = None,
    lit: np.ndarray | None = None,
    hide_kin: bool = False,
    ids: pd.Series | None = None,
    text_budget: int = _TEXT_BUDGET,
) -> Scene:
    """`lit` says which of the run's items [items] stand out. `ids` replace their own."""
    run = atlas.run
    heads = run.table("items")["id"] if ids is None else ids

    def part(name: str, make: Any, *key: object) -> bytes:
        return cached(run, ("canvas", name, atlas.key, *key), make)

    shown = {
        "title": f"{title}, by {colours.by}" if colours.by else title,
        "subject": run.id,
        "caption": caption(atlas, kept),
        "how": MAP_HOW,
        "legend": colours.legend,
        "only": None,
        "stop": atlas.layers.index(layer),
        "lit": bits(None if lit is None else lit[atlas.rows]),
        "finder": f"Find {'a ' + items.noun(run) if items.are_words(run) else 'an item'}",
        "sought": "",
        "isLassoed": False,
    }
    parts = {
        "plane": part("plane", lambda: _plane(atlas)),
        "texts": part("texts", lambda: _texts(atlas, text_budget), text_budget),
        "names": part(
            "names", lambda: _names(atlas, colours.names, heads), colours.by, ids is None
        ),
        "paint": pack(codes=colours.codes[atlas.rows]),
    }
    points = len(atlas.rows)
    if points < _NOWHERE and points * len(atlas.layers) * neighbours.most(run) <= _MOST_NEAR:
        parts["near"] = part("near", lambda: _near(atlas))
    return Scene("map", shown | _followed(atlas, item, hide_kin), parts)
