"""CoNLL-U, and CoNLL-U Plus, which names its columns on the first line."""

import io
import re
from collections import Counter
from typing import Any

import conllu
from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELD_PARSERS, DEFAULT_FIELDS

from layerscope.data import limits
from layerscope.data.dataset import NO_TAG, Dataset, add_note
from layerscope.data.files import InputFile
from layerscope.data.sentences import from_words
from layerscope.errors import InputError, first_line

_TAGS = ("upos", "xpos", "deprel")
_PLUS = re.compile(r"\s*#\s*global\.columns\s*=(.*)")
_AS_TYPED = dict.fromkeys(DEFAULT_FIELD_PARSERS, lambda fields, place: fields[place])


def sniff(source: InputFile) -> bool:
    plain = re.match(r"(\s*#.*\n)*\s*\d[\d.-]*(\t[^\t\n]*){9}\n", source.text[:99999])
    return not source.options.tag and bool(plain or _PLUS.match(source.text))


def read(source: InputFile) -> Dataset:
    plus = _PLUS.match(source.text)
    fields = plus[1].lower().split() if plus else DEFAULT_FIELDS
    if "form" not in fields:
        raise InputError("The columns in '# global.columns' lack FORM, the words. Add them.")
    # The parser would take two spaces for a tab, and so shift the fields.
    text = re.sub(" {2,}", " ", source.text) if "\t" in source.text else source.text
    parsed = conllu.parse_incr(io.StringIO(text), [*fields, "excess"], _AS_TYPED)
    sentences: list[Any] = []
    skipped = Counter[str]()
    try:
        for tokens in limits.capped(filter(None, parsed), limits.ITEMS, "sentences"):
            words = _words(tokens, len(fields), len(sentences) + 1, skipped)
            tags = {
                name: [NO_TAG if (tag := word[name].strip()) == "_" else tag for word in words]
                for name in _TAGS
                if name in fields
            }
            sentences.append(([word["form"].strip() for word in words], tags))
    except ParseException as error:
        raise InputError(
            f"Sentence {len(sentences) + 1} is not CoNLL-U ({first_line(error)}). Mend it, or "
            "pass --format columns."
        ) from error
    add_note(source.notes, skipped["range"], "multiword token", "Read {} as their separate words.")
    add_note(source.notes, skipped["node"], "empty node", "Skipped {}.")
    if others := [name.upper() for name in fields if name not in DEFAULT_FIELDS]:
        said = f"Left out {', '.join(others)}; --tag NAME=NUMBER reads a column as tags."
        source.notes.append(said)
    return from_words(sentences)


def _words(
    tokens: conllu.TokenList, width: int, number: int, skipped: Counter[str]
) -> list[dict[str, str]]:
    words: list[dict[str, str]] = []
    for token in tokens:
        index = token.get("id", "0").strip()
        if len(token) != width or not re.fullmatch(r"\d+([-.]\d+)?", index):
            shown = " ".join(token.values())[:40]
            raise ParseException(f"'{shown}' is not an index and {width - 1} more fields")
        if not index.isdigit():
            skipped["range" if "-" in index else "node"] += 1
        elif index == "1" and words:
            raise InputError(f"Sentence {number} runs into the next. Put a blank line after it.")
        else:
            words.append(token)
    return words
