"""The charts of a states run, each with the table that it draws."""

from functools import partial
from typing import Any

import pandas as pd

from layerscope import script
from layerscope.analysis.states import contrast
from layerscope.charts.states import proteins, swaps, words
from layerscope.charts.states.swaps import WAYS as WAYS
from layerscope.results.states import atlas, names, sentences, tags
from layerscope.results.states.scope import Scope, counted
from layerscope.results.view import View

_MOST_TOKENS = 2000


def kinds(run: Scope) -> str:
    """What the states are, in a sentence."""
    found = names.states(run)["kind"].value_counts()
    phrases = ["classes of words", "single words", "one use of a word", "mixed"]
    said = dict(zip(("a class", "one word", "a use of a word", "mixed"), phrases, strict=True))
    parts = ", ".join(f"{said[str(kind)]} ({count:,})" for kind, count in found.items())
    return run.record.nouns.say(f"The {found.sum():,} states are {parts}.")


def state_map(run: Scope) -> View:
    states, tokens = names.states(run), atlas.tokens(run).head(_MOST_TOKENS)
    split = run.record.has_function_words
    return View(states, partial(words.state_map, states, tokens, atlas.method(run), split=split))


def frequencies(
    run: Scope, noun: str = "state", tagset: str = "", subtitle: str = "", top: int | None = None
) -> View:
    """Each "state" or "transition" by rank, split by function words or by a tag set of the run."""
    rows = names.states(run)[["state", "name", "mark", "count", "function"]]
    if noun == "transition":
        edges, name = counted(run, "transitions"), rows.set_index("state")["name"]
        rows = edges.assign(
            name=[
                script.in_order([name[a], name[b]])
                for a, b in zip(edges["source"], edges["target"], strict=True)
            ]
        )
    shares = tags.split(run, tagset, rows) if tagset in tags.tagsets(run) else None
    look: dict[str, Any] = {
        "split": run.record.has_function_words,
        "subtitle": subtitle,
        "top": top,
        "tags": shares,
    }
    table = rows if shares is None else rows.join(shares.add_prefix("share "))
    return View(table, partial(words.histogram, rows, noun, **look))


def head_share(run: Scope, noun: str) -> str:
    """How few of the states or transitions make up half of all."""
    sizes = counted(run, f"{noun}s")["count"]
    half = int((sizes.cumsum() - sizes < sizes.sum() / 2).sum())
    whole = "tokens" if noun == "state" else "steps from one token to the next"
    return f"Half of all {whole} lie in the commonest {half:,} of {len(sizes):,} {noun}s."


def function_spread(run: Scope) -> str:
    spread = contrast.function_spread(counted(run, "states"))
    return (
        f"The top {contrast.HEAD_STATES} states hold {spread['in_head_states']:.0%} of the "
        f"function words; {spread['states_for_90_percent']:,} states hold 90% of them; "
        f"{spread['mixed_states']:.0%} of the states hold both (10% to 90% function words)."
    )


def tag_shares(run: Scope, state: int) -> list[View]:
    """A view for each tag set that the state's validation words carry."""
    table = tags.shares(run)
    own = table[table["state"] == state].groupby("tagset", sort=False)
    word = run.record.nouns.word
    return [View(rows, partial(words.shares, rows, word, str(tagset))) for tagset, rows in own]


def logo(run: Scope, state: int) -> View:
    table = sentences.logo(run, state)
    return View(table, partial(proteins.logo, table))


def places(run: Scope, state: int) -> View:
    table = sentences.places(run, state)
    return View(table, partial(proteins.places, table))


def swap(table: pd.DataFrame) -> View:
    """From `effects.swapped`."""
    title = "The next piece" if table.attrs["continuations"] else "What fills the mask"
    return View(table, partial(swaps.distributions, table, title))
