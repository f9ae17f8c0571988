"""What the parts of each kind of data are called. Every noun makes its plural with s."""

from typing import NamedTuple


class Nouns(NamedTuple):
    item: str  # a row of a profile
    sentence: str  # what a path of states runs through
    word: str
    piece: str
    phrase: str  # a few words in a row


_PROSE = Nouns("item", "sentence", "word", "piece", "phrase")
_OTHERS = {
    "protein": Nouns("protein", "protein", "residue", "residue", "motif"),
    "dna": Nouns("sequence", "sequence", "base", "piece", "motif"),
    "image": _PROSE._replace(item="image"),
}


def nouns(kind: str) -> Nouns:
    return _OTHERS.get(kind, _PROSE)
