"""Words, graphemes and likeness in any script, by Unicode's rules."""

import unicodedata
from collections.abc import Iterable
from itertools import accumulate, pairwise

import regex
from icu4py.breakers import BaseBreaker, CharacterBreaker, WordBreaker

Span = tuple[int, int]

# For the package regex. Python's own \w lacks vowel signs, and that of pandas is only ASCII.
UNSPACED = r"[\p{Ideographic}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]"
EMOJI = r"(?:[\p{Emoji_Presentation}\p{Regional_Indicator}]|\p{Emoji}\ufe0f)"

is_wordlike = regex.compile(rf"[\p{{L}}\p{{M}}\p{{N}}]|{EMOJI}").search
are_joined = regex.compile(r"[\p{L}\p{M}\p{N}\p{Join_Control}]{2}").match  # two characters
is_unspaced = regex.compile(UNSPACED).match
_runs_leftwards = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]").search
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


def is_seam(text: str, at: int) -> bool:
    """Whether a word may end here: not between two letters of a script that leaves spaces."""
    pair = text[max(0, at - 1) : at + 1]
    return not (at and are_joined(pair)) or any(map(is_unspaced, pair))


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def plain(text: str) -> str:
    """As a search compares it: whatever its case, normal form and kind of apostrophe."""
    return composed(unicodedata.normalize("NFD", text).casefold()).replace("\u2019", "'")


def occurrences(text: str, sought: str) -> list[Span]:
    """Of whole graphemes that are alike to `sought`. Any white space matches any other."""
    pattern = r"\s+".join(map(regex.escape, plain(sought).split())) or "(?!)"
    if text.isascii():
        return [found.span() for found in regex.finditer(pattern, text.lower())]
    edges = grapheme_edges(text)
    parts = [plain(text[a:b]) for a, b in pairwise(edges)]
    place = dict(zip([0, *accumulate(map(len, parts))], edges, strict=True))
    spans = (found.span() for found in regex.finditer(pattern, "".join(parts)))
    return [(place[a], place[b]) for a, b in spans if a in place and b in place]


def context(text: str, start: int, end: int, reach: int) -> tuple[str, str]:
    """The whole words within `reach` characters before and after a span, and … for the rest.

    Only a word that is longer than that, such as a protein, is cut.
    """
    origin = max(0, start - 2 * reach)
    edges = [origin + at for at in _edges(WordBreaker, text[origin : end + 2 * reach])]
    first = min((at for at in edges if start - reach <= at <= start), default=start - reach)
    last = max((at for at in edges if end <= at <= end + reach), default=end + reach)
    before, after = text[first:start].lstrip(), text[end:last].rstrip()
    return f"…{before}" if first else before, f"{after}…" if last < len(text) else after


def direction(text: str) -> str:
    """For HTML's dir. Names mix English with their words, so the first letter does not tell."""
    return "rtl" if _runs_leftwards(text) else "ltr"


def isolated(text: str) -> str:
    """For plain text: it runs in its own direction, and takes no neighbour with it."""
    return f"\u2067{text}\u2069" if _runs_leftwards(text) else text


def in_order(parts: Iterable[str]) -> str:
    """Joined by arrows that point the way their script is read."""
    parts = list(parts)
    if direction("".join(parts)) == "ltr":
        return " → ".join(parts)
    return isolated(" ← ".join(f"\u2068{part}\u2069" for part in parts))
