"""The nearest items of a profile run to new sequences, sentences or images, at one layer."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from layerscope.errors import InputError
from layerscope.models.identity import ModelSpec, Window
from layerscope.options import ProfileOptions, ReadOptions, SearchOptions
from layerscope.pipelines.inputs.data import GivenData
from layerscope.pipelines.runs.reuse import model_of
from layerscope.pipelines.vectors.items import ItemVectors
from layerscope.pipelines.vectors.words import WordVectors, read_words
from layerscope.store.folder import Folder
from layerscope.store.manifest import ProfileManifest
from layerscope.store.workspace import Workspace


def nearest(
    run: Folder,
    workspace: Workspace,
    layer: int,
    stored: np.ndarray,
    queries: Any,
    chosen: SearchOptions,
) -> tuple[pd.DataFrame, list[str]]:
    """The `query`, `rank` and `distance` of each hit, indexed by its row of `stored` [items, D];
    and notes on the reading."""
    import torch

    from layerscope.geometry.neighbours import Space
    from layerscope.tensors import choose_device

    record, spec = run.record_of(ProfileManifest), model_of(run, chosen)
    reading = replace(_as_proteins(record, chosen, queries), workspace=str(workspace.root))
    new = _queries(record, spec, queries, reading).obtain(workspace)
    if not len(new.dataset):
        raise InputError("The model finds no token in the queries. Give ordinary text.")
    if new.facts["huge"] and record.huge is None:
        raise InputError(
            "This run's means include a huge token, which those of the queries leave out. "
            "Repeat the run's command, and search the new run."
        )

    both = np.concatenate([stored, new.vectors.layer(layer)])
    space = Space.of(both, choose_device(chosen.device), chosen.neighbors)
    items, questions = torch.tensor_split(space.everyone(), [len(stored)])
    k = min(chosen.k, len(stored))
    index, distance = (part.numpy() for part in space.search(k, questions, items))
    hits = {
        "query": np.array(new.dataset.ids).repeat(k),
        "rank": np.tile(np.arange(1, k + 1), len(index)),
        "distance": distance.ravel(),
    }
    return pd.DataFrame(hits, index.ravel()), new.dataset.notes


def _queries(
    run: ProfileManifest, spec: ModelSpec, queries: Any, options: SearchOptions
) -> ItemVectors:
    """In a profile of words, each word of the queries is one."""
    own, pool = run.options, "auto" if run.embedding else run.pool
    asked = ProfileOptions.of(options.pick(*ReadOptions.names()) | {"tap": own.tap, "pool": pool})
    if own.window:  # cut as the run's items were, or length would decide what is near
        spec = replace(spec, window=Window(own.window, own.seed))
    if own.unit == "word":
        return WordVectors.of_sample(spec, read_words(GivenData(queries), asked), asked)
    return ItemVectors.of(spec, GivenData(queries).read(asked), asked)


def _as_proteins(run: ProfileManifest, options: SearchOptions, queries: Any) -> SearchOptions:
    """A few short sequences cannot be told from words, but the run says what they must be."""
    is_protein = run.data.kind == "protein" and options.kind == "auto"
    typed = isinstance(queries, list) and all(str(query).isalpha() for query in queries)
    return replace(options, kind="protein") if is_protein and typed else options
