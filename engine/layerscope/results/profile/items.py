"""The items of a profile: their labels, their text or picture, and finding one."""

import base64
from collections.abc import Sequence

import numpy as np
import pandas as pd

from layerscope import script
from layerscope.analysis.classes import in_order
from layerscope.analysis.items.naming import content_words
from layerscope.data.dataset import find_column
from layerscope.data.numeric import as_numbers
from layerscope.data.words import CLOSE, OPEN
from layerscope.results.profile import stored
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import cached

NO_LABEL = "No label"
_DESCRIPTIONS = ["description", "caption", "title"]  # columns that say what an item is
_BRIEF = 110  # characters
_LONGEST = 1000  # characters of an item that are read for its words
_LEAD_IN = 16  # characters before a word, so that a narrow table still shows the word


def are_words(run: StoredProfile) -> bool:
    return run.record.options.unit == "word"


def noun(run: StoredProfile) -> str:
    return run.record.nouns.word if are_words(run) else "item"


def table(run: StoredProfile, label: str | None = None) -> pd.DataFrame:
    found = run.table("items")
    if label:
        found["label"] = run.table("labels")[label]
    if run.folder.has("content"):
        found = found.join(run.table("content").filter(["description", "item"]))
    return found


def columns(run: StoredProfile) -> pd.DataFrame:
    """The label columns that this copy holds, which may be none."""
    return run.table("labels") if run.folder.has("labels") else run.table("items")[[]]


def with_columns(run: StoredProfile, label: str | None = None) -> pd.DataFrame:
    """As `table`, with every label column. One whose name is taken gets a suffix."""
    others = columns(run)
    label = label and find_column(label, list(others))
    own = table(run, label)
    others = others.drop(columns="label") if label == "label" else others
    return own.join(others.rename(columns={name: f"{name} (label)" for name in own}))


def classes(run: StoredProfile, label: str) -> list[str]:
    """In their natural order if they have one, else the largest first."""
    return in_order(run.table("labels")[label])


def numbers(run: StoredProfile, column: str) -> np.ndarray:
    """A property [N], with NaN where an item has no value."""
    values = run.table("labels")[column].fillna("").tolist()
    return as_numbers(values, column, run.table("items")["id"].tolist())


def is_query(run: StoredProfile) -> np.ndarray:
    """Which items [N] have neighbours: all, unless --queries drew a sample."""
    if not run.record.options.queries:
        return np.ones(run.record.data.items, bool)
    return cached(run, "is query", lambda: stored.views(run)["neighbours"][:, :, 0].max(0) >= 0)


def thumbnails(run: StoredProfile, rows: Sequence[int]) -> list[str]:
    """As data addresses; none unless this copy holds images."""
    if not run.folder.has("content") or "thumbnail" not in run.table("content"):
        return []
    images = run.table("content")["thumbnail"].iloc[list(rows)]
    return [f"data:image/jpeg;base64,{base64.b64encode(image).decode()}" for image in images]


def shown(run: StoredProfile, rows: Sequence[int], label: str | None = None) -> pd.DataFrame:
    """Some items for a reader, with each one's `row`; an image is given as its `thumbnail`."""
    some = table(run, label).iloc[list(rows)].assign(row=rows).reset_index(drop=True)
    if label:
        some["label"] = some["label"].fillna(NO_LABEL)
    if images := thumbnails(run, rows):
        some.insert(0, "thumbnail", images)
        return some.drop(columns="item")
    if are_words(run) and "item" in some:
        marked = in_context(run, rows)
        some["item"] = [
            ("…" if a > _LEAD_IN else "")
            + f"{text[max(0, a - _LEAD_IN) : a]}{OPEN}{text[a:b]}{CLOSE}{text[b:]}"
            for text, a, b in marked
        ]
        some.insert(0, noun(run), [text[a:b] for text, a, b in marked])
        some["id"] = some.pop("id")
    return some


def brief(run: StoredProfile, row: int) -> str:
    """One item in a line: its id, and how its text begins."""
    own = shown(run, [row]).iloc[0]
    line = f"{own['id']}: {own['item']}" if "item" in own else own["id"]
    return line if len(line) <= _BRIEF else f"{line[:_BRIEF]}…"


def in_context(run: StoredProfile, rows: Sequence[int]) -> list[tuple[str, int, int]]:
    """For words: each one's sentence, and where in it the word starts and ends."""
    found = []
    for text in run.table("content")["item"].iloc[list(rows)]:
        before, _, rest = text.partition(OPEN)
        word, _, after = rest.partition(CLOSE)
        found.append((before + word + after, len(before), len(before) + len(word)))
    return found


def words(run: StoredProfile) -> pd.Series | None:
    """Lower-cased, if the items are words and this copy holds them."""
    return columns(run).get("word") if are_words(run) else None


def _plain(texts: pd.Series) -> pd.Series:
    return texts.map(script.plain, na_action="ignore").astype("str")


def own_words(run: StoredProfile, rows: list[int]) -> list[list[str]]:
    """The content words of each item, or of its description. Nothing if this copy has neither."""
    content = run.table("content") if run.folder.has("content") else pd.DataFrame()
    if "item" in content and are_words(run):
        return [[text[a:b].lower()] for text, a, b in in_context(run, rows)]
    known = {str(name).lower(): own for name, own in (*columns(run).items(), *content.items())}
    is_written = run.record.data.kind in ("text", "vectors") and "description" not in content
    for name in ["item", *_DESCRIPTIONS] if is_written else _DESCRIPTIONS:
        if name in known:
            return [content_words(text[:_LONGEST]) for text in known[name].iloc[rows].fillna("")]
    return []


def find(run: StoredProfile, text: str, label: str | None = None) -> list[int]:
    """The rows of the queries whose id, label or content holds the text, whatever its case.

    Among words, a word that was sampled finds its own occurrences, and not those around it.
    """
    own = words(run)
    found = np.False_ if own is None else _plain(own) == script.plain(text)
    if not found.any():
        parts = (part for _, part in table(run, label).items())
        found = np.any(
            [_plain(p).str.contains(script.plain(text), regex=False, na=False) for p in parts], 0
        )
    return np.flatnonzero(found & is_query(run)).tolist()
