"""One type of answer for whatever can be drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class View:
    """A table and its chart, which a notebook draws.

    `chart` is a function with plain data bound to it, so a page can tell when it is the same.
    """

    table: pd.DataFrame
    chart: Callable[[], Any]

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return self.chart()._repr_mimebundle_(include, exclude)
