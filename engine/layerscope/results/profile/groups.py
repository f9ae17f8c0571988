"""The groups of a layer as a reader meets them: named, and with their most central items."""

import numpy as np
import pandas as pd

from layerscope.analysis import regions
from layerscope.analysis.items import naming
from layerscope.errors import counted
from layerscope.results.profile import curves, islands, items, neighbours, stored
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import cached

_MOST_READ = 200  # texts of a group
_PICTURES = 3  # of a group, in a table


def table(run: StoredProfile, layer: int | str) -> pd.DataFrame:
    numbers = pd.Series(islands.group_numbers(run, layer), dtype="Int64")
    group = numbers.where(numbers >= 0)
    return run.table("items").assign(group=group, name=group.map(names(run, layer)).astype("str"))


def names(run: StoredProfile, layer: int | str) -> pd.Series:
    """By group: its typical words, else its classes, else its number."""

    def named() -> pd.Series:
        groups = islands.group_numbers(run, layer)
        found = pd.Series([f"group {number}" for number in range(groups.max() + 1)], dtype="str")
        if (label := run.record.label) in items.columns(run):
            classes = naming.by_labels(groups, items.columns(run)[label]).astype("str")
            found.update(classes.mask(classes.str.fullmatch(r"\d+"), f"{label} " + classes))
        order = pd.Series(regions.drawn(len(groups), len(groups)))
        rows = order.groupby(groups[order]).head(_MOST_READ).tolist()
        if len(found) and (words := items.own_words(run, rows)):
            found.update(naming.by_words(groups[rows], words))
        return found

    return cached(run, ("group names", stored.layer_number(run, layer)), named)


def titles(run: StoredProfile, layer: int) -> pd.Series:
    """[items]: the name of each one's group, with the number where two groups have one name."""
    own = names(run, layer)
    own = own.mask(own.duplicated(keep=False), own + " (" + own.index.astype("str") + ")")
    return pd.Series(islands.group_numbers(run, layer)).map(own).astype("str")


def central(run: StoredProfile, layer: int, count: int) -> pd.Series:
    """By group: the rows of its most central items."""
    from layerscope.analysis.items import groups

    numbers = islands.group_numbers(run, layer)
    rows = pd.Series(groups.central(neighbours.at(run, layer), numbers))
    rows.index = pd.Index(numbers[rows])
    return rows[rows.index >= 0].groupby(level=0).head(count).groupby(level=0).agg(list)


def overview(run: StoredProfile, layer: int) -> pd.DataFrame:
    """A row for each group, with the id of its most `central` item."""
    groups, own = islands.group_numbers(run, layer), names(run, layer)
    ids = run.table("items")["id"].iloc[[rows[0] for rows in central(run, layer, 1)]]
    sizes = np.bincount(groups[groups >= 0])
    return pd.DataFrame({"group": own.index, "name": own, "items": sizes, "central": ids.array})


def shown(run: StoredProfile, layer: int) -> pd.DataFrame:
    """As `overview`, with the most central texts or images in place of an id."""
    table, rows = overview(run, layer), central(run, layer, _PICTURES)
    if table.empty or not run.folder.has("content"):
        return table
    first = items.shown(run, [own[0] for own in rows])
    if "item" in first:
        return table.assign(central=first["item"])
    pictures = pd.DataFrame([items.thumbnails(run, own) for own in rows]).add_prefix("thumbnail ")
    return pictures.join(table.drop(columns="central"))


def lead(run: StoredProfile, layer: int, label: str | None) -> str:
    """What the layer holds, in a sentence or two."""
    if layer not in stored.spread_layers(run):
        return f"All items coincide at layer {layer}. Choose another for its map."
    said = [finding(run, layer)] if islands.is_ready(run) else []
    row = curves.at(run, label=label).iloc[stored.place(run, layer)]
    if label and pd.notna(row["overlap_label"]):
        said.append(
            f"{row['overlap_label']:.0%} of neighbours share their '{label}' "
            f"(chance: {row['overlap_label_chance']:.0%})."
        )
    return " ".join(said) or f"Layer {layer}, along its two main directions."


def finding(run: StoredProfile, layer: int) -> str:
    groups, noun = islands.group_numbers(run, layer), items.noun(run)
    if groups.max() < 0:
        return (
            f"Layer {layer} has no real group: no set of {noun}s both keeps to itself and recurs "
            "when a fifth of them is left out."
        )
    return (
        f"At layer {layer}, {(groups >= 0).mean():.0%} of the {noun}s lie in "
        f"{counted(groups.max() + 1, 'real group')}, found without labels."
    )
