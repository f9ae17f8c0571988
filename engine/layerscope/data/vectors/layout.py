"""What the arrays of a file are: which are layers, which are items, and what each axis is."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial

import numpy as np
from natsort import natsorted

from layerscope.data import limits
from layerscope.data.arrays.array import SHAPES, Array, Arrays, Vectors
from layerscope.data.dataset import Column
from layerscope.data.vectors.axes import FEWEST_ITEMS, Axes, given_axes, rows_of, stack_axes
from layerscope.data.vectors.numbering import are_layers, numbered
from layerscope.errors import InputError, listing
from layerscope.options import ReadOptions

_MASK = re.compile(r"(?i)mask(?!ed)")
_BESIDE = re.compile(r"(^|[\W_])(ids|labels?|targets?|logits|probs|offsets?|lengths?)$")
_ONE_LAYER = re.compile(
    r"(?i)(last|final)_hidden|token_(emb|rep)|per_(token|residue)|sequence_output"
    r"|(layer|block|states?)[\W_]*\d"
)


def arranged(
    arrays: Arrays, file: str, counts: set[int], options: ReadOptions, notes: list[str]
) -> Vectors:
    """`counts` holds the number of items, as far as a table of them tells it."""
    axes = given_axes(options.axes)
    measured = _measured(arrays, axes, options.keys)
    flat = {name: array.shape[0] for name, array in arrays.items() if len(array.shape) == 1}
    listed = [name for name in flat if "layer" in name.lower() and arrays[name].kind in "iu"]
    counts = counts or {flat[n] for n in flat if n not in listed and flat[n] >= FEWEST_ITEMS}
    if _are_items(measured, axes):
        vectors = _by_item(measured, axes, notes)
    else:
        beside = {name: array for name, array in arrays.items() if name not in measured}
        numbers = numbered(list(measured), notes, chosen=bool(options.keys))
        layers = {name: measured[name] for name in numbers}
        axes = axes or _usual_axes(layers, beside, file, counts, notes)
        vectors = _by_layer(layers, list(numbers.values()), axes, beside, notes)
    limits.check(vectors.items, limits.ITEMS, "items")
    for name in listed if len(measured) == 1 else ():  # saved beside a stack, as layers=[0, 6, 12]
        numbers = arrays[name].take(...).tolist()
        if len(numbers) == len(vectors.numbers) and numbers == sorted(set(numbers)):
            vectors.numbers, measured = numbers, measured | {name: arrays[name]}
    others = {name: arrays[name] for name in natsorted(arrays.keys() - measured.keys())}
    pickled = [name for name, array in others.items() if array.kind == "O"]
    left = {name: array for name, array in others.items() if array.kind != "O"}
    for name, array in list(left.items()):
        if array.shape == (vectors.items,) and not vectors.named:
            vectors.columns["id" if name == "ids" else name] = as_column(array)
            del left[name]
    if left:
        notes.append(f"Left out {listing(left)}: neither layers nor a value for each item.")
    if pickled:
        notes.append(
            f"Left out {listing(pickled)}: an array of objects is a pickle, which could run code. "
            "Save it with .astype(str)."
        )
    return vectors


def as_column(array: Array) -> Column:
    values = array.take(slice(None)).ravel().tolist()
    return [None if v != v else v.decode() if isinstance(v, bytes) else str(v) for v in values]


def _measured(arrays: Arrays, axes: Axes | None, keys: str | None) -> Arrays:
    """The arrays of vectors, without the token ids, masks and labels beside them."""
    numeric = {n: a for n, a in arrays.items() if a.kind in "biuf" and a.shape and all(a.shape)}
    if keys:
        patterns = [pattern.strip() for pattern in keys.split(",")]
        found = [[n for n in natsorted(numeric) if fnmatchcase(n, each)] for each in patterns]
        if not all(found):
            raise InputError(f"--keys {keys} misses the arrays. They are {listing(numeric)}.")
        numeric = {name: numeric[name] for names in found for name in names}
    flat = {n: a for n, a in numeric.items() if len(a.shape) == 1 and a.kind == "f"}
    deep = {n: a for n, a in numeric.items() if len(a.shape) > 1}
    if axes == ("width",) or len(flat) >= max(FEWEST_ITEMS, 2 * len(deep)):
        return flat or numeric
    if not keys:
        deep = {n: a for n, a in deep.items() if not (_BESIDE.search(n) or _MASK.search(n))} or deep
        deep = {n: a for n, a in deep.items() if a.kind == "f"} or deep
    if not deep and any(array.kind == "O" for array in arrays.values()):
        raise InputError(f"The vectors are objects in a pickle, which could run code. {SHAPES}")
    if not deep:
        held = listing((f"{n}: {a.shape}" for n, a in arrays.items()), 5)
        raise InputError(f"Found no vectors among the arrays ({held}). {SHAPES}")
    return deep


def _are_items(arrays: Arrays, axes: Axes | None) -> bool:
    """Whether each array is an item, rather than a layer or a stack of them."""
    if axes:
        return "items" not in axes
    shapes = {array.shape for array in arrays.values()}
    shape = next(iter(shapes))
    if len(arrays) < FEWEST_ITEMS or (are_layers(_stems(arrays), shape[0]) and len(shape) > 1):
        return False
    if len(shape) == 1 or shape[0] == 1 or len({each[0] for each in shapes}) > 1:
        return True
    raise InputError(
        f"There are {len(arrays):,} arrays of shape {shape}, such as {listing(arrays, 2)}. If each "
        "is an item, pass --axes tokens,width for mean pooling over its residues or tokens, or "
        "--axes layers,width if its rows are layers. If each is a layer, pass --axes items,width."
    )


def _stems(arrays: Arrays) -> list[str]:
    """If there are many folders or groups with a few arrays each, those name the items."""
    groups = {name.rpartition("/")[0] for name in arrays}
    is_grid = FEWEST_ITEMS <= len(groups) < len(arrays)
    return list(groups if is_grid else arrays)


def _usual_axes(
    layers: Arrays, beside: Arrays, file: str, counts: set[int], notes: list[str]
) -> Axes:
    name, shape = next((name, array.shape) for name, array in layers.items())
    if len(shape) > 2 and any(a.shape[:2] == shape[-3:-1] for a in _masks(beside).values()):
        return ("layers", "items", "tokens", "width")[-len(shape) :]
    if len(shape) != 3 or len(layers) > 1:
        return ("items", "width")
    has_token_ids = any("input_ids" in n and a.shape == shape[:2] for n, a in beside.items())
    if has_token_ids or _ONE_LAYER.search(file if name == "vectors" else name):
        raise InputError(
            f"The shape {shape} may be {shape[0]:,} items of {shape[1]:,} tokens, or a stack of "
            "layers. Pass --axes items,tokens,width for the mean over tokens, and save an "
            "attention_mask beside it if some are padding. For a stack, pass --axes "
            "items,layers,width or --axes layers,items,width."
        )
    return stack_axes(shape, counts, notes)


def _masks(arrays: Arrays) -> Arrays:
    return {n: a for n, a in arrays.items() if _MASK.search(n) and len(a.shape) > 1}


def _attention_mask(beside: Arrays, shape: tuple[int, ...]) -> Array | None:
    """Only its name says what a mask marks: padding_mask is 1 where attention_mask is 0."""
    masks = _masks(beside)
    known = [a for n, a in masks.items() if n.rpartition("/")[2] == "attention_mask"]
    if len(known) == 1 and known[0].shape == shape and known[0].take(...).min() >= 0:
        return known[0]
    if masks:
        raise InputError(
            f"Cannot tell whether {listing(masks)} marks the tokens that count, or those that do "
            f"not. Save one array 'attention_mask' of shape {shape}, with 1 for a token that "
            "enters the mean and 0 for any other."
        )
    return None


def _by_layer(
    arrays: Arrays, numbers: list[int], axes: Axes, beside: Arrays, notes: list[str]
) -> Vectors:
    layers, mask = list(arrays.values()), None
    sizes = [dict(zip(axes, array.shape, strict=False)) for array in layers]
    fits = all(len(array.shape) == len(axes) for array in layers)
    if not fits or len({s["items"] for s in sizes}) > 1 or ("layers" in axes and len(layers) > 1):
        raise InputError(
            f"The shapes {listing((f'{n}: {a.shape}' for n, a in arrays.items()), 4)} are not "
            f"{' x '.join(axes)} of the same items. Choose arrays with --keys, and name their axes "
            "with --axes: items,tokens,width takes the mean over tokens."
        )
    if "tokens" in axes:
        mask = _attention_mask(beside, (sizes[0]["items"], sizes[0]["tokens"]))
        which = "that 'attention_mask' marks" if mask else "of each item, with any padding"
        notes.append(f"Took the mean over the tokens {which}.")
    if "layers" in axes:
        places = list(range(sizes[0]["layers"]))
        readers = [partial(rows_of, layers[0], axes, place, mask) for place in places]
        return Vectors(sizes[0]["items"], places, readers)
    readers = [partial(rows_of, array, axes, 0, mask) for array in layers]
    return Vectors(sizes[0]["items"], numbers, readers)


def _by_item(arrays: Arrays, axes: Axes | None, notes: list[str]) -> Vectors:
    first = next(iter(arrays.values())).shape
    axes = axes or ("tokens", "width")[-len(first) :]
    for name, array in arrays.items():
        sizes = zip(axes, array.shape, first, strict=False)
        if len(array.shape) != len(axes) or any(
            a != b and axis != "tokens" for axis, a, b in sizes
        ):
            raise InputError(
                f"'{name}' has shape {array.shape} and the first array {first}, so they are not "
                f"both {' x '.join(axes)}. Choose arrays with --keys, or name their axes with "
                "--axes, such as layers,tokens,width."
            )
    if "tokens" in axes:
        notes.append("Pooled each item's array by the mean over its rows (see --axes).")
    ids, grid = _grid(list(arrays))
    if "layers" in axes:
        ids, places = natsorted(arrays), list(range(first[axes.index("layers")]))
        layers = {place: (place, [arrays[id] for id in ids]) for place in places}
    else:
        numbers = numbered(list(grid), notes, chosen=False)
        layers = {n: (0, [arrays[each] for each in grid[name]]) for name, n in numbers.items()}

    def read(place: int, items: Sequence[Array], rows: np.ndarray) -> np.ndarray:
        return np.concatenate([rows_of(items[row], axes, place, None, None) for row in rows])

    readers = [partial(read, *layer) for layer in layers.values()]
    return Vectors(len(ids), list(layers), readers, {"id": list(ids)}, named=True)


def _grid(names: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The ids, and for each layer its arrays' names: ID, or ID/LAYER, or LAYER/ID."""
    last, first = [n.rpartition("/")[::2] for n in names], [n.partition("/")[::-2] for n in names]
    for pairs in sorted((last, first), key=lambda pairs: len({layer for _, layer in pairs})):
        ids, layers = map(Counter, zip(*pairs, strict=True))
        if "" in ids or len(ids) < FEWEST_ITEMS:
            continue
        if len(names) < len(ids) * len(layers) / 2:  # the slashes are part of the ids
            continue
        if short := [id for id in ids if ids[id] < len(layers)]:
            raise InputError(
                f"{listing(short, 3)} lack some of {listing(layers)}. Compute them again, or "
                "choose with --keys."
            )
        found, order = dict(zip(pairs, names, strict=True)), natsorted(ids)
        return order, {layer: [found[id, layer] for id in order] for layer in layers}
    return natsorted(names), {"vectors": natsorted(names)}
