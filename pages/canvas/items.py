"""The map of a profile on a page, and what a click in it chooses."""

import numpy as np

from layerscope.results.canvas import items
from layerscope.results.profile.atlas import ItemAtlas
from layerscope.results.profile.colouring import Colouring
from pages.canvas import lasso, plane
from pages.canvas.mount import Message, mount
from pages.widgets import view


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

    `kept` is the map's share of the neighbours. A page with two maps gives each its own `place`,
    and then they have no search.
    """

    def chosen(message: Message) -> None:
        if "only" in message:
            view.put(only=message["only"])
        if "sought" in message:
            view.put(find=message["sought"])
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

    lit = held if found is None else np.isin(np.arange(len(colours.codes)), found)
    hide = view.get("hide") == "True"
    scene = items.scene(
        atlas, layer, colours, kept=kept, title=title, item=item, lit=lit, hide_kin=hide
    )
    mount(
        scene,
        chosen,
        place,
        only=plane.isolated(colours.legend),
        finder="" if place else scene.shown["finder"],
        sought="" if found is None else view.get("find"),
        isLassoed=held is not None,
    )
