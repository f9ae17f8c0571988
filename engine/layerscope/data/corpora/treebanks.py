"""CoNLL-U, and CoNLL-U Plus, which names its columns on the first line."""

import io
import re
from collections import Counter
from typing import NamedTuple

import conllu
from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELD_PARSERS, DEFAULT_FIELDS

from layerscope.data import limits
from layerscope.data.dataset import NO_TAG, Dataset, Words, add_note
from layerscope.data.files import InputFile
from layerscope.data.sentences import tagged
from layerscope.errors import InputError, first_line

_TAGS = ("upos", "xpos", "deprel")
_PLUS = re.compile(r"\s*#\s*global\.columns\s*=(.*)")
_AS_TYPED = dict.fromkeys(DEFAULT_FIELD_PARSERS, lambda fields, place: fields[place])


class _Token(NamedTuple):
    """What the text holds: one word, or several that are fused."""

    form: str
    words: list[str]
    is_spaced: bool


def sniff(source: InputFile) -> bool:
    plain = re.match(r"(\s*#.*\n)*\s*\d[\d.-]*(\t[^\t\n]*){9}\n", source.text[:99999])
    return not source.options.tag and bool(plain or _PLUS.match(source.text))


def read(source: InputFile) -> Dataset:
    plus = _PLUS.match(source.text)
    fields = plus[1].lower().split() if plus else DEFAULT_FIELDS
    if "form" not in fields:
        raise InputError("The columns in '# global.columns' lack FORM, the words. Add them.")
    # The parser would take two spaces for a tab, and so shift the fields.
    text = source.text
    if "\t" in text:
        text = re.sub(r"(?m)^(#.*)| {2,}", lambda found: found[1] or " ", text)
    parsed = conllu.parse_incr(io.StringIO(text), [*fields, "excess"], _AS_TYPED)
    sentences: list[tuple[str, Words]] = []
    met = Counter[str]()
    try:
        for tokens in limits.capped(filter(None, parsed), limits.ITEMS, "sentences"):
            words = _words(tokens, len(fields), len(sentences) + 1, met)
            tags = {
                name: [NO_TAG if (tag := word[name].strip()) == "_" else tag for word in words]
                for name in _TAGS
                if name in fields
            }
            sentences.append(_as_written(_tokens(tokens), tokens.metadata.get("text"), tags, met))
    except ParseException as error:
        raise InputError(
            f"Sentence {len(sentences) + 1} is not CoNLL-U ({first_line(error)}). Mend it, or "
            "pass --format columns."
        ) from error
    add_note(source.notes, met["range"], "multiword token", "The words of {} share their text.")
    add_note(source.notes, met["node"], "empty node", "Skipped {}.")
    said = "Rebuilt the text of {} from the words, which '# text' does not match."
    add_note(source.notes, met["rebuilt"], "sentence", said)
    if others := [name.upper() for name in fields if name not in DEFAULT_FIELDS]:
        said = f"Left out {', '.join(others)}; --tag NAME=NUMBER reads a column as tags."
        source.notes.append(said)
    return tagged(sentences)


def _words(
    tokens: conllu.TokenList, width: int, number: int, met: Counter[str]
) -> list[dict[str, str]]:
    words: list[dict[str, str]] = []
    for token in tokens:
        index = token.get("id", "0").strip()
        if len(token) != width or not re.fullmatch(r"\d+([-.]\d+)?", index):
            shown = " ".join(token.values())[:40]
            raise ParseException(f"'{shown}' is not an index and {width - 1} more fields")
        if not index.isdigit():
            met["range" if "-" in index else "node"] += 1
        elif index == "1" and words:
            raise InputError(f"Sentence {number} runs into the next. Put a blank line after it.")
        else:
            words.append(token)
    return words


def _tokens(rows: conllu.TokenList) -> list[_Token]:
    tokens: list[_Token] = []
    last = 0  # the last word of the latest multiword token
    for row in rows:
        index, form = row.get("id", "1").strip(), row["form"].strip()
        is_spaced = "SpaceAfter=No" not in row.get("misc", "")
        if "-" in index:
            last = int(index.partition("-")[2])
            tokens.append(_Token(form, [], is_spaced))
        elif index.isdigit() and last and int(index) <= last:
            tokens[-1].words.append(form)
        elif index.isdigit():
            tokens.append(_Token(form, [form], is_spaced))
    return tokens


def _as_written(
    tokens: list[_Token], text: str | None, tags: dict[str, list[str]], met: Counter[str]
) -> tuple[str, Words]:
    """The sentence's own text, and its words as spans of that."""
    if text is None or (places := _places(tokens, text)) is None:
        met["rebuilt"] += text is not None
        text = "".join(t.form + (" " if t.is_spaced else "") for t in tokens).rstrip()
        places = _places(tokens, text) or []
    words = Words([], tags)
    for token, (start, end) in zip(tokens, places, strict=True):
        is_divisible = "".join(token.words) == text[start:end]  # as do and n't are
        for form in token.words:
            if is_divisible:
                words.spans.append((start, start := start + len(form)))
            else:
                words.fused[len(words.spans)] = form
                words.spans.append((start, end))
    return text, words


def _places(tokens: list[_Token], text: str) -> list[tuple[int, int]] | None:
    """None unless the text is these tokens and white space."""
    solid = [at for at, character in enumerate(text) if not character.isspace()]
    forms = ["".join(token.form.split()) for token in tokens]
    if "".join(forms) != "".join(text.split()):
        return None
    places, used = [], 0
    for form in forms:
        start = solid[used] if used < len(solid) else len(text)
        used += len(form)
        places.append((start, solid[used - 1] + 1 if form else start))
    return places
