"""Checks that what was read makes sense, before any model runs."""

import re
from collections.abc import Iterable, Sequence

from layerscope.data.dataset import Dataset
from layerscope.errors import InputError, listing
from layerscope.options import ReadOptions

_SPLIT = r"train(ing)?|val(id(ation)?)?|dev|test(ing)?|eval|pred|holdout|unlabell?ed"
_ADDRESS = re.compile(
    r"(\w{2,8}://|www\.)\S+|(\S*[/\\].*|\S+)\w\.[A-Za-z]\w{1,4}|([A-Z]:|[.~]*)([/\\][^\s/\\]+){2,}"
)
_MOJIBAKE = re.compile("[\xc2\xc3][\xa0-\xbf]|\xe2\u20ac")
_ENOUGH = 10  # items, before their likeness means anything


def sample(values: Sequence[str | None]) -> list[str]:
    """Up to about a thousand of those present, from all over."""
    present = [value for value in values if value]
    return [value.strip() for value in present[:: max(1, len(present) // 1000)]]


def nearly_all(tests: Iterable[object]) -> bool:
    passed = list(map(bool, tests))
    return bool(passed) and sum(passed) >= 0.9 * len(passed)


def is_split(name: str) -> bool:
    """train, Validation, seg_test, val2017, test_set."""
    return bool(re.fullmatch(rf"(?i)([a-z]+_)?({_SPLIT})[-_ ]?(\d*|set|data|images)", name))


def are_addresses(values: Sequence[str | None]) -> bool:
    return nearly_all(len(value) < 2000 and _ADDRESS.fullmatch(value) for value in sample(values))


def check(dataset: Dataset, options: ReadOptions, *, from_file: bool) -> None:
    """A sure sign of misreading stops the work, unless --kind or --text says it is meant."""

    def stop(doubt: str, remedy: str) -> None:
        if from_file and options.kind == "auto" and not options.text:
            kind = "text" if dataset.kind == "text" else "protein"
            raise InputError(f"{doubt} {remedy}, or pass --kind {kind} if that is meant.")
        dataset.notes.append(doubt)

    some = sample(dataset.items)
    if dataset.words and all(set(item) <= set("_ ") for item in some):
        raise InputError(
            f"Every word of '{dataset.name}' is '_': its words are withheld, as in treebanks whose "
            "text is licensed apart. Merge the text in, with the script that comes with it."
        )
    if dataset.kind == "image" or len(dataset) < _ENOUGH:
        return
    if len(set(dataset.items)) == 1:
        stop(f"All {len(dataset):,} items are {listing(some[:1])}.", "Check the file and --format")
    elif dataset.kind == "protein" and set("".join(some)) <= set("HECGITSBL"):
        doubt = "The sequences hold only letters of secondary structure, such as H, E and C."
        stop(doubt, "Give the residues as the data and this file as --tags-from NAME=FILE")
    elif dataset.kind == "text" and are_addresses(some):
        dataset.notes.append("The items are URLs or paths. The model reads them, not their files.")
    if garbled := next(filter(None, map(_MOJIBAKE.search, some)), None):
        said = f"Some text looks garbled by a wrong encoding, as in '{garbled[0]}'"
        dataset.notes.append(f"{said} (see --encoding).")


def check_label(dataset: Dataset) -> None:
    classes = set(filter(None, dataset.columns[dataset.label])) if dataset.label else set()
    if classes and all(map(is_split, classes)):
        said = f"The labels in '{dataset.label}' name splits, not classes"
        dataset.notes.append(f"{said}: {listing(sorted(classes))} (see --label).")
