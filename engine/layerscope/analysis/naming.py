"""Each state's kind, name and score, from the stored counts and tags alone.

A class is named by its typical words, under a trait that most of them share. A use of a word is
named by the context that best tells it from the word's other occurrences.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from layerscope.analysis import counts, traits
from layerscope.analysis.traits import ENDING, START

ONE_WORD, USE, CLASS, MIXED = KINDS = ("one word", "a use of a word", "a class", "mixed")
RARE = "(rare words)"
_DOMINANT = 0.8  # of a state's tokens, for it to be one word
_ALONE = 0.9  # of a word's tokens, for it to have no other use
_SHARED = 0.6  # of a class's tokens, for a trait to head its name
_TELLING = 0.2  # how much commoner a context must be in a use than in the word's others
_ENOUGH = 30  # tokens at which a state has half its score
_RECURRING = 3  # a slim copy lists no rarer word, so scores rest on none


def describe(
    sizes: pd.Series,
    state_words: pd.DataFrame,
    transitions: pd.DataFrame,
    bigrams: pd.DataFrame,
    tags: pd.DataFrame,
    is_text: bool = True,
) -> pd.DataFrame:
    """By state: `name`, `label` (its most typical piece), `kind` and `score`.

    `sizes` counts the tokens of each occupied state.
    """
    words = _typical(counts.folded(state_words), sizes)
    top = words.drop_duplicates("state").set_index("state").reindex(sizes.index)
    kind = kinds(sizes, state_words)
    own = traits.trait_shares(words, sizes, tags, is_text)
    steps = _steps(transitions, sizes)
    own[ENDING] = own.get(ENDING, 0.0)
    own[START] = (steps @ own[ENDING].to_numpy()) * (1 - own[ENDING])

    heading = _headings(own, sizes)
    listed = _joined(words, 3).reindex(sizes.index, fill_value=RARE)
    prefix = heading.map(traits.plural).mask((heading == "") & (kind == MIXED), MIXED)
    name = listed.mask(prefix != "", prefix + ": " + listed)
    commonest = words.sort_values("count", ascending=False, kind="stable").drop_duplicates("state")
    single = commonest.set_index("state").reindex(kind.index[kind.isin([ONE_WORD, USE])])
    name[single.index] = single["shown"]
    uses = single[kind[single.index] == USE]
    phrase, contrast = _tell_apart(uses, words, _contexts(own, steps, bigrams, sizes, is_text))
    name[phrase.index] = name[phrase.index] + phrase

    clarity = _clarity(words, own, heading, sizes).mask(kind == ONE_WORD, 0.1)
    clarity[uses.index] = 0.1 + 0.5 * contrast.reindex(uses.index, fill_value=0)
    whole = (1 - 0.8 * own.reindex(columns=[ENDING, START, "letter", "punctuation"]).max(axis=1))
    score = sizes / (sizes + _ENOUGH) * whole * clarity.mask(kind == MIXED, clarity / 4)
    label = top["shown"].fillna(RARE)
    label[single.index] = single["shown"]
    return pd.DataFrame({"name": name, "label": label, "kind": kind, "score": score.round(3)})


def kinds(sizes: pd.Series, state_words: pd.DataFrame) -> pd.Series:
    words = counts.folded(state_words)
    words["of_word"] = words["count"] / words.groupby("piece")["count"].transform("sum")
    top = words.drop_duplicates("state").set_index("state").reindex(sizes.index)
    listed = words.groupby("state")["count"].agg(["size", "sum"]).reindex(sizes.index, fill_value=0)
    variety = listed["size"] + counts.fewest_unlisted(sizes - listed["sum"])
    share = top["count"].fillna(0) / sizes
    cases = [share >= _DOMINANT, (variety > 50) & (share <= 0.05)]
    single = np.where(top["of_word"] >= _ALONE, ONE_WORD, USE)
    return pd.Series(np.select(cases, [single, MIXED], CLASS), sizes.index, dtype="str")


def _typical(words: pd.DataFrame, sizes: pd.Series) -> pd.DataFrame:
    """Most typical first: common in the state, and seldom anywhere else."""
    of_word = words["count"] / words.groupby("piece")["count"].transform("sum")
    of_state = words["count"] / words["state"].map(sizes)
    table = words.assign(of_word=of_word, of_state=of_state, typical=of_state * np.sqrt(of_word))
    return table.sort_values("typical", ascending=False, kind="stable")


def _joined(words: pd.DataFrame, most: int) -> pd.Series:
    """Marks are set apart by spaces alone, or a comma would be lost among commas."""

    def join(shown: pd.Series) -> str:
        is_plain = all(any(map(str.isalnum, each)) for each in shown)
        return (", " if is_plain else " ").join(shown)

    return words.groupby("state").head(most).groupby("state")["shown"].agg(join)


def _headings(own: pd.DataFrame, sizes: pd.Series) -> pd.Series:
    """Of the traits that most of a state's tokens have, the rarest in the corpus."""
    rarity = 2 - sizes @ own / sizes.sum()
    rarity[[ENDING, START]] = 3  # a tag is of the whole word, which such a piece is not
    rarity[rarity.index.isin(traits.ROLES)] = 0
    merit = (own >= _SHARED) * rarity
    return merit.idxmax(axis=1).where(merit.max(axis=1) > 0, "").astype("str")


