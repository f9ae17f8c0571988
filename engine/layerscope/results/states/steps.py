"""The steps from state to state: transitions, their word pairs, and constructions."""

from typing import Any

import numpy as np
import pandas as pd

from layerscope import script
from layerscope.analysis.states import constructions as rating
from layerscope.analysis.states import network, paths, traits, words_alone
from layerscope.errors import InputError
from layerscope.results.run import cached, lacking
from layerscope.results.states import names
from layerscope.results.states.scope import Scope, counted, decoded

OTHER_PAIRS = "(other pairs)"
_MOST_PAIRS = 300
_LEAST_TIMES = 2  # what the words alone would give, to count as beyond them
_ORDERS = {"count": "count", "surprise": "npmi", "beyond": "beyond"}
_NO_WORDS = ["number", "punctuation", "symbol", "white space"]
_IN_A_SLOT, _IN_A_PATTERN = 6, 3  # words


def transitions(run: Scope, order: str = "count") -> pd.DataFrame:
    """With `npmi`, different word `pairs`, whether a `construction`, the count `expected` from the
    words alone, and how many times `beyond` that it is. The orders are those of `constructions`."""

    def rated() -> pd.DataFrame:
        typed = network.typed(counted(run, "transitions"), names.states(run))
        endings = names.reading(run).traits[traits.ENDING]
        return rating.rated(typed, counted(run, "bigrams"), endings)

    table = cached(run, "rated", rated).copy(deep=False)
    return _ordered(run, table, ["source", "target"], order).reset_index(drop=True)


def require_expected(run: Scope) -> None:
    if run.table("transitions")["expected"].isna().any():
        raise lacking(run, "what its words alone would give")


def _ordered(run: Scope, table: pd.DataFrame, places: list[Any], order: str) -> pd.DataFrame:
    if order not in _ORDERS:
        raise InputError(f"There is no order '{order}'. Use count, surprise or beyond.")
    if order == "beyond":
        require_expected(run)
        is_common = table["construction"] | (table["count"] >= rating.LEAST_BEYOND)
        is_wordy = table["varied"] & _of_words(run, table[places]).all(axis=1)
        table = table[is_common & is_wordy & (table["beyond"] >= _LEAST_TIMES)]
    elif order == "surprise":
        table = table[table["construction"]]
    return table.sort_values(_ORDERS[order], ascending=False, kind="stable")


def _of_words(run: Scope, states: pd.DataFrame) -> pd.DataFrame:
    """Whether each of these states is not mostly numbers and punctuation."""
    marks = names.reading(run).traits.reindex(columns=_NO_WORDS).sum(axis=1)
    return states.isin(marks.index[marks < 0.5])


def between(run: Scope, name: str, source: int | None, target: int | None) -> pd.DataFrame:
    """The `transitions` or `bigrams` from one state to another. None stands for any."""
    table = counted(run, name)
    for column, state in (("source", source), ("target", target)):
        table = table if state is None else table[table[column] == state]
    return table


def bigram_list(run: Scope, source: int | None = None, target: int | None = None) -> pd.DataFrame:
    """The commonest bigrams as text, and a last row for the rest, so that the counts add up."""
    shown = between(run, "bigrams", source, target).head(_MOST_PAIRS)
    rows = shown.assign(bigram=(shown["first"] + " " + shown["second"]).map(script.isolated))
    rows = rows[["bigram", "count", "source", "target"]].reset_index(drop=True)
    if rest := between(run, "transitions", source, target)["count"].sum() - rows["count"].sum():
        last = pd.DataFrame([[OTHER_PAIRS, rest, source, target]], columns=rows.columns)
        rows = pd.concat([rows, last], ignore_index=True)
    return rows.astype({"count": int, "source": "Int64", "target": "Int64"})


def phrases(run: Scope, state: int, most: int) -> pd.DataFrame:
    """A state's commonest bigrams as a concordance, which a slim copy can show too."""
    into, out = between(run, "bigrams", None, state), between(run, "bigrams", state, None)
    into = into.assign(start=into["first"].str.len() + 1, word=into["second"])
    both = pd.concat([into, out.assign(start=0, word=out["first"])], ignore_index=True)
    both = both.sort_values("count", ascending=False, kind="stable")
    both = both.iloc[np.argsort(both.groupby("word").cumcount().to_numpy() // 2, kind="stable")]
    both = both.assign(
        text=both["first"] + " " + both["second"], end=both["start"] + both["word"].str.len()
    )
    return both.head(most)[["text", "start", "end", "count"]]


def nearest(run: Scope, state: int) -> pd.DataFrame:
    """The nearest states, by the cosine `similarity`."""
    table = run.table("nearest")
    own = table.loc[table["state"] == state, ["other", "similarity"]]
    return own.rename(columns={"other": "state"})


def constructions(
    run: Scope, length: int = 2, order: str = "surprise", *, most: int = 20, wordy: bool = False
) -> pd.DataFrame:
    """Paths of 2 to 5 `states`, with the words that fill their `slots`, also as one `pattern`.

    The order is "count" (all), "surprise" (npmi, among constructions) or "beyond" (the words,
    among paths of words that context decides). With `wordy`, none are mostly numbers and
    punctuation.
    """
    if length not in rating.LEAST:
        raise InputError("A construction has 2 to 5 states.")
    places = list(range(length))
    table = _ordered(
        run, cached(run, ("paths", length), lambda: _paths(run, length)), places, order
    )
    if wordy:
        table = table[_of_words(run, table[places]).mean(axis=1) >= 0.5]
    table = table.head(most).reset_index(drop=True)
    found = table[places].to_numpy().tolist()
    filled = [_slots(run, path) for path in found]

    def shown(most: int) -> list[list[list[str]]]:
        rows = zip(filled, table["count"], strict=True)
        return [[rating.leading(slot, count, most) for slot in slots] for slots, count in rows]

    patterns = [script.isolated(" + ".join(map("|".join, slots))) for slots in shown(_IN_A_PATTERN)]
    about = pd.DataFrame({"states": found, "pattern": patterns, "slots": shown(_IN_A_SLOT)})
    return about.join(table[["npmi", "count", "fillings", "expected", "beyond"]])


def _paths(run: Scope, length: int) -> pd.DataFrame:
    if length > 2:
        table = rating.repeated(decoded(run), length)
        rated = table.loc[table["construction"], range(length)]  # the rest are many, and rare
        expected = words_alone.expected(decoded(run), rated.to_numpy())
        table["expected"] = pd.Series(expected, rated.index)
        return table.assign(beyond=rating.beyond(table))
    edges = transitions(run).query("source != target")
    return edges.rename(columns={"source": 0, "target": 1, "pairs": "fillings"})


def _slots(run: Scope, path: list[int]) -> list[pd.Series]:
    """The counts of the words at each place of a path."""
    if len(path) == 2:
        pairs = between(run, "bigrams", path[0], path[1])
        return [pairs.groupby(side)["count"].sum() for side in ("first", "second")]
    pieces = decoded(run)
    starts = paths.starts(pieces, path)
    return [pieces["piece"].iloc[starts + at].value_counts() for at in range(len(path))]
