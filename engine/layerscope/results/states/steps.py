"""The steps from state to state: transitions, their word pairs, and constructions."""

import numpy as np
import pandas as pd

from layerscope import script
from layerscope.analysis.states import constructions as rating
from layerscope.analysis.states import network, paths, traits
from layerscope.errors import InputError
from layerscope.results.states import names
from layerscope.results.states.scope import Scope, counted, decoded

OTHER_PAIRS = "(other pairs)"
_MOST_PAIRS = 300
_IN_A_SLOT, _IN_A_PATTERN = 6, 3  # words


def transitions(run: Scope) -> pd.DataFrame:
    """Commonest first, with `npmi`, different word `pairs`, and whether a `construction`."""

    def rated() -> pd.DataFrame:
        typed = network.typed(counted(run, "transitions"), names.states(run))
        endings = names.reading(run).traits[traits.ENDING]
        return rating.rated(typed, counted(run, "bigrams"), endings)

    return run.kept("rated", rated).copy(deep=False)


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


def related(run: Scope, state: int) -> dict[str, pd.DataFrame]:
    """The states `before` and `after` one, and the `nearest` by cosine."""
    nearest = run.table("nearest")
    found = {
        "before": between(run, "transitions", None, state)[["source", "count"]],
        "after": between(run, "transitions", state, None)[["target", "count"]],
        "nearest": nearest.loc[nearest["state"] == state, ["other", "similarity"]],
    }
    # Beside a state's name, "count" would be read as the size of that state.
    return {
        key: rows.rename(columns={rows.columns[0]: "state", "count": "transitions"})
        for key, rows in found.items()
    }


def constructions(
    run: Scope, length: int = 2, order: str = "surprise", *, most: int = 20, wordy: bool = False
) -> pd.DataFrame:
    """Paths of 2 to 5 `states`, with the words that fill their `slots`, also as one `pattern`.

    The order is "surprise" (npmi, among constructions) or "count" (all). With `wordy`, none are
    mostly numbers and punctuation.
    """
    if length not in rating.LEAST or order not in ("surprise", "count"):
        raise InputError('A construction has 2 to 5 states, by "surprise" or by "count".')
    table = run.kept(("paths", length), lambda: _paths(run, length))
    places = list(range(length))
    if order == "surprise":
        table = table[table["construction"]].sort_values("npmi", ascending=False, kind="stable")
    if wordy:
        marks = (
            names.reading(run)
            .traits.reindex(columns=["number", "punctuation", "symbol", "white space"])
            .sum(axis=1)
        )
        table = table[table[places].isin(marks.index[marks < 0.5]).mean(axis=1) >= 0.5]
    table = table.head(most).reset_index(drop=True)
    found = table[places].to_numpy().tolist()
    filled = [_slots(run, path) for path in found]

    def shown(most: int) -> list[list[list[str]]]:
        rows = zip(filled, table["count"], strict=True)
        return [[rating.leading(slot, count, most) for slot in slots] for slots, count in rows]

    patterns = [script.isolated(" + ".join(map("|".join, slots))) for slots in shown(_IN_A_PATTERN)]
    about = pd.DataFrame({"states": found, "pattern": patterns, "slots": shown(_IN_A_SLOT)})
    return about.join(table[["npmi", "count", "fillings"]])


def _paths(run: Scope, length: int) -> pd.DataFrame:
    if length > 2:
        return rating.repeated(decoded(run), length)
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