def _clarity(
    words: pd.DataFrame, own: pd.DataFrame, heading: pd.Series, sizes: pd.Series
) -> pd.Series:
    """Of a class: high if several words recur in it, belong to it, and share a trait."""
    words = words[words["count"] >= _RECURRING]
    share = words["count"] / words.groupby("state")["count"].transform("sum")
    parts = pd.DataFrame(
        {"entropy": -share * np.log(share), "belonging": words["of_state"] * words["of_word"]}
    )
    sums = parts.groupby(words["state"]).sum().reindex(sizes.index, fill_value=0)
    variety = (sums["entropy"] / np.log(8)).clip(upper=1)
    agreement = own.drop(columns=[ENDING, START, *traits.ROLES], errors="ignore").max(axis=1)
    pointed = np.where(heading.isin(traits.NARROW), 1, 0.9)
    return variety * np.sqrt(sums["belonging"]) * (1 + agreement.fillna(0)) / 2 * pointed


def _steps(transitions: pd.DataFrame, sizes: pd.Series) -> sparse.csr_array:
    """P(next state | state), which sums to less than 1 where sentences end."""
    source, target = (sizes.index.get_indexer(transitions[end]) for end in ("source", "target"))
    shares = transitions["count"].to_numpy() / sizes.to_numpy()[source]
    return sparse.csr_array((shares, (source, target)), (len(sizes), len(sizes)))


def _contexts(
    own: pd.DataFrame,
    steps: sparse.csr_array,
    bigrams: pd.DataFrame,
    sizes: pd.Series,
    is_text: bool,
) -> pd.DataFrame:
    """The `share` of each `state`'s tokens that a `phrase` such as "before a verb" is true of."""
    size = sizes.to_numpy()[:, None]
    back = sparse.csr_array(steps.multiply(size).T.multiply(1 / size))
    near = own.drop(columns=[ENDING, START, *traits.ROLES], errors="ignore")
    near = near.mul(1 - own[ENDING], axis=0).rename(columns=traits.singular)
    alone = own.drop(columns=[ENDING, START]).rename(columns=traits.singular)
    unit = "sentence" if is_text else "chain"
    edges = {
        f"opening a {unit}": 1 - back.sum(axis=1),
        f"ending a {unit}": 1 - steps.sum(axis=1),
        "starting a longer word": own[START],
    }
    wide = {
        "own": alone.add_prefix("as " if is_text else "in ").assign(**edges),
        "left": pd.DataFrame(back @ near.to_numpy(), own.index, "after " + near.columns),
        "right": pd.DataFrame(steps @ near.to_numpy(), own.index, "before " + near.columns),
    }
    parts = [
        table.rename_axis(index="state", columns="phrase").stack().rename("share").reset_index()
        .assign(side=side)
        for side, table in wide.items()
    ]  # fmt: skip
    bigrams = bigrams[bigrams["count"] >= _RECURRING]
    for side, where, state, piece in (
        ("left", "after", "target", "first"),
        ("right", "before", "source", "second"),
    ):
        shown = bigrams[piece].str.lower() if is_text else bigrams[piece]
        keys = [bigrams[state].rename("state"), (f"{where} “" + shown + "”").rename("phrase")]
        found = bigrams["count"].groupby(keys).sum().reset_index()
        parts.append(found.assign(share=found["count"] / found["state"].map(sizes), side=side))
    table = pd.concat(parts)[["state", "phrase", "side", "share"]]
    return table[table["share"] >= 0.02]


def _tell_apart(
    uses: pd.DataFrame, words: pd.DataFrame, contexts: pd.DataFrame
) -> tuple[pd.Series, pd.Series]:
    """For each use of a word: the rest of its name, and how far that sets it apart, 0 to 1."""
    held = words.loc[words["piece"].isin(uses["piece"]), ["state", "piece", "count"]]
    spread = held.merge(contexts)
    spread["tokens"] = spread["count"] * spread["share"]
    everywhere = spread.groupby(["piece", "phrase"])["tokens"].transform("sum")
    others = spread["piece"].map(held.groupby("piece")["count"].sum()) - spread["count"]
    spread["contrast"] = spread["share"] - (everywhere - spread["tokens"]) / others
    found = spread[spread["piece"] == spread["state"].map(uses["piece"])]
    # A word says more than a trait that is hardly more telling.
    merit = found["contrast"] + 0.1 * found["phrase"].str.endswith("”")
    found = found.assign(merit=merit)[found["contrast"] > 0.05]
    found = found.sort_values(["merit", "phrase"], ascending=[False, True])
    found["said"] = np.select(
        [found["share"] >= 0.6, found["share"] >= 0.25], ["", "often "], "at times "
    ) + found["phrase"].astype(object)
    sides = found.drop_duplicates(["state", "side"])
    place = sides.groupby("state").cumcount()
    first, second = (sides[place == n].set_index("state") for n in (0, 1))
    is_twin = first.duplicated(["piece", "phrase"], keep=False) | (first["contrast"] < _TELLING)
    more = (", " + second["said"]).reindex(first.index).where(is_twin).fillna("")
    return (", " + first["said"] + more).astype("str"), first["contrast"]
