"""The nearest items of a profile run to new sequences, sentences or images, at one layer."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from layerscope.data.read import read
from layerscope.errors import InputError
from layerscope.options import SearchOptions
from layerscope.pipelines.running.reuse import model_of
from layerscope.pipelines.vectors import embed
from layerscope.results.library import profile_run
from layerscope.results.profile import ProfileRun


def search(run: ProfileRun | str, queries: Any, **options: Any) -> pd.DataFrame:
    """A row for each query and rank. Without `layer`, the run's suggested layer is searched.

    `options` are the fields of `SearchOptions`. The table's `attrs` hold the layer and notes.
    """
    import torch

    from layerscope.geometry.neighbours import Space, as_points
    from layerscope.tensors import choose_device

    chosen = SearchOptions.of(options)
    found = profile_run(run, chosen.workspace)
    spec, stored = model_of(found, chosen), found.require_vectors()
    suggested = found.suggestion()
    default = suggested.layer if suggested else found.last_layer
    layer = found.layer_number(default if chosen.layer is None else chosen.layer)
    asked = read(queries, _as_proteins(found, chosen, queries), found.workspace.downloads)
    settings = found.manifest["options"]
    new = embed.embed(spec, asked, settings["tap"], settings["pool"], found.workspace)
    notes = asked.notes + embed.model_notes(new.arrays, new.shard_names, asked.kind)
    if not len(new.rows()):
        raise InputError("The model finds no token in the queries. Give ordinary text.")

    both = np.concatenate([stored.layer(layer), new.layer(layer)])
    space = Space(as_points(both, choose_device(chosen.device)), chosen.neighbors)
    items, questions = torch.tensor_split(space.everyone(), [found.size])
    k = min(chosen.k, found.size)
    index, distance = (part.cpu().numpy() for part in space.search(k, questions, items))
    hits = found.items(found.label).iloc[index.ravel()].reset_index(drop=True)
    hits.insert(0, "query", np.array(asked.ids)[new.rows()].repeat(k))
    hits.insert(1, "rank", np.tile(np.arange(1, k + 1), len(index)))
    hits.insert(2, "distance", distance.ravel())
    hits.attrs = {"layer": layer, "notes": notes}
    return hits


def _as_proteins(run: ProfileRun, options: SearchOptions, queries: Any) -> SearchOptions:
    """A few short sequences cannot be told from words, but the run says what they must be."""
    is_protein = run.manifest["data"]["kind"] == "protein" and options.kind == "auto"
    typed = isinstance(queries, list) and all(str(query).isalpha() for query in queries)
    return replace(options, kind="protein") if is_protein and typed else options
