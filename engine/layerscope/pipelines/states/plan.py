"""Which states will be induced, from which sentences, and under which id."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from layerscope import catalog, script
from layerscope.analysis.states.verdicts import suggested_layer
from layerscope.data.dataset import Dataset
from layerscope.data.read import is_source
from layerscope.data.text import read_text
from layerscope.errors import InputError
from layerscope.induction.recipe import RECIPES, Recipe
from layerscope.models.identity import ModelSpec, identify
from layerscope.models.kinds import require_kind
from layerscope.options import ModelOptions, ReadOptions, StatesOptions, TaggingOptions
from layerscope.pipelines.inputs.data import GivenData, source_name
from layerscope.pipelines.runs.plan import Plan
from layerscope.pipelines.states import split
from layerscope.pipelines.vectors import extract
from layerscope.pipelines.vectors.sentences import (
    annotation_hash,
    are_conversations,
    read_sentences,
    tag_source,
)
from layerscope.store.files import digest
from layerscope.store.workspace import Workspace

VERSION = 5  # raise it when the same vectors would give other states


@dataclass(frozen=True, kw_only=True)
class StatesPlan(Plan):
    options: StatesOptions
    spec: ModelSpec
    corpus: Dataset
    validation: np.ndarray  # [sentences]
    layer: int | None  # None: the last, whose number the config does not always tell
    recipe: Recipe
    function_words: frozenset[str] | None
    training_key: str  # of the checkpoints
    previous: "StatesPlan | None" = None  # the layer whose states give these their numbers
    further_layers: tuple[int, ...] = ()  # that the same pass of the model should cache


def plan_states(model: Any, data: GivenData, options: StatesOptions) -> StatesPlan:
    options = replace(options, validation=validation_sources(options.validation))
    workspace = Workspace.locate(options.workspace)
    corpus, validation = _read(data, options, workspace)
    listed = _function_words(options.function_words)
    spec = identify(model, options, conversations=are_conversations(data, options))
    require_kind(spec, corpus.kind)
    depth = spec.sizes(corpus.kind).depth
    if options.layer is None:  # so that the run's options and command name their layer
        is_inner = depth > 0 and options.control == "none"
        options = replace(options, layer=suggested_layer(depth) if is_inner else "last")
    layer = _layer(options, depth)
    settings = {name: getattr(options, name, None) for name in asdict(Recipe())}
    given = {name: value for name, value in settings.items() if value is not None}
    recipe = replace(RECIPES[options.recipe], **given)
    vectors = [extract.VERSION, spec.key, corpus.content_hash()]
    apart = {"validation", "layer", "recipe", *settings, "map", "function_words"}  # hashed below
    deciding = options.deciding(TaggingOptions, ModelOptions)
    chosen = {name: value for name, value in deciding.items() if name not in apart}
    training_key = digest(
        ["states", VERSION, *vectors, validation.tolist()],
        [layer, asdict(recipe), chosen, annotation_hash(corpus)],
    )
    shown = [options.map, sorted(listed or []), options.language, tag_source(options)]
    return StatesPlan(
        id=digest(training_key, shown)[:12],
        options=options,
        workspace=workspace,
        command=options.command("states", source_name(model, "MODEL"), data.name),
        title=title(spec, corpus, condition(options, depth if layer is None else layer)),
        spec=spec,
        corpus=corpus,
        validation=validation,
        layer=layer,
        recipe=recipe,
        function_words=listed,
        training_key=training_key,
    )


def condition(options: StatesOptions, layer: int) -> str:
    return f"layer {layer}" if options.control == "none" else f"{options.control} control"


def title(spec: ModelSpec, corpus: Dataset, condition: str) -> str:
    untrained = "" if spec.untrained_seed is None else " untrained"
    return f"{catalog.short_name(spec.name)}{untrained}, {condition}, on {corpus.name}"


def validation_sources(validation: Any) -> tuple[Any, ...]:
    """One source, or a list of paths and built-in names, or a list of sentences."""
    if not isinstance(validation, list | tuple):
        return () if validation is None else (validation,)
    is_prose = (
        isinstance(validation, list)
        and validation
        and all(isinstance(each, str) and not is_source(each) for each in validation)
    )
    return (validation,) if is_prose else tuple(validation)


def _read(
    data: GivenData, options: StatesOptions, workspace: Workspace
) -> tuple[Dataset, np.ndarray]:
    """All sentences, and which of them [sentences] are for validation."""
    corpus = read_sentences(data, options, workspace)
    split.require_enough(corpus)
    if not options.validation:
        return corpus, split.held_out(corpus, options.seed)
    size = len(corpus)
    about_data = {
        name: getattr(ReadOptions(), name)
        for name in ("limit", "labels_from", "min_class_size", "label")
    }
    for source in options.validation:
        part = read_sentences(GivenData(source), replace(options, **about_data), workspace)
        if part.kind != corpus.kind:
            raise InputError(f"The data is {corpus.kind}, but the validation data is {part.kind}.")
        part = split.unseen(part, corpus.items[:size])
        corpus.descriptions = _descriptions(corpus) + _descriptions(part)
        corpus.items += part.items
        corpus.ids += part.ids
        corpus.words = (corpus.words or []) + (part.words or [])
        corpus.notes += [f"Validation data: {note}" for note in part.notes]
    corpus.columns = {}
    return corpus, np.arange(len(corpus)) >= size


def _descriptions(corpus: Dataset) -> list[str]:
    return corpus.descriptions or [""] * len(corpus)


def _function_words(path: str | Path | None) -> frozenset[str] | None:
    if path is None:
        return None
    if not Path(path).is_file():
        raise InputError(f"There is no file '{path}' for --function-words. Check the path.")
    return frozenset(script.composed(read_text(Path(path), None, [])).lower().split())


def _layer(options: StatesOptions, blocks: int) -> int | None:
    if options.layer == "last":
        return None
    if options.control != "none":
        raise InputError("A control replaces the layer's vectors. Drop --layer or --control.")
    return layer_number(str(options.layer), blocks)


def layer_number(layer: str, blocks: int) -> int | None:
    """None for the last. `blocks` is 0 where the config does not tell."""
    if layer == "last":
        return None
    if not layer.isdecimal() or len(layer) > 6 or 0 < blocks < int(layer):
        raise InputError(f"There is no layer '{layer:.20}'. Use 0 to {blocks or 'N'}, or last.")
    return None if 0 < blocks == int(layer) else int(layer)
