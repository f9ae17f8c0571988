"""How a state looks in any view: its colour, its name with the user's mark, and its tooltip."""

from typing import Any

import pandas as pd

from layerscope.results.colours import Legend, coded, in_turn
from layerscope.results.library import all_series
from layerscope.results.run import latest
from layerscope.results.states import atlas, grammar, names, tags
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.diagram import Diagram
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import Scope

_REST = {  # the classes that get no colour of their own, and the states that have no class
    "kind": ("Other kinds", "No kind"),
    "mark": ("Other marks", "Not marked"),
}


def anchor(run: Scope) -> StatesRun | None:
    """The middle layer of the run's longest series. Roles keep their colours and places there."""
    every = (each for each in all_series(run.workspace.root) if isinstance(each, DepthSeries))
    holding = (list(each.by_layer.values()) for each in every if run.id in each.labels())
    layers = max(holding, key=len, default=[])
    return layers[len(layers) // 2] if layers else None


def described(run: Scope, colouring: str) -> tuple[pd.DataFrame, Legend]:
    """`run.states()` by number, with each state's `code` in the legend and a line of `facts`."""
    placed_by = anchor(run) if colouring == "role" else None
    given = names.additions(run), placed_by and placed_by.id
    states, legend = latest(
        run, ("described", colouring), given, lambda: _described(run, colouring, placed_by)
    )
    return states.copy(deep=False), legend


def _described(run: Scope, colouring: str, anchor: Scope | None) -> tuple[pd.DataFrame, Legend]:
    states = names.states(run).set_index("state", drop=False).rename_axis(None)
    classes = atlas.classes(run, colouring)
    if colouring == "role":
        colours = dict(zip(grammar.titles(run), Diagram(run, anchor=anchor).colours(), strict=True))
        codes, legend = coded(classes, colours)
    else:
        of_tags = ("Rarer tags", "Not aligned" if colouring in tags.tagsets(run) else "No tag")
        colours, present = in_turn(atlas.class_order(run, colouring)), set(classes)
        if colouring != "function":  # a token is one or the other, whatever its state
            colours = {name: colour for name, colour in colours.items() if name in present}
        codes, legend = coded(classes, colours, *_REST.get(colouring, of_tags))
    mark = (" [" + states["mark"] + "]").mask(states["mark"] == "", "")
    sizes = zip(states["state"], states["count"], strict=True)
    return states.assign(
        code=codes,
        colour=[legend[code]["colour"] for code in codes],
        name=states["name"] + mark,
        label=states["label"] + mark,
        facts=[f"State {state} · {count:,} tokens" for state, count in sizes],
    ), legend


def nodes(states: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows of `described`, as `State` of pills.js."""
    tips = states[["name", "facts", "top_words"]].to_numpy().tolist()
    return states[["state", "name", "label", "colour", "count"]].assign(tip=tips).to_dict("records")
