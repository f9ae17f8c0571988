"""What the parts of each kind of data are called. Every noun makes its plural with s."""

import re
from typing import NamedTuple

_OF_PROSE = re.compile(r"\b(?:[Ss]entence|[Ww]ord|[Pp]hrase)(?=s?\b)")


class Nouns(NamedTuple):
    item: str  # a row of a profile
    sentence: str  # what a path of states runs through
    word: str
    piece: str
    phrase: str  # a few words in a row

    def say(self, label: str) -> str:
        """A fixed label that was written for prose, in these nouns. Never for a user's text."""

        def own(found: re.Match[str]) -> str:
            noun: str = getattr(self, found[0].lower())
            return noun.capitalize() if found[0].istitle() else noun

        return _OF_PROSE.sub(own, label)


_PROSE = Nouns("item", "sentence", "word", "piece", "phrase")
_OTHERS = {
    "protein": Nouns("protein", "protein", "residue", "residue", "motif"),
    "dna": Nouns("sequence", "sequence", "base", "piece", "motif"),
    "image": _PROSE._replace(item="image"),
}


def nouns(kind: str) -> Nouns:
    return _OTHERS.get(kind, _PROSE)
