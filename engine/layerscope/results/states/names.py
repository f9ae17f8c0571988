"""The states of a run with their names, kinds and scores, which are those of all its sentences."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from layerscope.analysis.states import counts, naming, traits, uses, whole_words
from layerscope.results.run import cached, latest
from layerscope.results.states.scope import Scope, counted, is_text

KINDS = naming.KINDS
_NO_TAGS = pd.DataFrame(columns=["state", "tag", "count", "tagset"]).astype(
    {"state": int, "tag": "str", "count": int, "tagset": "str"}
)


class Reading(NamedTuple):
    described: pd.DataFrame  # of `naming.describe`
    traits: pd.DataFrame  # of `traits.trait_shares`
    contexts: pd.DataFrame  # of `uses.contexts`
    words: pd.DataFrame  # a folded `state_words`
    sizes: pd.Series


def folded(run: Scope) -> pd.DataFrame:
    """`state_words`, whatever their case."""
    return cached(run, "folded", lambda: counts.folded(counted(run, "state_words")))


def reading(run: Scope) -> Reading:
    """By the first tags that the run has."""
    return cached(run.scope(), ("reading", *tagging(run)), lambda: read(run.scope()))


def tagging(run: Scope) -> list[Path]:
    """For the key of what depends on those tags, since a run can gain its first later."""
    return [each.folder.path for each in run.groundings()[:1]]


def read(run: Scope, group: pd.Series | None = None) -> Reading:
    """Of the states, or with each `group` of them as one state."""

    def merged(table: pd.DataFrame) -> pd.DataFrame:
        return table if group is None else counts.regrouped(table, group)

    def of(name: str) -> pd.DataFrame:
        return merged(counted(run, name))

    tagged, text = run.groundings(), is_text(run)
    tags = merged(tagged[0].state_tags) if tagged else _NO_TAGS
    sizes, words = of("states").set_index("state")["count"], counts.folded(of("state_words"))
    steps = counts.steps(of("transitions"), sizes)
    own = traits.trait_shares(words, sizes, steps, tags, text, run.record.is_english)
    contexts = uses.contexts(own, steps, of("bigrams"), sizes, text)
    if run.folder.has("whole_words") and counts.needs_its_word(words["piece"]).any():
        words = whole_words.spelt_out(words, of("whole_words"))
    return Reading(naming.describe(sizes, words, own, contexts), own, contexts, words, sizes)


def states(run: Scope) -> pd.DataFrame:
    """A row for each state that occurs, commonest first: name, kind, score, mark and place."""

    def overview() -> pd.DataFrame:
        table = counted(run, "states")
        top = counts.top_words(counted(run, "state_words"), 10)
        table["top_words"] = top.reindex(table["state"], fill_value=naming.RARE).to_numpy()
        table["function_share"] = table["function"] / table["count"]
        hubs = run.table("roles")[["state", "neighbours", "pagerank"]]
        return table.merge(run.table("state_map")).merge(hubs, how="left")

    def join() -> pd.DataFrame:
        return cached(run, "overview", overview).join(_marked(run), on="state")

    return latest(run, "states", additions(run), join).copy(deep=False)


def additions(run: Scope) -> object:
    """What a run can gain that changes how its states are shown: marks and tags."""
    return run.marks(), [each.folder.path for each in run.groundings()]


def named(run: Scope, rows: pd.DataFrame, column: str = "state", *more: str) -> pd.DataFrame:
    """The rows, with the `name` and `mark` of the state in `column`, and `more`, as `kind`."""
    about = _marked(run)[["name", "mark", *more]]
    table = rows.drop(columns=list(about), errors="ignore").join(about, on=column)
    return table.fillna({"name": "(not in the corpus)", "mark": ""})


def _marked(run: Scope) -> pd.DataFrame:
    return latest(run.scope(), "marked", additions(run), lambda: _with_marks(run))


def _with_marks(run: Scope) -> pd.DataFrame:
    """The user's name replaces the run's own, in `name` and in the short `label`."""
    if run.folder.has("names"):
        table = run.table("names").set_index("state")
    else:
        table = cached(run.scope(), ("described", *tagging(run)), lambda: reading(run).described)
    if not (own := run.marks()):
        return table.assign(mark="")
    marks = pd.DataFrame.from_dict(own, "index", "str", ["category", "name"])
    marks = marks.reindex(table.index).fillna("")
    given = {c: table[c].mask(marks["name"] != "", marks["name"]) for c in ("name", "label")}
    return table.assign(**given, mark=marks["category"])
