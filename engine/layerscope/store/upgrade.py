"""Reads what older versions stored as today's code expects it. No other module knows of them.

A step tells an older result by what it holds, and leaves a newer one as it is. To add one, list
it at the end of this file. Files on disk never change.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from layerscope.store.folder import Folder

Raw = dict[str, Any]


def manifest(stored: Raw) -> Raw:
    """Before it is validated."""
    raw = deepcopy(stored)
    for step in _MANIFEST_STEPS:
        step(raw)
    return raw


def table(folder: "Folder", name: str, stored: pd.DataFrame) -> pd.DataFrame:
    """Each time that it is read."""
    for step in _TABLE_STEPS.get(name, ()):
        stored = step(folder, stored)
    return stored


def _name_the_recipe(raw: Raw) -> None:
    """`tuned` was the default once, so a command of that time does not name it."""
    if raw.get("options", {}).get("recipe") == "tuned" and " --recipe " not in raw["command"]:
        raw["command"] += " --recipe tuned"


_MANIFEST_STEPS: list[Callable[[Raw], None]] = [_name_the_recipe]
_TABLE_STEPS: dict[str, list[Callable[["Folder", pd.DataFrame], pd.DataFrame]]] = {}
