"""What is measured at each layer. Tables, JSON, charts, exports and methods read these entries.

A new measure is a file here with a list `MEASURES`, and its name in `FILES`. Reading loads these
files too, so they import no torch: what needs it is asked of the layer.
"""

from functools import cache
from importlib import import_module

from layerscope.measures.entry import Measure

__all__ = ["Measure", "registry"]

FILES = ("dimension", "overlaps", "anisotropy", "spectrum", "imbalance", "probe", "properties")


@cache
def registry() -> dict[str, Measure]:
    """By name, in the order of a table's columns."""
    modules = (import_module(f"{__name__}.{file}") for file in FILES)
    return {measure.name: measure for module in modules for measure in module.MEASURES}
