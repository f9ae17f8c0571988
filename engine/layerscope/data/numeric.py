"""A label column as numbers, such as a year or a melting point."""

import re
from collections.abc import Sequence

import numpy as np

from layerscope.data.dataset import Column
from layerscope.errors import InputError, counted

_NUMBER = re.compile(r"[-+\u2212]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "-", "?"}


def as_numbers(values: Column, name: str, ids: Sequence[str]) -> np.ndarray:
    """float64 [items], with NaN where a value is missing."""
    numbers = np.array([_number(value) for value in values], float)
    if len(bad := np.flatnonzero(np.isinf(numbers))):
        raise InputError(
            f"Column '{name}' is not a number in {counted(len(bad), 'row')}: item '{ids[bad[0]]}' "
            f"has '{values[bad[0]]!s:.40}'. Write numbers as 1234.5, without units, and leave "
            "missing ones empty."
        )
    if len(np.unique(numbers[~np.isnan(numbers)])) < 2:
        raise InputError(f"Column '{name}' holds fewer than two different numbers. Use another.")
    return numbers


def _number(value: str | None) -> float:
    """NaN if missing, and infinite if it is anything else than a number."""
    typed = (value or "").strip()
    if typed.casefold() in _MISSING:
        return np.nan
    return float(typed.replace("\u2212", "-")) if _NUMBER.fullmatch(typed) else np.inf


def is_number(value: str) -> bool:
    return bool(_NUMBER.fullmatch(value.strip()))
