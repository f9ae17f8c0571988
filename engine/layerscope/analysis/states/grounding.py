"""Grounding states in tags: alignment by two rules, and held-out accuracy.

The input has a row for each word: `sentence`, `word` (lower case), `validation`, a column of
states for each method, and a column `tag:NAME` for each tag set. A tag is missing where the
sentence has no such tags, empty for "no label", and tab-joined where a word has several.
"""

from typing import Any

import numpy as np
import pandas as pd

THRESHOLD = 0.9
RULES = ("occurrence", "word")
_METHODS = ("state", "kmeans")
_TYPICAL = 0.9
_SLACK = 1e-9  # so that 9 of 10 is 90%


def tagsets(words: pd.DataFrame) -> list[str]:
    """Those that the validation words carry."""
    held_out = words[words["validation"]]
    return [c[4:] for c in words if c.startswith("tag:") and (held_out[c].fillna("") != "").any()]


def _counts(table: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """Largest first; ties in the order of the keys."""
    counts = table.groupby(list(keys)).size().rename("count").reset_index()
    return counts.sort_values("count", ascending=False, kind="stable")


def _single_tags(words: pd.DataFrame) -> pd.DataFrame:
    tagged = words[words["tag"] != ""]
    if not tagged["tag"].str.contains("\t", regex=False).any():
        return tagged
    return tagged.assign(tag=tagged["tag"].str.split("\t")).explode("tag")


def _typical_words(words: pd.DataFrame, of: str) -> pd.DataFrame:
    """The most frequent words that make up 90% of each state or tag."""
    counts = _counts(words, of, "word")
    group = counts.groupby(of)["count"]
    return counts[group.cumsum() - counts["count"] < _TYPICAL * group.transform("sum") - _SLACK]


def alignment(words: pd.DataFrame, rule: str) -> pd.DataFrame:
    """For words with a `state` and a `tag`: each state's best tag, its share, and occurrences."""
    sizes = words.groupby("state").size()
    if rule == "occurrence":
        hits, totals = _counts(_single_tags(words), "state", "tag"), sizes
    else:
        of_states = _typical_words(words, "state")
        of_tags = _typical_words(_single_tags(words), "tag")[["tag", "word"]]
        shared = of_states.merge(of_tags).groupby(["state", "tag"])["count"].sum().reset_index()
        hits = shared.sort_values("count", ascending=False, kind="stable")
        totals = of_states.groupby("state")["count"].sum()
    best = hits.drop_duplicates("state").set_index("state").reindex(sizes.index)
    share = (best["count"] / totals).fillna(0).astype(float)
    return pd.DataFrame({"tag": best["tag"], "share": share, "count": sizes}).reset_index()


def aligned(
    table: pd.DataFrame, rule: str, threshold: float = THRESHOLD, min_count: int = 1
) -> pd.DataFrame:
    """The rows of an alignment that pass: at least the threshold, or above it by the word rule."""
    bar = min(threshold + _SLACK, 1) if rule == "word" else threshold - _SLACK
    return table[(table["share"] >= bar) & table["tag"].notna() & (table["count"] >= min_count)]


def _scores(table: pd.DataFrame) -> dict[str, Any]:
    passing = aligned(table, "occurrence")
    return {
        "aligned": len(passing),
        "aligned_min5": int((passing["count"] >= 5).sum()),
        "coverage": float(passing["count"].sum() / table["count"].sum()),
    }


def accuracy(fit: pd.DataFrame, test: pd.DataFrame, key: str) -> float | None:
    """Give each value of `key` its commonest tag in `fit`, and score that on `test`."""
    if fit.empty or test.empty:
        return None
    commonest = _counts(fit, key, "tag").drop_duplicates(key).set_index(key)["tag"]
    guess = test[key].map(commonest).astype(object).fillna(_counts(fit, "tag")["tag"].iloc[0])
    return float((guess == test["tag"]).mean())


def _accuracies(fit: pd.DataFrame, test: pd.DataFrame, key: str) -> dict[str, float | None]:
    """Where most words have no label, `accuracy` rewards saying so; `accuracy_tagged` does not."""
    of_all = tagged = accuracy(fit, test, key)
    if (fit["tag"] == "").any() or (test["tag"] == "").any():
        tagged = accuracy(fit[fit["tag"] != ""], test[test["tag"] != ""], key)
    return {"accuracy": of_all, "accuracy_tagged": tagged}


def _fit_and_test(words: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, bool]:
    fit, test = words[~words["validation"]], words[words["validation"]]
    if not fit.empty:
        return fit, test, False
    texts = test.groupby("sentence")["word"].agg(tuple)  # so that copies fall in one half
    distinct = np.random.default_rng(seed).permutation(texts.unique())
    half = test["sentence"].map(texts).isin(distinct[: len(distinct) // 2])
    return test[half], test[~half], True


def ground(words: pd.DataFrame, seed: int) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables `alignment` and `state_tags`, and the scores that `--json` prints."""
    summary: dict[str, Any] = {method: {} for method in (*_METHODS, "word")}
    alignments, state_tags, halved = [], [], []
    numbered = words[["sentence", "validation", *_METHODS]].assign(
        word=pd.factorize(words["word"], sort=True)[0]  # numbers are counted more quickly than text
    )
    for tagset in tagsets(words):
        tagged = numbered.assign(tag=words[f"tag:{tagset}"]).dropna(subset="tag")
        held_out = tagged[tagged["validation"]]
        fit, test, is_halved = _fit_and_test(tagged, seed)
        if is_halved:
            halved.append(tagset)
        summary["word"][tagset] = _accuracies(fit, test, "word")
        for method in _METHODS:
            tables = {r: alignment(held_out.assign(state=held_out[method]), r) for r in RULES}
            alignments += [
                t.assign(tagset=tagset, method=method, rule=r) for r, t in tables.items()
            ]
            summary[method][tagset] = _scores(tables["occurrence"]) | _accuracies(fit, test, method)
        state_tags.append(_counts(held_out, "state", "tag").assign(tagset=tagset))
    baselines = {name: summary[name] for name in summary if name != "state"}
    result = {"grounding": summary["state"], "baselines": baselines, "halved": halved}
    if not alignments:
        return {}, result
    return {"alignment": pd.concat(alignments), "state_tags": pd.concat(state_tags)}, result
