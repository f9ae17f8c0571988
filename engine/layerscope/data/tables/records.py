"""JSON and JSON Lines as a table. Numbers stay as typed; nested keys join with a dot.

pandas makes one label of 1.1 and 1.10 and rounds long ids, and pyarrow refuses a column that holds
both 1 and "a".
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from layerscope.data import limits
from layerscope.data.dataset import add_note, fold
from layerscope.data.files import InputFile
from layerscope.data.tables.cells import Chat, Table
from layerscope.data.tables.chats import ROLES, as_turns
from layerscope.errors import InputError, listing

_START = re.compile(r"[^\s\ufeff\x1e]")
_HALF = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")  # of a surrogate pair
_MOST_CONTAINERS = 3 * limits.ITEMS  # parsed, each takes some hundred bytes


def sniff(source: InputFile) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*"', source.text))


def read(source: InputFile) -> Table:
    text = source.text
    limits.check(text.count("{") + text.count("["), _MOST_CONTAINERS, "JSON objects and lists")
    halves = _HALF.findall(text).count("")
    add_note(
        source.notes, halves, "broken character", "Replaced {} (half of an emoji) with U+FFFD."
    )
    mended = _HALF.sub(lambda match: match[1] or "\\ufffd", text)
    values = list(limits.capped(_values(mended), limits.ITEMS, "records"))
    records = _records(values[0]) if len(values) == 1 else values
    limits.check(len(records), limits.ITEMS, "records")
    table: Table = {}
    names: dict[str, str] = {}
    for row, record in enumerate(records):
        if isinstance(record, list) and as_turns(record):
            record = {"messages": record}
        elif isinstance(record, list):
            record = {f"column{place}": value for place, value in enumerate(record, 1)}
        cells = dict(_flat(record if isinstance(record, dict) else {"text": record}))
        clashing = len({fold(key) for key in cells}) < len(cells)
        for key, cell in cells.items():
            name = key if clashing else names.setdefault(fold(key), key.strip())
            if name not in table:
                table[name] = [None] * len(records)
                limits.check(len(table), limits.COLUMNS, "columns")
                limits.check(len(table) * len(records), 50 * limits.ITEMS, "cells")
            table[name][row] = cell
    return table


def _as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"A JSON object has the key '{twice}' twice. Remove one of them.")
    return found


def _values(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(
        parse_int=str,
        parse_float=str,
        parse_constant=lambda _: None,  # Python writes a missing value as NaN
        object_pairs_hook=_as_object,
        strict=False,
    )
    place = 0
    while start := _START.search(text, place):
        try:
            value, place = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(
                f"Line {error.lineno} is not valid JSON: {error.msg} at column {error.colno}. "
                "Mend that line."
            ) from error
        except RecursionError:
            limits.check_depth(limits.DEPTH + 1)
        yield value


def _records(value: Any) -> list[Any]:
    """The records of a single JSON value: a list, a list under one key, or one of pandas' forms."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    lists = {key: each for key, each in value.items() if isinstance(each, list) and each}
    if {"columns", "data"} <= set(lists) and all(isinstance(r, list) for r in lists["data"]):
        return [dict(zip(map(str, lists["columns"]), r, strict=False)) for r in lists["data"]]
    nested = [key for key, each in lists.items() if isinstance(each[0], dict)]
    if any((as_turns(lists[key]) or [{}])[0].get("role") in ROLES for key in nested):
        return [value]  # one conversation
    if len(nested) > 1:
        raise InputError(f"The JSON holds several lists of records: {listing(nested)}. Keep one.")
    if nested:
        return lists[nested[0]]
    if lists and len(lists) == len(value) and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if value and all(isinstance(each, dict) for each in value.values()):
        inner = list(dict.fromkeys(key for each in value.values() for key in each))
        if len(value) == 1 and not all(key.isdigit() for key in inner):
            return _records(next(iter(value.values())))
        if all(key.isdigit() for key in inner) or len(inner) > len(value):  # column -> row -> cell
            return [{name: each.get(row) for name, each in value.items()} for row in inner]
        return [{"id": key, **each} for key, each in value.items()]
    return [value]


def _flat(record: dict[str, Any], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            limits.check_depth(depth + 1)
            yield from _flat(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, _text(value, depth)


def _text(value: Any, depth: int) -> str | None:
    """A list, such as the tokens of a sentence, joins with spaces."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return json.dumps(value)
    limits.check_depth(depth + 1)
    if isinstance(value, list) and (chat := Chat.of(value)) is not None:
        return chat
    parts = value.values() if isinstance(value, dict) else value
    return " ".join(filter(None, (_text(part, depth + 1) for part in parts)))
