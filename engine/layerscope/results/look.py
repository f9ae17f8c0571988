"""The colours and the wording of the charts, for a front end that draws views of its own."""

from layerscope.charts.style import CONTENT, FUNCTION, GREY, MARKED, PALETTE, sampled, with_tables
from layerscope.script import context, direction, in_order

__all__ = [
    "CONTENT",
    "FUNCTION",
    "GREY",
    "MARKED",
    "PALETTE",
    "context",
    "direction",
    "in_order",
    "sampled",
    "with_tables",
]
