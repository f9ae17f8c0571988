"""Home's three findings, computed from runs of the gallery."""

import numpy as np
import pandas as pd

from benchmarks.gallery import posters
from layerscope.results import comparison, library
from layerscope.results.findings import Finding, leading
from layerscope.results.profile.run import ProfileRun
from layerscope.results.states import grammar, names
from layerscope.results.states.diagram import Diagram
from layerscope.results.states.run import StatesRun

_WORDS, _PREDICTED = 6, 6
_LEAST_TOKENS = 7  # that a state's predictions were averaged over
_LEAST_BITS = 3  # of its words


def of_the_gallery(workspace: str) -> list[Finding]:
    def best_layer(series: str) -> StatesRun:
        return library.states_run(leading(library.load(series, workspace)))

    return [
        classes_forming(library.profile_run("ESM-2 35M on SCOPe", workspace)),
        prediction(best_layer("GPT-2 at three layers")),
        busiest_way(best_layer("BERT through all layers")),
    ]


def classes_forming(run: ProfileRun) -> Finding:
    """The ID curve, under maps of the items at its peak, at the best layer and at the last."""
    table, label = run.curves.set_index("layer"), run.record.label
    peak, last = int(table["id"].idxmax()), int(table.index[-1])
    best = suggested.layer if (suggested := run.suggestion()) else last
    noun = "item" if run.record.data.kind == "text" else run.record.data.kind
    ids, right = table["id"], table["nn_accuracy"]
    sentence = (
        f"In {comparison.model_key(run)} the dimension falls from {ids[peak]:.0f} to "
        f"{ids[best]:.0f} as the {noun}s sort themselves by {label}. The nearest "
        f"neighbour shares it {right[best]:.0%} of the time in layer {best}, and {right[last]:.0%} "
        "in the last."
    )
    maps = {layer: run.map(layer) for layer in sorted({peak, best, last})}
    picture = posters.forming(ids, maps, run.table("labels")[label], best)
    choices = {"run": run.id, "layer": str(best)}
    return Finding("Which layer should I use?", sentence, picture, "layers", choices)


def prediction(run: StatesRun) -> Finding:
    """Of the states with varied words, the one whose next words are both likely and unusual."""
    table = run.table("predictions").query("tokens >= @_LEAST_TOKENS")
    table = table.groupby("state").head(_PREDICTED)
    gain = table["probability"] * np.log2(table["lift"]) ** 2
    gain = gain.where(table["piece"].str.isalpha(), 0).groupby(table["state"]).sum()
    listed = names.folded(run)
    whole = listed[listed["piece"].str.isalpha()]
    is_varied = _entropy(whole["count"], whole["state"]) >= _LEAST_BITS
    state = int((gain * is_varied).idxmax())
    words = whole[whole["state"] == state].nlargest(_WORDS, "count")
    after = run.predictions(state)[:_PREDICTED]
    first = after.iloc[0]
    sentence = (
        f"Without any label, {_place(run)} puts these words in one state. After them it expects "
        f"“{first['piece']}”, {first['lift']:,.0f} times as much as elsewhere."
    )
    choices = {"states": run.id, "state": str(state)}
    picture = posters.predicting(words, after)
    return Finding("What does a state mean?", sentence, picture, "states", choices)


def busiest_way(run: StatesRun) -> Finding:
    diagram = Diagram(run)
    boxes = diagram.boxes().loc[diagram.busiest()]
    sentence = (
        f"The {len(run.states()):,} states in {_place(run)} fall into {grammar.USUAL} roles, found "
        "without tags. This is the busiest way through a sentence."
    )
    picture = posters.way(boxes, diagram.bands())
    choices = {"states": run.id}
    return Finding("What grammar has it learnt?", sentence, picture, "transitions", choices)


def _entropy(counts: pd.Series, groups: pd.Series) -> pd.Series:
    shares = counts / counts.groupby(groups).transform("sum")
    return (-shares * np.log2(shares)).groupby(groups).sum()


def _place(run: StatesRun) -> str:
    return f"{run.record.condition} of {comparison.model_key(run)}"
