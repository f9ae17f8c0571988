"""The axes of an array: what --axes says, what a shape suggests, and reading along them."""

import math

import numpy as np

from layerscope.data.arrays.array import Array, check_room
from layerscope.data.vectors.numbering import MOST_LAYERS
from layerscope.errors import InputError

Axes = tuple[str, ...]

FEWEST_ITEMS = 20  # that can be measured
_NAMES = ("layers", "items", "tokens", "width")
_USUAL_LAYERS = 81  # of all but the largest models, with the embeddings
_BLOCK = 1 << 24  # values that are pooled at a time


def given_axes(typed: str | None) -> Axes | None:
    if typed is None:
        return None
    axes = tuple(name.strip().replace("residues", "tokens") for name in typed.lower().split(","))
    if "width" not in axes or len(set(axes) & set(_NAMES)) < len(axes):
        raise InputError(
            f"--axes is '{typed}'. Name each axis once, from {', '.join(_NAMES)}: for example "
            "items,layers,width."
        )
    return axes


def stack_axes(shape: tuple[int, ...], counts: set[int], notes: list[str]) -> Axes:
    """Of one array with three axes. `counts` holds the number of items, if that is known."""
    a, b, _ = shape
    if (a in counts) != (b in counts):
        items_first = a in counts
    elif a <= b and (a < FEWEST_ITEMS or b > _USUAL_LAYERS) and not a == b >= FEWEST_ITEMS:
        items_first = False
    elif a > b and (b < FEWEST_ITEMS or a > MOST_LAYERS >= b):
        items_first = True
    else:
        raise InputError(
            f"The shape {shape} may be {a:,} layers of {b:,} items, or {a:,} items with {b:,} "
            "layers. Pass --axes layers,items,width or --axes items,layers,width. If the second "
            "axis is tokens, --axes items,tokens,width takes their mean."
        )
    if items_first:
        notes.append(
            f"Read the axes of {shape} as {a:,} items x {b:,} layers x width. If the second is "
            "tokens, pass --axes items,tokens,width."
        )
        return ("items", "layers", "width")
    if a >= FEWEST_ITEMS and b not in counts:
        notes.append(f"Read the axes of {shape} as layers x items x width (see --axes).")
    return ("layers", "items", "width")


def rows_of(
    array: Array, axes: Axes, layer: int, mask: Array | None, rows: np.ndarray | None
) -> np.ndarray:
    """[rows, width] of one layer, pooled over tokens. With no axis of items, it has one row."""
    sizes = dict(zip(axes, array.shape, strict=True))
    each = sizes.get("tokens", 1) * sizes["width"]
    if rows is not None and "tokens" in axes and len(rows) > (step := max(1, _BLOCK // each)):
        blocks = np.array_split(rows, math.ceil(len(rows) / step))
        return np.concatenate([rows_of(array, axes, layer, mask, block) for block in blocks])
    if (count := each * (1 if rows is None else len(rows))) > _BLOCK:
        check_room(2 * count, "one layer", "Use fewer items, with --limit.")
    is_run = rows is not None and rows[-1] - rows[0] == len(rows) - 1
    items = slice(rows[0], rows[-1] + 1) if rows is not None and is_run else rows
    index = {"layers": slice(layer, layer + 1), "items": items}
    x = array.take(tuple(index.get(axis, slice(None)) for axis in axes))
    order = [*axes, *(name for name in _NAMES if name not in axes)]
    x = x.reshape(x.shape + (1,) * (4 - x.ndim)).transpose([order.index(n) for n in _NAMES])[0]
    if "tokens" not in axes:  # x: [rows, tokens, width]
        return x[:, 0]
    real = np.ones(x.shape[:2], bool) if mask is None else mask.take(items) != 0
    sums = x.sum(1, np.float64, where=real[..., None])
    with np.errstate(invalid="ignore"):  # an item of no tokens is refused as NaN, by row
        return (sums / real.sum(1, keepdims=True)).astype(np.result_type(x.dtype, np.float32))
