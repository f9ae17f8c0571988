"""The runs that belong together: a profile, its controls, and the states of its layers."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from layerscope.data.builtin import SOURCES
from layerscope.errors import InputError
from layerscope.options import LoadOptions, Options
from layerscope.results import comparison
from layerscope.results.comparison import CONTROLS
from layerscope.results.library import all_runs, all_series
from layerscope.results.profile.items import are_words
from layerscope.results.profile.run import ProfileRun
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import Run
from layerscope.results.states.depth import DepthSeries, measured
from layerscope.results.states.run import StatesRun
from layerscope.results.states.series import StatesSeries


def controls(run: StoredProfile) -> dict[str, ProfileRun | None]:
    """By option, each control that this run can have; None if it is not computed."""
    if run.record.model is None or comparison.is_control(run):
        return {}
    alike = [
        other
        for other in all_runs(run.workspace.root)[0]
        if isinstance(other, ProfileRun)
        and (other.model, other.record.data.name) == (run.model, run.record.data.name)
        and comparison.settings(other) == comparison.settings(run)
    ]

    def is_one(other: ProfileRun, option: str) -> bool:
        if other.record.options.pick(*CONTROLS) != {name: name == option for name in CONTROLS}:
            return False
        if option == "untrained":
            return other.record.items_hash == run.record.items_hash
        return _weights(other) == _weights(run) and other.table("items").equals(run.table("items"))

    options = ["untrained"] if run.record.data.kind == "image" else CONTROLS
    return {name: next((o for o in alike if is_one(o, name)), None) for name in options}


def states_by_layer(run: StoredProfile) -> dict[int, StatesRun]:
    """States of the same weights and data: those of the largest series, then the newest others."""
    root = run.workspace.root
    series = [each for each in all_series(root) if isinstance(each, StatesSeries)]
    series.sort(key=lambda each: -len({run.layer for run in each.runs}))
    found: dict[int, StatesRun] = {}
    for other in [*(member for each in series for member in each.runs), *all_runs(root)[0]]:
        if not isinstance(other, StatesRun) or other.layer is None:
            continue
        if _same_weights_and_corpus(other, run):
            found.setdefault(other.layer, other)
    return {} if run.record.options.shuffle else found


def profile_of(run: StatesRun) -> ProfileRun | None:
    """The newest curves for the same weights and data: of words if there are any, else of items."""
    alike = (
        other
        for other in all_runs(run.workspace.root)[0]
        if isinstance(other, ProfileRun) and not other.record.options.shuffle
        if _same_weights_and_corpus(other, run)
    )
    return max(alike, key=are_words, default=None)


def ids_by_layer(series: DepthSeries) -> pd.Series:
    """The tokens' ID at each layer, missing where the series has not measured it."""
    ids = measured(series).set_index("layer")["id"]
    return ids.astype(float).reindex(list(series.by_layer))


class Heir(NamedTuple):
    state: int
    share: float


def heir(run: StatesRun, state: int, other: StatesRun) -> Heir | None:
    """The state of another layer that holds most of this state's tokens.

    A copy without tokens has each state's word counts, and these bound what two states share.
    """
    if run.folder.has("pieces") and other.folder.has("pieces"):
        held = run.table("pieces")["state"] == state
        shares = other.table("pieces")["state"][held].value_counts(normalize=True)
    else:
        own = run.table("state_words").query(f"state == {state}")[["piece", "count"]]
        both = other.table("state_words").merge(own, on="piece")
        shared = both[["count_x", "count_y"]].min(axis=1).groupby(both["state"]).sum()
        shares = shared / own["count"].sum()
    return Heir(int(shares.idxmax()), float(shares.max())) if len(shares) else None


def _same_weights_and_corpus(one: Run, other: Run) -> bool:
    """A corpus is known by its content. Where a run lacks that hash, by the path it was given."""
    hashes = one.record.data.corpus, other.record.data.corpus
    corpora = hashes if all(hashes) else (one.record.arguments[2:], other.record.arguments[2:])
    return _weights(one) == _weights(other) and corpora[0] == corpora[1]


def _weights(run: Run) -> object:
    model = run.record.model
    return model and (model.revision, model.untrained_seed)


def inputs(run: StoredProfile | StatesRun, takes: type[Options]) -> tuple[str, str, dict[str, Any]]:
    """The run's model and data, and the options that it set among those of `takes`."""
    model, (_, named, data) = run.record.model, run.record.arguments[:3]
    assert model
    if model.origin == "memory":
        raise InputError("This run's model was given in Python, so compute that there too.")
    if run.in_gallery and data not in SOURCES:
        raise InputError("A precomputed run comes without its data. Use a run of your own.")
    if not (data in SOURCES or Path(data).expanduser().exists()):
        raise InputError(
            f"The run's data, '{data}', is not found from here. Start the app in the folder "
            "where the run was made, or use the command line there."
        )
    # How the model is loaded changes no number, but a run may not start without it.
    wanted = {*takes.names(changes_result=True), *LoadOptions.names()} - {"workspace", "device"}
    usual = vars(takes())
    options = {
        name: value
        for name, value in vars(run.record.options).items()
        if name in wanted and value not in (None, usual.get(name), [])
    }
    return named if model.origin == "hub" else model.source, data, options
