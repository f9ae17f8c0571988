"""Whether the runs of a series form a progression, such as checkpoints or model sizes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

_NUMBER = re.compile(r"(\d+(?:\.\d+)?)([kmb](?![a-z]))?", re.I)
_UNITS = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9}
_NEWEST = "main"  # the branch that holds a hub model's final weights


def progression(varied: Sequence[Mapping[str, Any]]) -> list[int] | None:
    """The runs' places from first to last, if one option varies and only by a number.

    Seeds are numbers, and have no order.
    """
    names = {name for each in varied for name in each if each[name] != varied[0].get(name)}
    if len(names) != 1 or (name := names.pop()) == "seed":
        return None
    values = [str(each.get(name)) for each in varied]
    if len({_NUMBER.sub("#", value) for value in values if value != _NEWEST}) > 1:
        return None
    return sorted(range(len(values)), key=lambda place: _size(values[place]))


def _size(value: str) -> tuple[bool, list[float]]:
    numbers = [float(number) * _UNITS[unit.lower()] for number, unit in _NUMBER.findall(value)]
    return value == _NEWEST, numbers
