"""Telling sequences from text, and cleaning them, whatever they were read from."""

import re
from dataclasses import replace

from layerscope.data import sense
from layerscope.data.dataset import Dataset
from layerscope.errors import InputError, listing
from layerscope.options import ReadOptions

_SEQUENCE = re.compile(
    r"[A-Z*.\n-]{6,}|[A-Za-z*.\n-]{25,}|([A-Z] ){9,}[A-Z]|[A-Z]{8,}([:/|;,][A-Z]{4,})+"
)
_APOLOGY = re.compile(r"(?i)\b(unavailable|not available|not found|is annotated)\b")  # BioMart's
_MASK = re.compile(r"(?i)<(mask|unk)>|\[(mask|unk)]")
_CHANGES = [  # what to find, what to put there, and the note
    (r"[\s\d]+", "", "Removed spaces or position numbers from {}."),
    (r"[-.~]+", "", "Removed alignment gaps from {}."),
    (r"\*+$", "", "Removed the final * from {}."),
    (r"\*", "X", "Read an inner * as X in {}."),
]


def are_sequences(items: list[str]) -> bool:
    """Whether nearly all items are one long word, or a word in capitals."""
    some = (item for item in sense.sample(items) if not (len(item) < 60 and _APOLOGY.search(item)))
    return sense.nearly_all(_SEQUENCE.fullmatch(_MASK.sub("X", item)) for item in some)


def from_file(dataset: Dataset, options: ReadOptions) -> Dataset:
    return replace(dataset, kind="text") if options.kind == "text" else clean(dataset, options)


def clean(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Leave one capital letter for each residue."""
    absent = {row: s for row, s in enumerate(dataset.items) if len(s) < 60 and _APOLOGY.search(s)}
    dataset = dataset.select(row for row in range(len(dataset)) if row not in absent)
    dataset.note(len(absent), "record", f"Skipped {{}} that read {listing({*absent.values()}, 1)}.")
    masked = sum(bool(_MASK.search(sequence)) for sequence in dataset.items)
    dataset.note(masked, "sequence", "Read a masked or unknown residue as X in {}.")
    dataset.items = [_MASK.sub("X", sequence) for sequence in dataset.items]
    dataset.note(sum(s != s.upper() for s in dataset.items), "sequence", "Upper-cased {}.")
    sequences = [sequence.upper() for sequence in dataset.items]
    for pattern, replacement, note in _CHANGES:
        changed = [re.sub(pattern, replacement, sequence) for sequence in sequences]
        dataset.note(sum(map(str.__ne__, changed, sequences)), "sequence", note)
        sequences = changed
    for id, sequence in zip(dataset.ids, sequences, strict=True):
        if odd := re.search("[^A-Z]", sequence):
            remedy = "Give each chain as an item" if odd[0] in ":/|" else "Remove it"
            raise InputError(
                f"Sequence '{id}' holds '{odd[0]}', which is no residue. {remedy}, or pass "
                "--kind text if the items are not proteins."
            )
    dataset.items = sequences
    letters = "".join(sequences[:: max(1, len(sequences) // 1000)])
    if options.kind == "auto" and sum(map(letters.count, "ACGTUN")) > 0.95 * len(letters):
        dataset.kind = "dna"
        dataset.notes.append("The sequences look like DNA or RNA (see --kind).")
    return dataset
