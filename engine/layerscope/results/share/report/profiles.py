"""A report's chapter on profiles: their curves together, then each one's map through depth."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from layerscope.errors import InputError
from layerscope.results import comparison
from layerscope.results.canvas import items as canvas
from layerscope.results.canvas.packing import pack
from layerscope.results.profile import atlas, colouring, curves, groups, islands, stored
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Stored, records
from layerscope.results.share.figure import overlay
from layerscope.results.share.report.chapter import MAP_HOW, Member, Parts, headed
from layerscope.store import thinning

# These keep a file near 8 MB. Its runs share them.
_MOST_PLACES = 160_000  # items times layers
_MOST_CHARACTERS = 3_000_000
_MOST_THUMBNAILS = 1200
_MOST_ITEMS, _FEWEST_ITEMS = 20_000, 300


def _lead(runs: Sequence[ProfileRun]) -> ProfileRun:
    """The last that is no control: the largest model, or the end of a training."""
    return min(reversed(runs), key=comparison.is_control)


def prepare(runs: Sequence[ProfileRun]) -> None:
    """Makes the leading run's maps, so that they are kept. Others show PCA until they have any."""
    if runs:
        with suppress(InputError):  # --queries leaves no graph, and each map's heading says PCA
            islands.make(_lead(runs))


def chapter(
    members: Sequence[Member[ProfileRun]], _: Sequence[Stored], parts: Parts
) -> dict[str, Any]:
    drawn, lead = overlay([each.slim for each in members]), _lead([each.slim for each in members])
    prepare([lead])  # a copy lacks the maps that a gallery's run keeps in the workspace
    first, rest = headed(curves.finding(lead))
    places = sum(len(stored.layers(each.run)) for each in members)
    most = int(np.clip(_MOST_PLACES // places, _FEWEST_ITEMS, _MOST_ITEMS))
    charts = [drawn.panel(name, lead=lead.id).chart(250, 2) for name in drawn.headline()]
    return {
        "kind": "profile",
        "finding": [first.replace("The ID", f"The intrinsic dimension (ID) of {lead.name}"), rest],
        "warnings": drawn.warnings(),
        "charts": parts.charts(charts, drawn.table),
        "table": records(drawn.findings()) if members[1:] else [],
        "lead": lead.id,
        "runs": [
            {"id": each.run.id, "name": drawn.names[each.run.id]}
            | {"part": parts.add(_maps(each, most, len(members), parts))}
            for each in members
        ],
    }


def _maps(member: Member[ProfileRun], most: int, sharing: int, parts: Parts) -> bytes:
    run, label = member.shown, member.run.record.label
    if run.record.data.kind == "image" and run.folder.has("content"):
        most = min(most, max(_FEWEST_ITEMS, _MOST_THUMBNAILS // sharing))
    whole = atlas.atlas_of(run, atlas.USUAL)
    maps = replace(whole, rows=whole.rows[:most], key=(*whole.key, most))
    point = {row: at for at, row in enumerate(maps.rows.tolist())}
    is_grouped, spread = islands.is_ready(run), stored.spread_layers(run)
    given: dict[str, Any] = {
        "ids": thinning.ids(run.table("items"), run.folder)["id"],
        "text_budget": _MOST_CHARACTERS // sharing,
    }

    def scene(layer: int, colours: colouring.Colouring) -> dict[str, Any]:
        made = canvas.scene(maps, layer, colours, kept=None, title=run.name, **given)
        return parts.scene(made, run) | {"how": MAP_HOW}

    def stop(layer: int, method: str) -> dict[str, Any]:
        kept = atlas.share_kept(run, layer, method) if layer in spread else None
        found: dict[str, Any] = {
            "layer": layer,
            "finding": headed(groups.lead(run, layer, label)),
            "caption": canvas.caption(maps, kept),
            "groups": [],
        }
        if is_grouped and len(names := groups.names(run, layer)):
            numbers = islands.group_numbers(run, layer)
            ranked = groups.central(run, layer, len(numbers))
            central = (next((point[r] for r in rows if r in point), None) for rows in ranked)
            found["groups"] = [
                {"name": name, "items": len(rows), "central": first}
                for name, rows, first in zip(names, ranked, central, strict=True)
            ]
            found["members"] = parts.add(pack(group=(numbers[maps.rows] + 1).astype(np.uint16)))
            found["grouped"] = scene(layer, colouring.by_group(run, layer))
        return found

    layer = best.layer if (best := run.suggestion()) else maps.layers[-1]
    return pack(
        label=label,
        items=run.record.data.items,
        map=scene(layer, colouring.by_label(run, label) if label else colouring.plain(run)),
        stops=list(map(stop, maps.layers, maps.methods)),
        rows=maps.rows.astype(np.uint32),
    )
