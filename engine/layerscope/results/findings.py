"""What a run shows at a glance: a picture, one sentence, and the view that holds the evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from layerscope.analysis.states.naming import CLASS
from layerscope.analysis.states.verdicts import suggested_layer
from layerscope.charts import posters, style
from layerscope.results import comparison
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Stored
from layerscope.results.series import Series
from layerscope.results.states.graph import Graph
from layerscope.results.states.run import StatesRun

_NEIGHBOURS = 4  # on each side of a state


@dataclass(frozen=True)
class Finding:
    title: str
    sentence: str
    picture: str  # SVG
    page: str
    choices: dict[str, str]


def findings(entries: Sequence[Stored]) -> Iterator[Finding]:
    """A curve from the first profile among these, then a word list and a piece of the graph."""
    profiles = [each for each in entries if isinstance(leading(each), ProfileRun)]
    states = [run for run in map(leading, entries) if isinstance(run, StatesRun)]
    found = [curve(each) for each in profiles[:1]]
    found += [make(run) for run in states[:1] for make in (word_list, graph_piece)]
    return filter(None, found)


def leading(entry: Stored) -> Stored:
    """The run that speaks for a series: its states that tell tags best, or its last real model.

    Without tags, it is the layer nearest the middle.
    """

    def rank(run: Stored) -> tuple[float, float]:
        if not isinstance(run, StatesRun):
            return isinstance(run, ProfileRun) and not comparison.is_control(run), 0
        accuracy = sum(each["accuracy"] or 0 for each in run.record.scores.grounding.values())
        return accuracy, -abs((run.layer or 0) - suggested_layer(run.record.depth or 0))

    return max(reversed(entry.runs), key=rank, default=entry)


def curve(entry: Stored) -> Finding | None:
    lead = leading(entry)
    assert isinstance(lead, ProfileRun)
    table, best = lead.curves.set_index("layer"), lead.suggestion()
    ids = table["id"].dropna()
    if ids.empty:
        return None
    peak, dip = lead.phases.peak, lead.phases.dip
    shape = f"lies between {ids.min():.0f} and {ids.max():.0f}"
    if peak is not None and dip is not None:
        shape = f"peaks at {ids[peak]:.0f} in layer {peak}, then falls to {ids[dip]:.0f}"
    sentence = f"The intrinsic dimension of {comparison.model_key(lead)} {shape}"
    if best and not best.heuristic and best.layer != table.index[-1]:
        there, last = table["nn_accuracy"][[best.layer, table.index[-1]]]
        sentence += (
            f"; the nearest neighbour has the right {lead.record.label} {there:.0%} of the time in "
            f"layer {best.layer}, but {last:.0%} in the last"
        )
    runs = [run for run in entry.runs if run is not lead] + [lead]
    colours = dict(zip(entry.runs, style.ramp(len(runs)), strict=True)) if runs[1:] else {}
    names = entry.labels() if isinstance(entry, Series) else {lead.id: lead.name}
    picture = posters.curves(
        {names[run.id]: run.table("layers").set_index("layer")["id"] for run in runs},
        [colours.get(run, style.CONTENT) for run in runs],
        best.layer if best else None,
    )
    choices = {"series" if isinstance(entry, Series) else "runs": entry.id, "run": lead.id}
    return Finding("Which layer should I use?", sentence + ".", picture, "curves", choices)


def word_list(run: StatesRun) -> Finding | None:
    classes = run.ranked(kind=CLASS)
    if classes.empty:
        return None
    state = classes.iloc[0]
    words = run.words(int(state["state"]))
    sentence = (
        f"Without any label, {_place(run)} puts these words in one state, one of "
        f"{len(classes):,} such classes in {comparison.data_name(run)}."
    )
    choices = {"states": run.id, "state": str(state["state"])}
    return Finding("What does it group?", sentence, posters.words(words[:30]), "states", choices)


def graph_piece(run: StatesRun) -> Finding | None:
    graph = Graph(run)
    if graph.openings().empty:
        return None
    state = int(graph.openings()["state"].iloc[0])

    def side(edges: pd.DataFrame, end: str) -> pd.DataFrame:
        return edges.head(_NEIGHBOURS)[[end, "count", "share"]].join(
            graph.states[["label", "function_share"]], on=end
        )

    before, after = side(graph.before(state), "source"), side(graph.after(state), "target")
    words, sizes, step = (
        run.words(state)["piece"][:4].tolist(),
        graph.states["count"],
        after.iloc[0],
    )
    share, usual = step["count"] / sizes[state], sizes[step["target"]] / sizes.sum()
    sentence = (
        f"In {_place(run)}, the state of “{words[0]}” goes on to that of “{step['label']}” "
        f"{share:.0%} of the time, {share / usual:,.0f} times as often as chance."
    )
    choices = {"states": run.id, "state": str(state), "scope": "around"}
    picture = posters.around(words, before, after)
    return Finding("What follows what?", sentence, picture, "transitions", choices)


def _place(run: StatesRun) -> str:
    return f"{run.record.condition} of {comparison.model_key(run)}"
