"""All that is known of one state, as `layerscope show --state` prints it."""

from typing import Any

import pandas as pd

from layerscope.results.run import records
from layerscope.results.states import effects, grammar, names, sentences, steps, words
from layerscope.results.states.graph import Graph
from layerscope.results.states.scope import Scope

_MOST = 8  # states on either side, and nearest ones


def portrait(run: Scope, state: int) -> dict[str, Any]:
    """A part that the run does not hold is None, as is all but `words` if no token takes it."""
    found: dict[str, Any] = {"state": state, "words": records(words.of_state(run, state))}
    graph = Graph(run)
    if state not in graph.states.index:
        parts = "name kind mark role role_name sentences before after nearest predictions"
        return found | {"count": 0} | dict.fromkeys(parts.split())

    def side(edges: pd.DataFrame, end: str) -> list[dict[str, Any]]:
        rows = names.named(run, edges.head(_MOST).rename(columns={end: "state"}))
        return records(rows[["state", "name", "count", "share", "npmi", "pair"]])

    role = int(grammar.role_of(run)[state])
    nearest = names.named(run, steps.nearest(run, state).head(_MOST))
    has = run.folder.has
    return (
        found
        | records(graph.states.loc[[state], ["name", "kind", "mark", "count"]])[0]
        | {
            "role": role,
            "role_name": grammar.reading(run).described["name"][role],
            "sentences": _quoted(run, state) if has("pieces") else None,
            "before": side(graph.before(state), "source"),
            "after": side(graph.after(state), "target"),
            "nearest": records(nearest[["state", "name", "similarity"]]),
            "predictions": records(effects.predictions(run, state)) if has("predictions") else None,
        }
    )


def _quoted(run: Scope, state: int) -> list[dict[str, Any]]:
    return records(sentences.concordance(run, state)[["group", "text", "start", "end"]])
