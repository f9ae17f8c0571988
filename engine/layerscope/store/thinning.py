"""What is left of a table in a slim copy: no item's text, and no column that nobody named."""

from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from layerscope.analysis.states.counts import RECURRING, fold, pairs
from layerscope.analysis.states.whole_words import of_pieces
from layerscope.store.manifest import ProfileManifest

if TYPE_CHECKING:
    from layerscope.store.folder import Folder

T = TypeVar("T")

RARE = "(rare word)"


def whole(table: T, _: "Folder") -> T:
    return table


def named_columns(run: "Folder") -> list[str]:
    """A profile's label, and the label columns that its options name."""
    record = run.record_of(ProfileManifest)
    given = record.options.pick(*record.options.names(is_column=True))
    values = [record.label, *(value for name, value in given.items() if name != "text")]
    named = {_plain(one) for each in values if each for one in np.atleast_1d(each)}
    return (
        [name for name in run.table("labels") if _plain(name) in named] if run.has("labels") else []
    )


def _plain(name: object) -> str:
    return " ".join(str(name).split()).casefold()


def _codes(run: "Folder", column: str) -> dict[str, str]:
    """A number for each value of a column that repeats the items. Nothing for any other."""
    values = run.table("labels")[column]
    is_text = column == "word" and run.record_of(ProfileManifest).options.unit == "word"
    if not is_text and run.has("content"):
        is_text = (values.map(_plain) == run.table("content")["item"].map(_plain)).mean() > 0.5
    distinct = values.dropna().unique() if is_text else []
    return {value: f"{column} {number}" for number, value in enumerate(distinct, 1)}


def _coded(values: pd.Series, codes: dict[str, str]) -> pd.Series:
    return values.map(codes) if codes else values


def labels(table: pd.DataFrame, run: "Folder") -> pd.DataFrame | None:
    kept = {name: _coded(table[name], _codes(run, name)) for name in named_columns(run)}
    return pd.DataFrame(kept) if kept else None


def label_overlap(table: pd.DataFrame, run: "Folder") -> pd.DataFrame:
    return table[table["label"].isin(named_columns(run))]


def class_overlap(table: pd.DataFrame, run: "Folder") -> pd.DataFrame:
    table = label_overlap(table, run)
    table = table[table["k"].isin([1, run.record_of(ProfileManifest).options.k])]
    for name in table["label"].unique():
        own = table["label"] == name
        table.loc[own, "class"] = _coded(table.loc[own, "class"], _codes(run, name))
    return table


def ids(table: pd.DataFrame, run: "Folder") -> pd.DataFrame:
    """Ids that were merely found may be paths or addresses, so row numbers take their place."""
    record = run.record_of(ProfileManifest)
    if record.options.id_column and not table["id"].str.contains(r"[/\\]").any():
        return table
    return pd.DataFrame({"id": [str(row) for row in range(1, len(table) + 1)]})


def views(arrays: dict[str, np.ndarray], _: "Folder") -> dict[str, np.ndarray]:
    fits = arrays["neighbours"].shape[1] <= np.iinfo(np.int16).max
    neighbours = arrays["neighbours"].astype(np.int16 if fits else np.int32)
    return arrays | {"maps": arrays["maps"].astype(np.float16), "neighbours": neighbours}


def text_numbers(texts: pd.Series) -> np.ndarray:
    """A number for each sentence, which it shares with its copies."""
    return pd.factorize(fold(texts).str.replace(r"[\s[:punct:]]", "", regex=True))[0]


def _pieces(run: "Folder") -> pd.DataFrame:
    """With a number for the `text` of each piece's sentence, which its copies share."""
    pieces = run.table("pieces")
    return pieces.assign(text=text_numbers(run.table("sentences")["text"])[pieces["sentence"]])


def _recurring(table: pd.DataFrame, occurrences: pd.DataFrame) -> pd.DataFrame:
    """The rows that occur in several distinct sentences. Rarer ones would spell out their own."""
    keys = [name for name in occurrences if name != "text"]
    sentences = occurrences.groupby(keys, as_index=False)["text"].nunique()
    return table.merge(sentences.loc[sentences["text"] >= RECURRING, keys])


def words(table: pd.DataFrame, run: "Folder") -> pd.DataFrame:
    if not run.has("pieces"):  # it was thinned when the copy was made
        return table
    return _recurring(table, _pieces(run)[["text", "state", "piece"]])


def whole_words(table: pd.DataFrame, run: "Folder") -> pd.DataFrame:
    if not run.has("pieces"):
        return table
    pieces = _pieces(run)
    found = of_pieces(pieces, run.table("words"), run.table("sentences"))
    return _recurring(table, found.drop(columns="validation").assign(text=pieces["text"]))


def bigrams(table: pd.DataFrame, run: "Folder") -> pd.DataFrame:
    if not run.has("pieces"):
        return table
    return _recurring(table, pairs(_pieces(run))[["text", "source", "target", "first", "second"]])


def tokens(table: pd.DataFrame, run: "Folder") -> pd.DataFrame:
    """Sorted by place, since the corpus order of a small sample would spell out its sentences."""
    is_common = table["piece"].isin(words(run.table("state_words"), run)["piece"])
    return table.assign(piece=table["piece"].where(is_common, RARE)).sort_values(["x", "y"])


def predictions(table: pd.DataFrame, run: "Folder") -> pd.DataFrame:
    """A model repeats the names that it has just read, and one sentence can put such a piece
    first. So only pieces that the copy lists anyway stay, for states of several sentences."""
    is_common = table["piece"].isin(words(run.table("state_words"), run)["piece"])
    return table[is_common & (table["tokens"] >= RECURRING)]
