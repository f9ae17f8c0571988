"""Latent states of one layer: what to compute, and whether it is already there."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from layerscope import catalog
from layerscope.data.dataset import Dataset, row_ids
from layerscope.data.read import is_source
from layerscope.data.text import read_text
from layerscope.errors import InputError, NoPositionsError
from layerscope.induction.recipe import RECIPES, Recipe
from layerscope.models.identity import ModelSpec, identify
from layerscope.options import ReadOptions, StatesOptions
from layerscope.pipelines.running import estimate
from layerscope.pipelines.running.record import Record, named, once, source_name
from layerscope.pipelines.vectors import embed
from layerscope.pipelines.vectors.sentences import annotation_hash, read_sentences, tag_source
from layerscope.results.states import StatesRun
from layerscope.store.files import digest
from layerscope.store.folder import Folder
from layerscope.store.workspace import Workspace

VERSION = 1  # raise it when the same vectors would give other states
CONDITIONS: dict[str, dict[str, Any]] = {
    "positional": {"control": "positional"},
    "random": {"control": "random"},
    "layer 0": {"layer": 0},
    "last layer": {"layer": "last"},
}
_HELD_OUT = 0.2
_FEWEST_SENTENCES = 10


def induce_states(model: Any, data: Any, **options: Any) -> StatesRun:
    """Train a CRF-VAE on one layer's token vectors, and decode, count and ground its states.

    `model` and `data` are as for `profile`. `options` are the fields of `StatesOptions`: the
    flags of `layerscope states`, with underscores.
    """
    chosen = StatesOptions.of(options)
    chosen = replace(chosen, validation=_sources(chosen.validation))
    workspace = Workspace.locate(chosen.workspace)
    corpus, validation = _read(data, chosen, workspace)
    listed = _function_words(chosen.function_words)
    spec = identify(model, chosen)
    layer = _layer(chosen, spec)
    settings = {name: getattr(chosen, name, None) for name in asdict(Recipe())}
    given = {name: value for name, value in settings.items() if value is not None}
    recipe = replace(RECIPES[chosen.recipe], **given)
    annotation = annotation_hash(corpus)
    training_key = digest(
        ["states", VERSION, embed.VERSION, spec.key, corpus.content_hash(), validation.tolist()],
        [layer, _settings(recipe), chosen.pick("control", "states", "seed", "select"), annotation],
    )
    described = [chosen.map, sorted(listed or []), corpus.notes, tag_source(chosen)]
    path = workspace.run_path(digest(training_key, described)[:12])

    def compute() -> Folder:
        from layerscope.pipelines.states.states_run import Inputs, compute_states

        estimate.require(
            0,
            0 if chosen.scheduler else estimate.needs(spec, corpus, training_epochs=1).memory,
            path,
        )
        words = ("states", source_name(model, "MODEL"), source_name(data, "DATA"))
        title = catalog.short_name(spec.name) + " untrained" * chosen.untrained
        inputs = Inputs(spec, corpus, validation, layer, recipe, listed, title, training_key)
        return compute_states(
            path, inputs, chosen, workspace, Record(chosen, chosen.command(*words))
        )

    return StatesRun(named(workspace, once(workspace, path, compute), chosen), workspace)


def induce_conditions(model: Any, data: Any, **options: Any) -> tuple[list[StatesRun], list[str]]:
    """The paper's four conditions on one corpus, and a note on any that the model cannot give."""
    runs: list[StatesRun] = []
    notes = []
    for condition, settings in reversed(CONDITIONS.items()):
        name = options.get("name") and f"{options['name']}, {condition}"
        try:
            runs.insert(0, induce_states(model, data, **options | settings | {"name": name}))
        except NoPositionsError:
            notes.append("Skipped the positional control: the model has no position embeddings.")
    return runs, notes


def _settings(recipe: Recipe) -> dict[str, float]:
    return {name: float(value) for name, value in asdict(recipe).items()}


def _sources(validation: Any) -> list[Any]:
    """One source, or a list of paths and built-in names, or a list of sentences."""
    if not isinstance(validation, list | tuple):
        return [] if validation is None else [validation]
    is_prose = (
        isinstance(validation, list)
        and validation
        and all(isinstance(each, str) and not is_source(each) for each in validation)
    )
    return [validation] if is_prose else list(validation)


def _read(data: Any, options: StatesOptions, workspace: Workspace) -> tuple[Dataset, np.ndarray]:
    """All sentences, and which of them [sentences] are for validation."""
    corpus = read_sentences(data, options, workspace)
    size = len(corpus)
    if size < _FEWEST_SENTENCES:
        raise InputError(
            f"Too few sentences: '{corpus.name}' gives {size}, and training needs at least "
            f"{_FEWEST_SENTENCES}. Use more; some thousands are best."
        )
    if not options.validation:
        rank = np.random.default_rng([options.seed, 1]).permutation(size)
        return corpus, rank < round(_HELD_OUT * size)
    about_data = {
        name: getattr(ReadOptions(), name)
        for name in ("limit", "labels_from", "min_class_size", "label")
    }
    for source in options.validation:
        part = read_sentences(source, replace(options, **about_data), workspace)
        if part.kind != corpus.kind:
            raise InputError(f"The data is {corpus.kind}, but the validation data is {part.kind}.")
        corpus.items += part.items
        corpus.words = (corpus.words or []) + (part.words or [])
        corpus.notes += [f"Validation data: {note}" for note in part.notes]
    corpus.ids, corpus.columns = row_ids(len(corpus)), {}
    seen = set(corpus.items[:size])
    shared = sum(item in seen for item in corpus.items[size:])
    corpus.note(shared, "validation sentence", "The training data also holds {}.")
    return corpus, np.arange(len(corpus)) >= size


def _function_words(path: str | Path | None) -> frozenset[str] | None:
    if path is None:
        return None
    if not Path(path).is_file():
        raise InputError(f"There is no file '{path}' for --function-words. Check the path.")
    return frozenset(read_text(Path(path), None, []).lower().split())


def _layer(options: StatesOptions, spec: ModelSpec) -> int | None:
    """None for the last layer, whose number the config does not always tell."""
    if options.layer == "last":
        return None
    if options.control != "none":
        raise InputError("A control replaces the layer's vectors. Drop --layer or --control.")
    blocks = estimate.stated(spec.config, "blocks")
    if not str(options.layer).isdecimal() or 0 < blocks < int(options.layer):
        raise InputError(f"There is no layer '{options.layer}'. Use 0 to {blocks or 'N'}, or last.")
    return None if 0 < blocks == int(options.layer) else int(options.layer)
