"""The nearest items of a profile run to new sequences, sentences or images, at one layer."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from layerscope.errors import InputError
from layerscope.models.identity import ModelSpec, Window
from layerscope.options import ProfileOptions, ReadOptions, SearchOptions
from layerscope.pipelines.inputs.data import GivenData
from layerscope.pipelines.runs.reuse import model_of
from layerscope.pipelines.vectors.items import ItemUnit, ItemVectors
from layerscope.pipelines.vectors.words import WordVectors, read_words
from layerscope.results.library import profile_run
from layerscope.results.profile import stored
from layerscope.results.profile.run import ProfileRun


def search(run: ProfileRun | str, queries: Any, **options: Any) -> pd.DataFrame:
    """A row for each query and rank. Without `layer`, the run's suggested layer is searched.

    `options` are the fields of `SearchOptions`. The table's `attrs` hold the layer and notes.
    """
    import torch

    from layerscope.geometry.neighbours import Space
    from layerscope.tensors import choose_device

    chosen = SearchOptions.of(options)
    found = profile_run(run, chosen.workspace)
    spec = model_of(found, chosen)
    suggested = found.suggestion()
    default = suggested.layer if suggested else stored.layers(found)[-1]
    layer = stored.layer_number(found, default if chosen.layer is None else chosen.layer)
    held = found.embeddings(layer)
    new = _queries(found, spec, queries, _as_proteins(found, chosen, queries)).obtain(
        found.workspace
    )
    if not len(new.dataset):
        raise InputError("The model finds no token in the queries. Give ordinary text.")

    both = np.concatenate([held, new.vectors.layer(layer)])
    space = Space.of(both, choose_device(chosen.device), chosen.neighbors)
    items, questions = torch.tensor_split(space.everyone(), [found.record.data.items])
    k = min(chosen.k, found.record.data.items)
    index, distance = (part.cpu().numpy() for part in space.search(k, questions, items))
    hits = found.items(found.record.label).iloc[index.ravel()].reset_index(drop=True)
    hits.insert(0, "query", np.array(new.dataset.ids).repeat(k))
    hits.insert(1, "rank", np.tile(np.arange(1, k + 1), len(index)))
    hits.insert(2, "distance", distance.ravel())
    hits.attrs = {"layer": layer, "notes": new.dataset.notes}
    return hits


def _queries(run: ProfileRun, spec: ModelSpec, queries: Any, options: SearchOptions) -> ItemVectors:
    """In a profile of words, each word of the queries is one."""
    own, reading = run.record.options, options.pick(*(each.name for each in fields(ReadOptions)))
    asked = ProfileOptions.of(reading | {"workspace": run.workspace.root})
    if own.window:  # cut as the run's items were, or length would decide what is near
        spec = replace(spec, window=Window(own.window, own.seed))
    if own.unit == "word":
        return WordVectors.of(spec, read_words(GivenData(queries), asked), own.tap, own.pool)
    return ItemVectors(spec, GivenData(queries).read(asked), ItemUnit(own.tap, own.pool))


def _as_proteins(run: ProfileRun, options: SearchOptions, queries: Any) -> SearchOptions:
    """A few short sequences cannot be told from words, but the run says what they must be."""
    is_protein = run.record.data.kind == "protein" and options.kind == "auto"
    typed = isinstance(queries, list) and all(str(query).isalpha() for query in queries)
    return replace(options, kind="protein") if is_protein and typed else options
