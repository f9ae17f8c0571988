"""The maps of a profile's layers, which the browser moves between."""

from typing import Any

import numpy as np
import pandas as pd

from layerscope.results import look
from layerscope.results.profile import groups, items, neighbours
from layerscope.results.profile.atlas import USUAL, ItemAtlas
from layerscope.results.profile.colouring import Colouring
from layerscope.results.run import cached
from pages.canvas import lasso, plane
from pages.canvas.mount import Message, mount, pack
from pages.widgets import view

_TEXT_BUDGET = 12_000_000  # characters of all tooltips together
_MOST_THUMBNAILS = 10_000
_PICTURES = 10  # of each group; the browser draws those that have room


def _plane(atlas: ItemAtlas) -> bytes:
    ids = atlas.run.table("layers").set_index("layer")["id"].dropna()
    stops = [
        {"layer": layer, "id": ids.get(layer), "heading": heading}
        for layer, heading in zip(atlas.layers, atlas.headings, strict=True)
    ]
    return pack(
        **plane.located(atlas.places[:, atlas.rows]), stops=stops, sizes=np.zeros(0, np.float32)
    )


def _words(atlas: ItemAtlas, context: int) -> bytes:
    found = items.in_context(atlas.run, atlas.rows.tolist())
    texts = [text[max(0, start - context) : end + context] for text, start, end in found]
    start, end = np.array([each[1:] for each in found], np.uint32).T
    cut = start - np.minimum(start, context)
    line = np.arange(len(texts), dtype=np.uint32)
    return pack(**plane.strings("text", texts), line=line, start=start - cut, end=end - cut)


def _texts(atlas: ItemAtlas) -> bytes:
    run, longest = atlas.run, min(280, _TEXT_BUDGET // len(atlas.rows))
    if items.are_words(run) and run.folder.has("content"):
        return _words(atlas, longest // 2)
    table = (
        items.table(run).reindex(columns=["description", "item"], fill_value="").iloc[atlas.rows]
    )
    texts = (table["description"] + " " + table["item"]).str.lstrip()
    cut = texts.where(texts.str.len() <= longest, texts.str.slice(0, longest) + "…")
    images = items.thumbnails(run, atlas.rows[:_MOST_THUMBNAILS].tolist())
    return pack(**plane.strings("text", cut), **plane.strings("image", images) if images else {})


def _names(atlas: ItemAtlas, names: pd.Series | None) -> bytes:
    heads = atlas.run.table("items")["id"].str.replace("\n", " ")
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
    return pack(stops=stops, **plane.strings("head", lines))


def _central(atlas: ItemAtlas, layer: int) -> list[int]:
    """The points whose images stand for the groups, so that they are drawn before any others."""
    if atlas.run.record.data.kind != "image" or atlas.key[0] != USUAL:
        return []
    rows = groups.central(atlas.run, layer, _PICTURES).explode().tolist()
    points = pd.Index(atlas.rows[:_MOST_THUMBNAILS]).get_indexer(rows)
    return points[points >= 0].tolist()


def _followed(atlas: ItemAtlas, item: int | None) -> dict[str, Any]:
    is_mapped = ~np.isnan(atlas.places[0, :, 0])
    if item is None or not is_mapped[item]:
        return {"chosen": None, "tracks": [], "spokes": []}
    kin = neighbours.kin(atlas.run, item) if view.get("hide") == "True" else None
    is_shown = is_mapped if kin is None else is_mapped & ~kin
    lists = (atlas.near(layer)[item].astype(int) for layer in atlas.layers)
    near = [own[(own >= 0) & is_shown[own]] for own in lists]
    rows = pd.Index(np.concatenate([[item], *near])).unique()
    return {
        "chosen": next(iter(np.flatnonzero(atlas.rows == item).tolist()), None),
        "tracks": atlas.places[:, rows].swapaxes(0, 1).astype(float).round(5).tolist(),
        "spokes": [rows.get_indexer(each).tolist() for each in near],
    }


def show(
    atlas: ItemAtlas,
    layer: int,
    colours: Colouring,
    item: int | None,
    held: np.ndarray | None,
    *,
    found: list[int] | None = None,
    kept: float | None,
    title: str,
    place: str = "",
) -> None:
    """Lit are the rows that a search has `found`, or else those `held` [items] by the lasso.

    `kept` is the map's share of the neighbours. A page with two maps gives each its own `place`.
    """
    run = atlas.run

    def part(name: str, make: Any, *key: object) -> bytes:
        return cached(run, ("canvas", name, atlas.key, *key), make)

    def chosen(message: Message) -> None:
        if "only" in message:
            view.put(only=message["only"])
        if "outline" in message:
            lasso.keep(message["outline"] and caught(**message["outline"]))
            view.put(item=None, find=None)
        if "stop" in message:
            view.put(layer=atlas.layers[message["stop"]])
        if "chosen" in message:
            view.put(item=None if message["chosen"] is None else atlas.rows[message["chosen"]])

    def caught(stop: int, corners: list[list[float]]) -> np.ndarray:
        inside = atlas.inside(atlas.layers[stop], np.array(corners))
        return inside & plane.in_sight(colours.codes, colours.legend)

    lit = None if held is None else held[atlas.rows]
    if found is not None:
        lit = np.isin(atlas.rows, found)
    drawn = look.sampled(len(atlas.rows), run.record.data.items, f"{items.noun(run)}s")
    caption = f"Dots are {drawn}{' (a sample)' if len(atlas.rows) < run.record.data.items else ''}."
    if kept is not None:
        caption = (
            f"A map can invent islands: this one keeps {kept:.0%} of each {items.noun(run)}'s "
            f"nearest neighbours. {caption}"
        )
    if run.record.data.kind == "image" and len(atlas.rows) > _MOST_THUMBNAILS:
        caption += f" {_MOST_THUMBNAILS:,} of them show their image."
    shown = {
        "title": f"{title}, by {colours.by}" if colours.by else title,
        "subject": run.id,
        "caption": caption,
        "how": plane.HOW,
        "legend": colours.legend,
        "only": plane.isolated(colours.legend),
        "stop": atlas.layers.index(layer),
        "lit": plane.bits(lit),
        "sought": "" if found is None else view.get("find"),
        "isLassoed": held is not None,
    }
    parts = {
        "plane": part("plane", lambda: _plane(atlas)),
        "texts": part("texts", lambda: _texts(atlas)),
        "names": part("names", lambda: _names(atlas, colours.names), colours.by),
        "paint": pack(codes=colours.codes[atlas.rows]),
    }
    mount("map", shown | _followed(atlas, item), chosen, place, **parts)
