"""The groups of a layer as a reader meets them: named, and with their most central items."""

import numpy as np
import pandas as pd

from layerscope.analysis import regions
from layerscope.analysis.items import naming
from layerscope.errors import counted
from layerscope.results.profile import islands, items, neighbours, stored
from layerscope.results.profile.stored import StoredProfile

_MOST_READ, _LONGEST = 200, 1000  # texts of a group, and characters of a text
_DESCRIPTIONS = ("description", "caption", "title")  # columns that say what an item is


def table(run: StoredProfile, layer: int | str) -> pd.DataFrame:
    numbers = pd.Series(islands.group_numbers(run, layer), dtype="Int64")
    group = numbers.where(numbers >= 0)
    return run.table("items").assign(group=group, name=group.map(names(run, layer)).astype("str"))


def names(run: StoredProfile, layer: int | str) -> pd.Series:
    """By group: its typical words, else its classes, else its number."""

    def named() -> pd.Series:
        groups = islands.group_numbers(run, layer)
        found = pd.Series([f"group {number}" for number in range(groups.max() + 1)], dtype="str")
        if run.record.label in items.columns(run):
            found.update(naming.by_labels(groups, items.columns(run)[run.record.label]))
        order = pd.Series(regions.drawn(len(groups), len(groups)))
        rows = order.groupby(groups[order]).head(_MOST_READ).tolist()
        if len(found) and (words := _words(run, rows)):
            found.update(naming.by_words(groups[rows], words))
        return found

    return run.kept(("group names", stored.layer_number(run, layer)), named)


def _words(run: StoredProfile, rows: list[int]) -> list[list[str]]:
    """Of each item; nothing if this copy holds no texts or descriptions."""
    content = run.table("content") if run.has("content") else pd.DataFrame()
    if "item" in content and items.are_words(run):
        return [[text[a:b].lower()] for text, a, b in items.in_context(run, rows)]
    columns = {name.lower(): own for name, own in (*items.columns(run).items(), *content.items())}
    is_written = run.record.data.kind in ("text", "vectors") and "description" not in content
    for name in ["item", *_DESCRIPTIONS] if is_written else _DESCRIPTIONS:
        if name in columns:
            texts = columns[name].iloc[rows].fillna("")
            return [naming.content_words(text[:_LONGEST]) for text in texts]
    return []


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


def finding(run: StoredProfile, layer: int) -> str:
    groups, noun = islands.group_numbers(run, layer), items.noun(run)
    if groups.max() < 0:
        return (
            f"Layer {layer} has no real group: no set of {noun}s both keeps to itself and recurs "
            "when a fifth of them is left out."
        )
    return (
        f"At layer {layer}, {(groups >= 0).mean():.0%} of the {noun}s lie in "
        f"{counted(groups.max() + 1, 'group')}, found without labels."
    )
