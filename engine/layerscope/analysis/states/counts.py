"""Counts of decoded word pieces: by state, by word, by transition and by bigram.

The input has a row for each piece, in order: `sentence`, `piece`, `state`, `function` and
`validation`. Each table counts all sentences, and under `validation_` the held-out ones.
"""

from collections.abc import Container
from itertools import combinations

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from layerscope import script

PART = r"\u27e8\d+/\d+\u27e9"  # ends a piece that is one of several in a character
RECURRING = 3  # a rarer word or bigram names nothing, since a slim copy would not list it
_SPLIT = ["function", "validation_function"]


def _tally(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """`function` is a share, since one end of a transition may be a function word."""
    function = table["function"].astype("float32")
    weights = table[keys].assign(
        count=1,
        function=function,
        validation_count=table["validation"].astype(int),
        validation_function=function * table["validation"],
    )
    sums = weights.groupby(keys).sum().reset_index()
    return sums.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def count_tables(pieces: pd.DataFrame, states: int) -> dict[str, pd.DataFrame]:
    by_state = _tally(pieces, ["state"]).set_index("state").reindex(range(states), fill_value=0)
    return {
        "states": by_state.reset_index(),
        "state_words": state_words(pieces),
        "transitions": _tally(pairs(pieces), ["source", "target"]),
        "bigrams": bigrams(pieces),
    }


def state_words(pieces: pd.DataFrame) -> pd.DataFrame:
    return _tally(pieces, ["state", "piece"]).drop(columns=_SPLIT)


def bigrams(pieces: pd.DataFrame) -> pd.DataFrame:
    return _tally(pairs(pieces), ["source", "target", "first", "second"]).drop(columns=_SPLIT)


def pairs(pieces: pd.DataFrame) -> pd.DataFrame:
    """Each piece that another follows in its sentence, as the `first` of the two."""
    first, second = (part.reset_index(drop=True) for part in (pieces[:-1], pieces[1:]))
    return first.assign(
        source=first["state"],
        target=second["state"],
        first=first["piece"],
        second=second["piece"],
        function=(first["function"].astype(float) + second["function"].astype(float)) / 2,
    )[first["sentence"] == second["sentence"]]


def scoped(table: pd.DataFrame, validation: bool) -> pd.DataFrame:
    """A count table over all sentences or the validation ones, largest first, without zeros."""
    held_out = [name for name in table if name.startswith("validation_")]
    if validation:
        table = table.assign(**{name.removeprefix("validation_"): table[name] for name in held_out})
    table = table[table["count"] > 0].drop(columns=held_out)
    return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def regrouped(table: pd.DataFrame, group: pd.Series) -> pd.DataFrame:
    """A count table with the `group` of each state in its place, largest first."""
    ends = [name for name in table if name in ("state", "source", "target")]
    keys = [*ends, *table.select_dtypes(exclude="number")]
    table = table.assign(**{end: table[end].map(group) for end in ends})
    sums = table.groupby(keys)["count"].sum().reset_index()
    return sums.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def top_words(state_words: pd.DataFrame, most: int) -> pd.Series:
    """Each state's commonest pieces, as one string."""
    top = state_words.groupby("state").head(most)
    return _summed(top["piece"] + " ", top["state"]).str.removesuffix(" ")


def joined(pieces: pd.Series, by: pd.Series) -> pd.Series:
    """Each group's pieces as a list. Marks are set apart by spaces, or a comma would be lost."""
    of_words = has_letter(pieces).groupby(by).transform("all")
    gaps = pd.Series(" ", pieces.index, "str").mask(of_words, ", ").where(by.duplicated(), "")
    return _summed(gaps + pieces, by).map(script.isolated)


def matching(pieces: pd.Series, pattern: str) -> pd.Series:
    """Whether each is all of a pattern, which may name Unicode's categories and scripts."""
    codes, distinct = pd.factorize(pieces, use_na_sentinel=False)
    fits = regex.compile(pattern, regex.V1 | regex.DOTALL).fullmatch
    found = np.array(
        [isinstance(each, str) and bool(fits(each)) for each in distinct.tolist()], bool
    )
    return pd.Series(found[codes], pieces.index)


def has_letter(pieces: pd.Series) -> pd.Series:
    """Or a digit, in any script."""
    return matching(pieces, r"[^\u27e8]*[\p{L}\p{N}].*")


def needs_its_word(pieces: pd.Series) -> pd.Series:
    """Whether each is hard to read alone: a part of a character, or of a script without spaces."""
    return matching(pieces, rf"-?{script.UNSPACED}.*|.+{PART}")


def _summed(texts: pd.Series, by: pd.Series) -> pd.Series:
    return texts.astype(object).groupby(by).sum().astype("str")  # quicker than a join by group


def fold(pieces: pd.Series) -> pd.Series:
    """Pieces as they are compared: in lower case, with one kind of apostrophe."""
    return pieces.str.lower().str.replace("\u2019", "'")


def folded(state_words: pd.DataFrame) -> pd.DataFrame:
    """`state_words` by folded piece, commonest first. `shown` is the commonest spelling."""
    groups = state_words.groupby(["state", fold(state_words["piece"])], sort=False)
    table = groups.agg(count=("count", "sum"), shown=("piece", "first")).reset_index()
    return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def first_tags(words: pd.DataFrame) -> pd.DataFrame:
    """The `tag:` columns of a table of words, by the row of each word's first piece."""
    return words.drop_duplicates("first").set_index("first").filter(regex="^tag:")


def unlisted_forms(tokens: pd.Series) -> pd.Series:
    """A slim copy omits what stands in one or two sentences: count a form for two such tokens."""
    return (tokens + 1) // 2


def steps(transitions: pd.DataFrame, sizes: pd.Series) -> sparse.csr_array:
    """P(next state | state) in the order of `sizes`. A row sums to less where sentences end."""
    source, target = (sizes.index.get_indexer(transitions[end]) for end in ("source", "target"))
    shares = transitions["count"].to_numpy() / sizes.to_numpy()[source]
    return sparse.csr_array((shares, (source, target)), (len(sizes), len(sizes)))


def spelling(text: str, vocabulary: Container[str], is_text: bool = True) -> list[str]:
    """The fewest folded pieces that spell a text: can, ', t. Empty if none do."""
    found: list[str] = []
    for word in fold(pd.Series([script.composed(text)], dtype="str"))[0].split():
        best: dict[int, list[str]] = {0: []}  # by the characters spelt
        for start, end in combinations(range(len(word) + 1), 2):
            continues = is_text and start > 0 and word[start - 1 : start + 1].isalnum()
            piece = f"-{word[start:end]}" if continues else word[start:end]
            if start in best and piece in vocabulary:
                best[end] = min([*best[start], piece], best.get(end) or [*word, word], key=len)
        if len(word) not in best:
            return []
        found += best[len(word)]
    return found
