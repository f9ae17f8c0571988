"""Each state's kind, name and score, from the stored counts and tags alone.

A class is named by its typical words, under a trait that most of them share. A use of a word is
named by the context that best tells it from the word's other occurrences.
"""

import numpy as np
import pandas as pd

from layerscope import script
from layerscope.analysis.states import counts, quality, traits, uses
from layerscope.analysis.states.traits import ENDING, START

ONE_WORD, USE, CLASS, MIXED = KINDS = ("one word", "a use of a word", "a class", "mixed")
RARE = "(rare words)"
_ALONE = 0.9  # of a word's tokens, for it to have no other use
_ENOUGH = 30  # tokens at which a state has half its score
_DULL = {
    ENDING: 0.8,
    START: 0.8,
    "letter": 0.8,
    "punctuation": 0.8,
    "symbol": 0.8,
    "white space": 0.8,
    "contraction": 0.8,
    "number": 0.3,
}


def describe(
    sizes: pd.Series, words: pd.DataFrame, own: pd.DataFrame, contexts: pd.DataFrame
) -> pd.DataFrame:
    """By state: `name`, `label` (one typical piece), `kind` and `score`.

    `sizes` counts each occupied state, `words` is a folded `state_words`, `own` comes from
    `traits.trait_shares` and `contexts` from `uses.contexts`.
    """
    kind, typical, heading = kinds(sizes, words), by_typicality(words, sizes), headings(own, sizes)
    stray = traits.belies(typical["piece"], typical["state"].map(heading))
    # The lists are English, and a tag can give the same heading in any language.
    fitting = typical[~stray | stray.groupby(typical["state"]).transform("all")]
    leading = fitting.drop_duplicates(["state", "shown"]).groupby("state").head(3)
    label = leading.groupby("state")["shown"].first().reindex(sizes.index, fill_value=RARE)
    listed = counts.joined(leading["shown"], leading["state"]).reindex(sizes.index, fill_value=RARE)
    prefix = heading.map(traits.plural).mask((heading == "") & (kind == MIXED), "mixed")
    name = listed.mask(prefix != "", prefix + ": " + listed)

    commonest = words.drop_duplicates("state").set_index("state").reindex(sizes.index)
    is_single, word = kind.isin([ONE_WORD, USE]), commonest["shown"]
    told = uses.tell_apart(commonest.loc[kind == USE, "piece"], words, contexts)
    told = told.reindex(sizes.index).fillna({"said": "in varied contexts", "contrast": 0})
    apart = word.map(script.isolated, na_action="ignore").astype("str")
    lead = (apart + ", ").where(counts.has_letter(word), "“" + word + "” ")
    name = name.mask(kind == ONE_WORD, word).mask(kind == USE, lead + told["said"])

    clarity = _clarity(typical, own, heading, sizes) / np.where(kind == MIXED, 4, 1)
    by_place = told["by_place"].eq(True)  # a sure sign, but it says little
    clarity = clarity.mask(is_single, 0.1 + told["contrast"] * np.where(by_place, 0.25, 0.5))
    dullness = (own.reindex(columns=list(_DULL)) * pd.Series(_DULL)).max(axis=1)
    score = sizes / (sizes + _ENOUGH) * (1 - dullness) * clarity
    return pd.DataFrame(
        {"name": name, "label": label.mask(is_single, word), "kind": kind, "score": score.round(3)}
    )


def kinds(sizes: pd.Series, words: pd.DataFrame) -> pd.Series:
    words = words.assign(of_word=words["count"] / words.groupby("piece")["count"].transform("sum"))
    top = words.drop_duplicates("state").set_index("state").reindex(sizes.index)
    listed = words.groupby("state")["count"].agg(["size", "sum"]).reindex(sizes.index, fill_value=0)
    variety = listed["size"] + counts.unlisted_forms(sizes - listed["sum"])
    share = top["count"].fillna(0) / sizes
    is_bin = (variety > quality.CATCH_ALL_PIECES) & (share <= quality.CATCH_ALL_SHARE)
    cases = [share >= quality.ONE_WORD, is_bin]
    single = np.where(top["of_word"] >= _ALONE, ONE_WORD, USE)
    return pd.Series(np.select(cases, [single, MIXED], CLASS), sizes.index, dtype="str")


def by_typicality(words: pd.DataFrame, sizes: pd.Series) -> pd.DataFrame:
    """Most typical first: common in the state, and seldom anywhere else."""
    of_word = words["count"] / words.groupby("piece")["count"].transform("sum")
    of_state = words["count"] / words["state"].map(sizes)
    table = words.assign(of_word=of_word, of_state=of_state, typical=of_state * np.sqrt(of_word))
    return table.sort_values("typical", ascending=False, kind="stable")


def headings(own: pd.DataFrame, sizes: pd.Series) -> pd.Series:
    """Of the traits that most of a state's tokens have, the narrowest, then the rarest."""
    rarity = 2 - sizes @ own / sizes.sum() + own.columns.isin(traits.NARROW)
    rarity[[ENDING, START]] = 4  # a tag is of the whole word, which such a piece is not
    rarity[rarity.index.isin(traits.ROLES)] = 0
    merit = (own >= own.columns.map(traits.least_share).to_numpy()) * rarity
    return merit.idxmax(axis=1).where(merit.max(axis=1) > 0, "").astype("str")


def _clarity(
    words: pd.DataFrame, own: pd.DataFrame, heading: pd.Series, sizes: pd.Series
) -> pd.Series:
    """Of a class: high if several words recur in it, belong to it, and share a trait."""
    words = words[words["count"] >= counts.RECURRING]
    share = words["count"] / words.groupby("state")["count"].transform("sum")
    parts = pd.DataFrame(
        {"entropy": -share * np.log(share), "belonging": words["of_state"] * words["of_word"]}
    )
    sums = parts.groupby(words["state"]).sum().reindex(sizes.index, fill_value=0)
    variety = (sums["entropy"] / np.log(8)).clip(upper=1)
    agreement = own.drop(columns=[ENDING, START, *traits.ROLES], errors="ignore").max(axis=1)
    pointed = np.where(heading.isin(traits.NARROW), 1, 0.9)
    return variety * np.sqrt(sums["belonging"]) * (1 + agreement.fillna(0)) / 2 * pointed
