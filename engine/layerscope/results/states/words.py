"""A state's words and a word's states: lists, searches and uses."""

import numpy as np
import pandas as pd

from layerscope.analysis.states import contrast, counts, uses, whole_words
from layerscope.errors import InputError
from layerscope.results.run import cached
from layerscope.results.states import grammar, names, sentences, tags
from layerscope.results.states.scope import Scope, checked, counted, counted_words, is_text

_LONGEST_SEARCH = 200


def of_state(run: Scope, state: int) -> pd.DataFrame:
    """A state's word pieces and their counts."""
    table = counted(run, "state_words")
    own = table[table["state"] == checked(run, state)]
    return own[["piece", "count"]].reset_index(drop=True)


def whole(run: Scope, state: int) -> pd.DataFrame:
    """Each `word` that holds the state, as the letters `before` its stretch, `lit` and `after`.

    Where a run has no whole words, its pieces stand for them.
    """
    if (table := counted_words(run)) is None:
        own = of_state(run, state).rename(columns={"piece": "word"})
        return own.assign(before="", lit=own["word"], after="")
    return whole_words.listed(table[table["state"] == checked(run, state)]).drop(columns="state")


def spelling(run: Scope, text: str) -> list[str]:
    """The run's pieces that spell a text, if any do."""
    if len(text) > _LONGEST_SEARCH:
        raise InputError(f"Search for at most {_LONGEST_SEARCH} characters.")
    whole, bare = run.scope(), text.strip().lower()
    known = cached(whole, "vocabulary", lambda: set(names.folded(whole)["piece"]))
    if f"-{bare}" in known and bare not in known:
        return [f"-{bare}"]
    return counts.spelling(text, known, is_text(run))


def states_of(run: Scope, text: str) -> pd.DataFrame:
    """The states that a word takes, whatever its case, with the `piece` and how often.

    A word of several pieces has the states that they take when they stand together. One of a
    single piece also has those that it takes as an ending.
    """
    pieces, words = spelling(run, text), names.folded(run)
    if (written := _as_written(run, text)) is not None:
        return written
    if len(pieces) == 1:
        found = [words[words["piece"] == piece] for piece in (pieces[0], f"-{pieces[0]}")]
    else:
        found = [_in_context(run, pieces, at) for at in range(len(pieces))]
    table = pd.concat([words[:0], *found])[["state", "piece", "count"]]
    return table.drop_duplicates("state", ignore_index=True)


def _as_written(run: Scope, text: str) -> pd.DataFrame | None:
    """From the word's occurrences, however each was cut. None if the word lists tell as much."""
    if not (is_text(run) and run.folder.has("pieces")) or text.startswith("-"):
        return None
    found = sentences.pieces_in(run, text)
    found = found[["state"]].assign(piece=counts.fold(found["piece"]))
    if found.empty or [*found["piece"].unique()] == spelling(run, text) == [found["piece"].iloc[0]]:
        return None
    table = found.groupby(["state", "piece"], sort=False).size().reset_index(name="count")
    order = np.lexsort([-table["count"], pd.factorize(table["piece"])[0]])
    return table.iloc[order].reset_index(drop=True)


def _in_context(run: Scope, pieces: list[str], at: int) -> pd.DataFrame:
    pairs, words = _folded_bigrams(run), names.folded(run)
    first, second = pieces[max(0, at - 1) :][:2]
    pairs = pairs[(pairs["first"] == first) & (pairs["second"] == second)]
    together = pairs["count"].groupby(pairs["target" if at else "source"].rename("state")).sum()
    if together.empty:
        return words[words["piece"] == pieces[at]]
    return together.sort_values(ascending=False).reset_index().assign(piece=pieces[at])


def _folded_bigrams(run: Scope) -> pd.DataFrame:
    table = counted(run, "bigrams")
    return cached(
        run,
        "folded bigrams",
        lambda: table.assign(**{c: counts.fold(table[c]) for c in ("first", "second")}),
    )


def ranked(
    run: Scope,
    *,
    search: str = "",
    kind: str = "",
    tag: str = "",
    least: int = 1,
    role: int | None = None,
) -> pd.DataFrame:
    """States by score, or by how well they fit a search. A `tag` reads "upos: NOUN", and a
    `role` is one of `grammar()`."""
    table = names.states(run)
    best = table.sort_values("score", ascending=False, kind="stable")
    table = _matching(run, best, search) if search else best
    keep = table["count"] >= least
    if kind:
        keep &= table["kind"] == kind
    if tag:
        main = tags.main(run)
        keep &= table["state"].isin(main.loc[main["title"] == tag, "state"])
    if role is not None:
        keep &= table["state"].map(grammar.role_of(run)) == role
    return table[keep]


def called(states: pd.DataFrame, text: str) -> pd.DataFrame:
    """The state of that number, or else those of that very name."""
    numbered = states[states["state"].astype(str) == text]
    return numbered if len(numbered) else states[states["name"].str.lower() == text.lower()]


def _matching(run: Scope, states: pd.DataFrame, text: str) -> pd.DataFrame:
    """The states so `called`, those that list that piece, those whose name and then whose top
    words hold the text, and last those of the pieces that spell it."""
    numbers, spelt = states["state"], states_of(run, text)["state"]
    found = [
        *called(states, text)["state"],
        *(spelt if len(spelling(run, text)) == 1 else []),
        *numbers[states["name"].str.contains(text, case=False, regex=False)],
        *numbers[states["top_words"].str.contains(text, case=False, regex=False)],
        *spelt,
    ]
    return states.iloc[pd.Index(numbers).get_indexer(pd.Index(dict.fromkeys(found)))]


def uses_of(run: Scope, word: str) -> pd.DataFrame:
    """Each state of a word: its `share` of the word, main `tags` and usual neighbours."""
    table = states_of(run, word)
    if len(pieces := spelling(run, word)) == 1 and _as_written(run, word) is None:
        table = table[table["piece"] == pieces[0]]
    pairs, main = _folded_bigrams(run), tags.main(run)

    def listed(texts: pd.Series, by: pd.Series, gap: str) -> list[str]:
        return texts.groupby(by).agg(gap.join).reindex(table["state"], fill_value="").tolist()

    def beside(state: str, own: str, other: str) -> list[str]:
        near = table[["state", "piece"]].merge(
            pairs, left_on=["state", "piece"], right_on=[state, own]
        )
        usual = near.groupby(["state", other])["count"].sum().sort_values(ascending=False)
        usual = usual.groupby("state").head(5).reset_index()
        return listed(usual[other], usual["state"], " · ")

    first = [each.title(name) for each in run.groundings()[:1] for name in each.tagsets]
    main = main[main["state"].isin(table["state"]) & main["tagset"].isin(first)]
    return names.named(run, table).assign(
        share=table["count"] / table.groupby("piece")["count"].transform("sum"),
        tags=listed(main["tag"], main["state"], " "),
        before=beside("target", "second", "first"),
        after=beside("source", "first", "second"),
    )


def most_uses(run: Scope) -> pd.DataFrame:
    """The words with the most distinct uses, over all sentences."""
    whole, contexts = run.scope(), names.reading(run).contexts
    key = ("uses", *names.tagging(run))
    return cached(whole, key, lambda: uses.most_uses(names.folded(whole), contexts))


def changed_company(before: Scope, after: Scope) -> pd.DataFrame:
    """How far the words that share a piece's states differ between two runs, from 0 to 1."""
    tables = (counted(run, "state_words") for run in (before, after))
    key = ("company", after.id, after.validation)
    return cached(before, key, lambda: contrast.changed_company(*tables))
