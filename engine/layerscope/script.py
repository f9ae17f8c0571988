"""Words, graphemes and likeness in any script, by Unicode's rules."""

import unicodedata
from collections.abc import Iterator
from itertools import accumulate, pairwise

import regex
from icu4py.breakers import BaseBreaker, CharacterBreaker, WordBreaker

Span = tuple[int, int]

# For the package regex. Python's own \w lacks vowel signs, and that of pandas is only ASCII.
UNSPACED = r"[\p{Ideographic}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]"
EMOJI = r"(?:[\p{Emoji_Presentation}\p{Regional_Indicator}]|\p{Emoji}\ufe0f)"

is_wordlike = regex.compile(rf"[\p{{L}}\p{{M}}\p{{N}}]|{EMOJI}").search
_LONE_SURROGATE = regex.compile(r"\p{Cs}")


def _edges(breaker: type[BaseBreaker], text: str) -> list[int]:
    # Not segments(), which counts in UTF-16 and so is wrong after an emoji.
    return [0, *accumulate(map(len, breaker(_LONE_SURROGATE.sub("?", text), "")))]


def grapheme_edges(text: str) -> list[int]:
    """Where one character, as a reader sees it, gives way to the next; with both ends."""
    return list(range(len(text) + 1)) if text.isascii() else _edges(CharacterBreaker, text)


def words(text: str) -> list[Span]:
    """With each mark of punctuation as a word. Dictionaries divide scripts that leave no spaces."""
    return [(a, b) for a, b in pairwise(_edges(WordBreaker, text)) if not text[a:b].isspace()]


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def plain(text: str) -> str:
    """As a search compares it: whatever its case, normal form and kind of apostrophe."""
    return composed(unicodedata.normalize("NFD", text).casefold()).replace("\u2019", "'")


def occurrences(text: str, sought: str) -> Iterator[Span]:
    """Of whole graphemes that are alike to `sought`. Any white space matches any other."""
    if text.isascii():
        flat, place = text.lower(), {at: at for at in range(len(text) + 1)}
    else:
        edges = grapheme_edges(text)
        parts = [plain(text[a:b]) for a, b in pairwise(edges)]
        flat, place = (
            "".join(parts),
            dict(zip([0, *accumulate(map(len, parts))], edges, strict=True)),
        )
    for found in regex.finditer(r"\s+".join(map(regex.escape, plain(sought).split())), flat):
        if found[0] and found.start() in place and found.end() in place:
            yield place[found.start()], place[found.end()]


def context(text: str, start: int, end: int, reach: int) -> tuple[str, str]:
    """The whole words within `reach` characters before and after a span, and … for the rest.

    A word that the span lies in is always whole.
    """
    origin = max(0, start - 2 * reach)
    edges = [origin + at for at in _edges(WordBreaker, text[origin : end + 2 * reach])]
    opens, closes = max(a for a in edges if a <= start), min(b for b in edges if b >= end)
    first = min(opens, *(a for a in edges if a >= start - reach))
    last = max(closes, *(b for b in edges if b <= end + reach))
    before, after = text[first:start], text[end:last]
    return f"…{before}" if first else before, f"{after}…" if last < len(text) else after
