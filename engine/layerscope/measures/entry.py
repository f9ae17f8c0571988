"""What a measure consists of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import pandas as pd

if TYPE_CHECKING:
    from layerscope.measures.layer import Layer

Need = Literal["vectors", "neighbours", "labels"]


@dataclass(frozen=True)
class Measure:
    name: str  # its column and JSON key
    title: str
    meaning: str  # one sentence, for the pages and the methods paragraph
    # None for those that have tables of their own, with every k and column.
    function: Callable[["Layer"], float | None] | None
    needs: Need = "vectors"  # each includes those before it; a layer that lacks it gets null
    version: int = 1  # raise it when the same vectors would give another number
    is_curve: bool = True  # otherwise it qualifies a curve, as a count or an interval does
    is_across: bool = False  # it reads other layers' neighbours or copies, so it waits for them
    evidence: Callable[["Layer"], dict[str, pd.DataFrame]] | None = None  # further tables
