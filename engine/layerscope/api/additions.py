"""What a finished run can gain, or be asked, by further computing."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from layerscope.errors import InputError
from layerscope.options import (
    ComputeOptions,
    DeviceOptions,
    GroundOptions,
    MeasureOptions,
    ReuseOptions,
    SearchOptions,
)
from layerscope.pipelines.profile import cross_cka as comparing
from layerscope.pipelines.profile.gain import gain_measures
from layerscope.pipelines.profile.layer_map import draw_maps
from layerscope.pipelines.profile.search import nearest
from layerscope.pipelines.states import ground as decoding
from layerscope.pipelines.states import swap as swapping
from layerscope.results.library import profile_run, states_run
from layerscope.results.profile import items, stored
from layerscope.results.profile.atlas import layer_places
from layerscope.results.profile.matrices import require_same_items
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run, lacking, require
from layerscope.results.states import effects
from layerscope.results.states.grounding import Grounding
from layerscope.results.states.run import StatesRun
from layerscope.store.folder import Folder


def measure(run: ProfileRun | str, **options: Any) -> ProfileRun:
    """The run with every measure. `options` are `device` and `workspace`."""
    chosen = MeasureOptions.of(options)
    found = profile_run(run, chosen.workspace)
    add_measures(found, ComputeOptions(device=chosen.device))
    return profile_run(found.id, found.workspace.root)


def add_measures(run: ProfileRun, where: ComputeOptions) -> None:
    if versions := {each.name: each.version for each in stored.missing_measures(run)}:
        _require_writable(run)
        gain_measures(run.folder, run.workspace, stored.require_vectors(run), versions, where)


def search(run: ProfileRun | str, queries: Any, **options: Any) -> pd.DataFrame:
    """A row for each query and rank. Without `layer`, the run's suggested layer is searched.

    `options` are the fields of `SearchOptions`. The table's `attrs` hold the layer and notes.
    """
    chosen = SearchOptions.of(options)
    found = profile_run(run, chosen.workspace)
    default = suggested.layer if (suggested := found.suggestion()) else "last"
    layer = stored.layer_number(found, default if chosen.layer is None else chosen.layer)
    held = found.embeddings(layer)
    hits, notes = nearest(found.folder, found.workspace, layer, held, queries, chosen)
    near = items.table(found, found.record.label).iloc[hits.index]
    table = pd.concat([part.reset_index(drop=True) for part in (hits, near)], axis=1)
    table.attrs = {"layer": layer, "notes": notes}
    return table


def layer_map(run: ProfileRun | str, layer: int | str, **options: Any) -> Folder:
    """A t-SNE of a layer, or of "all", that starts from its PCA. Returns the last."""
    chosen = DeviceOptions.of(options)
    found = profile_run(run, chosen.workspace)
    _require_writable(found)
    numbers = stored.spread_layers(found) if layer == "all" else [stored.layer_number(found, layer)]
    if not numbers:
        raise InputError("All items coincide at every layer, so there is nothing to map.")
    layers = {number: partial(found.embeddings, number) for number in numbers}
    start = layer_places(found, numbers[0])
    return draw_maps(found.folder, found.workspace, layers, start, chosen)


def cross_cka(run: ProfileRun | str, other: ProfileRun | str, **options: Any) -> pd.DataFrame:
    """Needs the vectors of both runs. The result is stored with the first."""
    chosen = DeviceOptions.of(options)
    first, second = profile_run(run, chosen.workspace), profile_run(other, chosen.workspace)
    _require_writable(first)
    require_same_items(first, second)
    path, size = first.folder.side_path(f"cka-{second.id}"), first.record.data.items
    layers = _layers(first), _layers(second)
    return comparing.cross_cka(path, first.workspace, *layers, size, chosen.device).table("cka")


def _layers(run: ProfileRun) -> comparing.Layers:
    def read(layer: int, *rows: Any) -> np.ndarray:
        return stored.require_vectors(run).layer(stored.place(run, layer), *rows)

    return {layer: partial(read, layer) for layer in stored.spread_layers(run)}


def ground(run: StatesRun | str, data: Any, **options: Any) -> Grounding:
    """Ground a finished run's states on another tagged corpus, without training again.

    `options` are the fields of `GroundOptions`. The result is stored with the run.
    """
    chosen = GroundOptions.of(options)
    found = _able_to_decode(run, chosen)
    return Grounding(found.id, decoding.ground(found.folder, found.workspace, data, chosen))


def decode_sentence(run: StatesRun | str, text: str, **options: Any) -> pd.DataFrame:
    """The pieces of one sentence and their states; stored with the run."""
    chosen = ReuseOptions.of(options)
    found = _able_to_decode(run, chosen)
    return decoding.decode_sentence(found.folder, found.workspace, text, chosen).table("pieces")


def swap(
    run: StatesRun | str, text: str, *, at: int | str, to: int | str, **options: Any
) -> pd.DataFrame:
    """Give one token a state's mean vector at the run's layer, and let the model go on.

    `at` is a word of the text, or a token's number from 1. `to` is a state's number or name, or
    "none" for the mean of all tokens. A row is a `piece` that may come next, or fill the text's
    [MASK], with its probability `before`, `after`, and after a random step of the same length
    (`control`). The table's `attrs` hold the move and a causal model's `continuations`.
    """
    chosen = ReuseOptions.of(options)
    found = states_run(run, chosen.workspace)
    effects.require_swaps(found)
    _require_writable(found)
    at, state = at if isinstance(at, str) else int(at), effects.target(found, to)
    side = swapping.swap(found.folder, found.workspace, text, at, state, chosen)
    return effects.swap_table(found, side)


def _able_to_decode(run: StatesRun | str, options: ReuseOptions) -> StatesRun:
    found = states_run(run, options.workspace)
    _require_writable(found)
    require(found, "state_model")
    return found


def _require_writable(run: Run) -> None:
    if run.in_gallery:
        raise lacking(run, "what is needed to add to it")
