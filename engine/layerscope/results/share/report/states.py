"""A report's chapter on states: for each run its grammar, its map, its words and transitions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from layerscope import progress
from layerscope.analysis.states import counts
from layerscope.charts import matrices
from layerscope.results import comparison, related, scorecard
from layerscope.results.canvas import grammar as picture
from layerscope.results.canvas import graphs, tokens
from layerscope.results.canvas.packing import pack
from layerscope.results.canvas.states import anchor, described, nodes
from layerscope.results.findings import leading
from layerscope.results.run import Stored
from layerscope.results.share.report.chapter import MAP_HOW, Member, Parts, headed
from layerscope.results.states import atlas, grammar
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.diagram import Diagram
from layerscope.results.states.graph import Graph
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import counted
from layerscope.results.states.series import grounding_table

# These keep a file near 8 MB. Its runs share them, but for the text, which layers have in common.
_MOST_TOKENS, _TOKENS_IN_ALL = 100_000, 260_000  # on one map, and on all
_MOST_CHARACTERS = 4_000_000
_MOST_WORDS, _MOST_PAIRS, _MOST_EDGES = 150_000, 60_000, 40_000
_MOST_LISTED = 10  # word pairs of a step, and predictions of a state


def chapter(
    members: Sequence[Member[StatesRun]], entries: Sequence[Stored], parts: Parts
) -> dict[str, Any]:
    runs = [each.slim for each in members]
    holding = [each for each in entries if isinstance(each.runs[0], StatesRun)]
    names = comparison.display_names(runs)
    found: dict[str, Any] = {"kind": "states", "lead": leading(holding[0]).id}
    if not holding[1:] and isinstance(series := holding[0], DepthSeries):
        said = series.finding() or f"The same tokens at {len(runs)} layers."
        ids, curves = related.ids_by_layer(series), series.curves()
        found["finding"], found["charts"] = (
            headed(said),
            parts.charts([curves.chart()], curves.table),
        )
        found["stops"] = [
            {"run": run.id, "layer": layer, "id": None if pd.isna(ids[layer]) else ids[layer]}
            for layer, run in series.by_layer.items()
        ]
    elif runs[1:] and len(table := grounding_table(runs)):
        lead = next(run for run in runs if run.id == found["lead"])
        found["finding"] = [f"{names[lead.id]}: {headed(scorecard.finding(lead))[0]}"]
        found["charts"] = parts.charts([matrices.grounding(table)], table)
    found["runs"] = [
        {"id": run.id, "name": names[run.id], "part": parts.add(_views(run, len(runs), parts))}
        for run in progress.track([each.shown for each in members], "Reading the states")
    ]
    return found


def _tokens_held(run: StatesRun, sharing: int) -> int:
    """How many of the map's tokens, which are in random order, fit with their sentences."""
    most = min(_MOST_TOKENS, _TOKENS_IN_ALL // sharing)
    if not atlas.is_whole(run):
        return most
    own = atlas.tokens(run)["sentence"].head(most)
    added = own.map(run.table("sentences")["text"].str.len()).mask(own.duplicated(), 0)
    return max(1, int((added.cumsum() <= _MOST_CHARACTERS).sum()))


def _views(run: StatesRun, sharing: int, parts: Parts) -> bytes:
    diagram = Diagram(run, anchor=anchor(run) if run.folder.has("pieces") else None)
    colouring, graph = atlas.best_colouring(run), Graph(run)
    states, _ = described(run, colouring)
    first = int(next(iter(graph.openings()["state"]), states.index[0]))
    around = graphs.around(graph, graph.walk([first]), 0, colouring)
    edges = np.clip(
        _MOST_EDGES // sharing // len(states), graphs.MOST_AROUND // 2, graphs.MOST_AROUND
    )
    hubs = graphs.hubs(graph, states, most=int(edges))
    drawn = {row["edge"] for hub in hubs.values() for side in hub["sides"] for row in side["rows"]}
    bigrams, say = counted(run, "bigrams"), run.record.nouns.say
    pairs = _pairs(bigrams[_steps(bigrams).isin(drawn)], _MOST_PAIRS // sharing)
    mapped = tokens.scene(run, colouring, most=_tokens_held(run, sharing))
    return pack(
        nouns=run.record.nouns._asdict(),
        finding=picture.finding(diagram),
        grammar=parts.scene(picture.scene(diagram), run)
        | {"how": say("Click a box for its states, or a band for its word pairs.")},
        opened=picture.opened(diagram),
        bands=_pairs(counts.regrouped(bigrams, diagram.role), _MOST_PAIRS),
        mapFinding=atlas.finding(run),
        map=parts.scene(mapped, run) | {"how": MAP_HOW},
        hasText=run.folder.has("pieces"),
        states=_states(run, states, _MOST_WORDS // sharing),
        around=parts.scene(around, run) | {"trail": [], "trailNote": ""},
        steps=parts.add(pack(hubs=hubs, pairs=pairs)),
    )


def _states(run: StatesRun, states: pd.DataFrame, most: int) -> list[dict[str, Any]]:
    """The `described` states, those that read best first, with their words."""
    table = counted(run, "state_words")
    words = _lists(table, table["state"], ["piece", "count"], len(table), most)
    listed, predicted = table["state"].value_counts().to_dict(), {}
    if run.folder.has("predictions"):
        table = run.table("predictions").astype({"probability": float}).round(4)
        predicted = _lists(
            table, table["state"], ["piece", "probability"], _MOST_LISTED, len(table)
        )
    roles = grammar.role_of(run).map(grammar.reading(run).described["name"]).to_dict()
    best = states.sort_values("score", ascending=False, kind="stable")
    return [
        node
        | {"kind": run.record.nouns.say(kind), "role": roles[state]}
        | {"words": words.get(state, []), "listed": listed.get(state, 0)}
        | {"predictions": predicted.get(state, [])}
        for node, state, kind in zip(nodes(best), best.index, best["kind"], strict=True)
    ]


def _steps(bigrams: pd.DataFrame) -> pd.Series:
    return bigrams["source"].astype("str") + "-" + bigrams["target"].astype("str")


def _pairs(bigrams: pd.DataFrame, most: int) -> dict[str, list[list[Any]]]:
    """By SOURCE-TARGET, the commonest word pairs and their counts."""
    table = bigrams.assign(pair=bigrams["first"] + " " + bigrams["second"])
    return _lists(table, _steps(bigrams), ["pair", "count"], _MOST_LISTED, most)


def _lists(
    table: pd.DataFrame, by: pd.Series, columns: list[str], longest: int, most: int
) -> dict[Any, list[list[Any]]]:
    """The first rows of each group, and `most` in all. Every group has its turn in each round."""
    turns = by.groupby(by).cumcount().sort_values(kind="stable")
    kept = turns.index[turns < longest][:most]
    found: dict[Any, list[list[Any]]] = {}
    for key, *row in zip(*(c[kept].tolist() for c in (by, *map(table.get, columns))), strict=True):
        found.setdefault(key, []).append(row)
    return found
