"""The order and the numbers of layers, from the names of their arrays."""

import re
from collections.abc import Sequence

from natsort import natsorted

from layerscope.errors import InputError, listing

_NUMBER = re.compile(
    r"(?:(?<![A-Za-z\d])-|(?<=_)(?:neg|minus)_?)?\d+"
)  # layer-1 is 1, layer_-1 not
_FIRST = re.compile(r"(?i)emb|input|wte|initial|first")
_LAST = re.compile(r"(?i)final|last|out|ln_f|norm")
_LAYER = re.compile(r"(?i)layer|block|hidden|resid|stage|(?<![a-z])(h|hs|l)[\W_]*\d*$")
_ITEM = re.compile(
    r"(?i)(?<![a-z])(seq|prot|var|mut|sample|item|prompt|sent|doc|ex|im|id)[a-z]*[\W_]*$"
)
MOST_LAYERS = 256  # beyond any model, so a longer axis is likelier to be items


def are_layers(names: Sequence[str], rows: int) -> bool:
    """Whether many arrays of one shape, with so many rows, are layers rather than items."""
    found = _varying(names)
    before = [name[: match.start()] for name, match in found.items()]
    numbers = sorted(_numbers(names).values())
    if len(found) < len(names) / 2 or any(map(_ITEM.search, before)):
        return False
    counts_up = numbers in (list(range(len(names))), list(range(1, len(names) + 1)))
    is_named = sum(bool(_LAYER.search(each)) for each in before) > len(names) / 2
    return is_named or (counts_up and len(names) < min(rows, MOST_LAYERS))


def numbered(names: Sequence[str], notes: list[str], *, chosen: bool) -> dict[str, int]:
    """Each layer's number, from the first layer to the last.

    Names that were `chosen` with --keys are all kept, in that order unless their numbers give one.
    """
    numbers = _numbers(names)
    if len(names) == 1:
        stated = re.search(r"(?i)(layers?|blocks?|^(?=-?\d+$))[\W_]*\d+", names[0])
        return {names[0]: _numbers([stated[0]])[stated[0]] if stated else 0}
    clash = len(set(numbers.values())) < len(numbers)
    if clash or not numbers or min(numbers.values()) < 0 <= max(numbers.values()):
        if not chosen:
            raise InputError(
                f"The arrays {listing(natsorted(names), 6)} do not number one stack of layers. "
                "Give --keys their names in order, between commas, or a pattern such as "
                f"'{_NUMBER.sub('*', names[-1])}'."
            )
        notes.append(f"The layers are the arrays {listing(names)}, in that order.")
        return {name: number for number, name in enumerate(names)}
    low, high = min(numbers.values()), max(numbers.values())
    for name in natsorted(set(names) - set(numbers)):
        if _FIRST.search(name) and not _LAST.search(name) and low - 1 not in numbers.values():
            numbers[name] = low - 1
        elif chosen or (_LAST.search(name) and "pool" not in name):
            numbers[name] = high = high + 1
        said = f"is layer {numbers[name]}" if name in numbers else "is left out"
        notes.append(f"'{name}' has no number, and {said} (see --keys).")
    order = sorted(numbers, key=numbers.__getitem__)
    notes.append(f"The layers are the arrays {listing(order, 3)}, by the numbers in their names.")
    return {name: numbers[name] for name in order}


def _varying(names: Sequence[str]) -> dict[str, re.Match[str]]:
    """In each name, the number that differs most among them: N in esm2_t6.layer_N.ln1."""
    found = {name: each for name in names if (each := list(_NUMBER.finditer(name)))}
    places = range(-min(map(len, found.values()), default=1), 0)[::-1]
    place = max(places, key=lambda n: len({each[n][0] for each in found.values()}))
    return {name: each[place] for name, each in found.items()}


def _numbers(names: Sequence[str]) -> dict[str, int]:
    return {name: int(re.sub(r"\D+", "-", found[0])) for name, found in _varying(names).items()}
