"""The maps of a profile's layers, which the browser moves between."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from layerscope.results import look
from layerscope.results.colours import Legend, banded, painted
from layerscope.results.profile import items, neighbours
from layerscope.results.profile.atlas import MAP_NAMES, ItemAtlas
from layerscope.results.profile.items import NO_LABEL
from pages.canvas import lasso, plane
from pages.canvas.mount import Message, mount, pack
from pages.widgets import view

_TEXT_BUDGET = 12_000_000  # characters of all tooltips together
_MOST_THUMBNAILS = 10_000


def _plane(atlas: ItemAtlas) -> bytes:
    def stop(row: Any, method: str) -> dict[str, Any]:
        heading = f"{MAP_NAMES[method]} of layer {row.layer}"
        if row.coincide:
            heading = f"All items coincide at layer {row.layer}"
        elif method == "pca":
            heading += f": {row.map_variance:.0%} of the variance"
        return {"layer": row.layer, "id": None if pd.isna(row.id) else row.id, "heading": heading}

    stops = list(map(stop, atlas.run.table("layers").itertuples(), atlas.methods))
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
    if items.are_words(run) and run.has("content"):
        return _words(atlas, longest // 2)
    texts = items.table(run).reindex(columns=["item"], fill_value="")["item"].iloc[atlas.rows]
    cut = texts.where(texts.str.len() <= longest, texts.str.slice(0, longest) + "…")
    images = items.thumbnails(run, atlas.rows[:_MOST_THUMBNAILS].tolist())
    return pack(**plane.strings("text", cut), **plane.strings("image", images) if images else {})


def _names(atlas: ItemAtlas, label: str | None) -> bytes:
    table = items.table(atlas.run, label).iloc[atlas.rows]
    heads = table["id"].str.replace("\n", " ")
    if not label:
        nothing: dict[str, list[int]] = {"points": [], "words": [], "sizes": []}
        return pack(stops=[nothing] * len(atlas.methods), **plane.strings("head", heads))
    stops = [
        {
            "points": own.tolist(),
            "words": table["label"].iloc[own].tolist(),
            "sizes": [14] * len(own),
        }
        for own in atlas.landmarks(label)
    ]
    return pack(
        stops=stops, **plane.strings("head", heads + "\n" + table["label"].fillna(NO_LABEL))
    )


def _paint(
    atlas: ItemAtlas, label: str | None, classes: Sequence[str], shade: str | None
) -> tuple[np.ndarray, Legend]:
    run = atlas.run
    if shade:
        codes, legend = painted(banded(items.numbers(run, shade)), "", "No value")
    else:
        everything = pd.Series(f"{items.noun(run).capitalize()}s", range(run.record.data.items))
        values = run.table("labels")[label] if label else everything
        codes, legend = painted(values, "Other classes", NO_LABEL, classes)
    return codes, legend


def _followed(atlas: ItemAtlas, item: int | None) -> dict[str, Any]:
    if item is None:
        return {"chosen": None, "tracks": [], "spokes": []}
    hide = view.get("hide") == "True"
    near = [neighbours.of_item(atlas.run, item, layer, hide_kin=hide) for layer in atlas.layers]
    rows = pd.Index(np.concatenate([[item], *near])).unique()
    return {
        "chosen": next(iter(np.flatnonzero(atlas.rows == item).tolist()), None),
        "tracks": atlas.places[:, rows].swapaxes(0, 1).astype(float).round(5).tolist(),
        "spokes": [rows.get_indexer(each).tolist() for each in near],
    }


def show(
    atlas: ItemAtlas,
    layer: int,
    label: str | None,
    classes: Sequence[str],
    shade: str | None,
    item: int | None,
    held: np.ndarray | None,
) -> None:
    """Colours are those of the property `shade`, or else of the label's `classes`.

    Lit are the items that the search finds, or else those `held` [items] by the lasso.
    """
    run, wanted = atlas.run, (view.get("find") or "").strip()

    def kept(key: tuple, make: Any) -> Any:
        return run.kept(("canvas", *key), make)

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
        return inside & plane.in_sight(codes, legend)

    lit = np.isin(atlas.rows, items.find(run, wanted, label)) if wanted else None
    if lit is None and held is not None:
        lit = held[atlas.rows]
    codes, legend = kept(
        ("paint", label, shade, *classes), lambda: _paint(atlas, label, classes, shade)
    )
    size = run.record.data.items
    drawn = look.sampled(len(atlas.rows), size, f"{items.noun(run)}s")
    caption = (
        f"Dots are {drawn}{' (a random sample)' if len(atlas.rows) < size else ''}. Each layer's "
        "map is turned to face the one before, and scaled to fill the window."
    )
    if run.record.data.kind == "image" and len(atlas.rows) > _MOST_THUMBNAILS:
        caption += f" {_MOST_THUMBNAILS:,} of them show their image."
    shown = {
        "title": f"{run.name}, by {shade or label}" if shade or label else run.name,
        "subject": run.id,
        "caption": caption,
        "how": plane.HOW,
        "legend": legend,
        "only": plane.isolated(legend),
        "stop": atlas.layers.index(layer),
        "lit": plane.bits(lit),
        "sought": wanted,
        "isLassoed": held is not None,
    }
    parts = {
        "plane": kept(("plane", *atlas.methods), lambda: _plane(atlas)),
        "texts": kept(("texts",), lambda: _texts(atlas)),
        "names": kept(("names", label, *atlas.methods), lambda: _names(atlas, label)),
    }
    mount(
        "map", shown | _followed(atlas, item), chosen, paint=pack(codes=codes[atlas.rows]), **parts
    )
