"""The uses of a word: the contexts of its states, and what tells each from the others."""

import numpy as np
import pandas as pd
from scipy import sparse

from layerscope import script
from layerscope.analysis.states import counts, traits
from layerscope.analysis.states.traits import ENDING, START
from layerscope.nouns import nouns

_TELLING = 0.2  # how much commoner a context must be in a use, for it to be name enough


def contexts(
    own: pd.DataFrame,
    steps: sparse.csr_array,
    bigrams: pd.DataFrame,
    sizes: pd.Series,
    is_text: bool,
) -> pd.DataFrame:
    """The `share` of each `state`'s tokens that a `phrase` such as "before a verb" is true of.

    `by_place` marks the phrase that says only that they stand first.
    """
    size = sizes.to_numpy()[:, None]
    back = sparse.csr_array(steps.multiply(size).T.multiply(1 / size))
    near = own.drop(columns=[ENDING, START, *traits.ROLES], errors="ignore")
    near = near.mul(1 - own[ENDING], axis=0).rename(columns=traits.singular)
    alone = own.drop(columns=[START, *traits.FORMS], errors="ignore").rename(
        columns=traits.singular
    )
    unit = nouns("text" if is_text else "protein").sentence
    opening = f"opening a {unit}"
    edges = {
        opening: 1 - back.sum(axis=1),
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
    bigrams = bigrams[bigrams["count"] >= counts.RECURRING]
    for side, where, state, piece in (
        ("left", "after", "target", "first"),
        ("right", "before", "source", "second"),
    ):
        shown = bigrams[piece].str.lower() if is_text else bigrams[piece]
        shown = shown.map(script.isolated).astype("str")
        keys = [bigrams[state].rename("state"), (f"{where} “" + shown + "”").rename("phrase")]
        found = bigrams["count"].groupby(keys).sum().reset_index()
        parts.append(found.assign(share=found["count"] / found["state"].map(sizes), side=side))
    table = pd.concat(parts)[["state", "phrase", "side", "share"]]
    return table.assign(by_place=table["phrase"] == opening)[table["share"].to_numpy() >= 0.02]


def _contrasts(held: pd.DataFrame, contexts: pd.DataFrame) -> pd.DataFrame:
    """For rows of `state`, `piece`, `count`: each context's share, less that elsewhere."""
    held = held[["state", "piece", "count"]]
    others = held.groupby("piece")["count"].transform("sum") - held["count"]
    spread = held.assign(others=others).merge(contexts)
    tokens = spread["count"] * spread["share"]
    everywhere = tokens.groupby([spread["piece"], spread["phrase"]]).transform("sum")
    return spread.assign(contrast=spread["share"] - (everywhere - tokens) / spread["others"])


def tell_apart(pieces: pd.Series, words: pd.DataFrame, contexts: pd.DataFrame) -> pd.DataFrame:
    """For states that are one use of `pieces`: what is `said` of each, and its `contrast`.

    `by_place` holds where that is only its place at the start.
    """
    found = _contrasts(words[words["piece"].isin(pieces)], contexts)
    found = found[found["piece"] == pieces.reindex(found["state"]).to_numpy()]
    found = found[found["contrast"] > 0.05]
    # A word or a narrow trait says more than a broad one that is hardly more telling.
    narrow = [f"as {traits.singular(trait)}" for trait in traits.NARROW]
    bonus = 0.1 * found["phrase"].str.endswith("”") + 0.05 * found["phrase"].isin(narrow)
    often = np.select([found["share"] >= 0.6, found["share"] >= 0.25], ["", "often "], "at times ")
    found = found.assign(merit=found["contrast"] + bonus, often=pd.array(often, dtype="str"))
    found = found.sort_values(["merit", "phrase"], ascending=[False, True])
    sides = found.drop_duplicates(["state", "side"])
    first, second = (
        sides[sides.groupby("state").cumcount() == n].set_index("state") for n in (0, 1)
    )
    second = second.reindex(first.index)
    is_vague = first.duplicated(["piece", "phrase"], keep=False) | (first["contrast"] < _TELLING)
    link = (", " + second["often"]).mask(second["often"] == first["often"], " and ")
    more = (link + second["phrase"]).where(is_vague).fillna("")
    by_place = first["by_place"] & (first["often"] == "")
    said = first["often"] + first["phrase"] + more
    return first[["contrast"]].assign(said=said, by_place=by_place)


def most_uses(words: pd.DataFrame, contexts: pd.DataFrame) -> pd.DataFrame:
    """Words with several `uses` (states with 5% of the word), the most `distinct` first."""
    totals = words.groupby("piece")["count"].transform("sum")
    held = words[(words["count"] >= 5) & (words["count"] >= 0.05 * totals)]
    is_word = counts.matching(held["piece"], r"\p{L}[\p{L}\p{M}]+|\p{Other_Letter}")
    held = held[held.duplicated("piece", keep=False) & is_word]
    apart = _contrasts(held, contexts).groupby(["piece", "state"])["contrast"].max().reset_index()
    held = held.merge(apart).assign(sure=lambda t: t["contrast"] * t["count"] / (t["count"] + 20))
    table = held.groupby("piece").agg(
        word=("shown", "first"), uses=("state", "size"), distinct=("sure", "sum")
    )
    table["count"] = words.groupby("piece")["count"].sum().reindex(table.index)
    table["distinct"] /= np.sqrt(table["uses"])  # or many like uses would outweigh two unlike
    return table.sort_values("distinct", ascending=False, kind="stable", ignore_index=True)
