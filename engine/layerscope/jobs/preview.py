"""What a form can show before its job starts: the data as it is read, and the cost."""

from math import prod
from typing import Any

from layerscope import catalog
from layerscope.analysis.states.verdicts import suggested_layer
from layerscope.data import builtin, read, words
from layerscope.data.dataset import Dataset
from layerscope.data.labels import label_of
from layerscope.induction.recipe import RECIPES
from layerscope.jobs.requests import Conditions, Import, ModelRequest, Profile, States
from layerscope.models.identity import identify
from layerscope.options import ModelOptions, ProfileOptions, ReadOptions, TaggingOptions
from layerscope.pipelines.inputs import check
from layerscope.pipelines.inputs.data import GivenData
from layerscope.pipelines.inputs.vectors import given_vectors
from layerscope.pipelines.machine.estimate import forecast
from layerscope.pipelines.runs.series import models_of
from layerscope.pipelines.states.chain import is_chain
from layerscope.pipelines.vectors import sentences
from layerscope.pipelines.vectors.words import read_words
from layerscope.store.workspace import Workspace

BUILT_IN = {name: source.about for name, source in builtin.SOURCES.items()}
SPACY_TAGS = tuple(sentences.SPACY_TAGS)
USUAL_WORDS = words.DEFAULT_LIMIT


def columns(source: str, options: dict[str, Any]) -> list[str]:
    return read.column_names(source, ReadOptions(**options), Workspace.locate().downloads)


def dataset(source: str, options: dict[str, Any], noun: str, table: str | None = None) -> Dataset:
    """Its "items", "words" or "sentences". `table` describes the rows of vectors."""
    if table:
        return given_vectors(source, table, ReadOptions.of(options)).dataset
    if noun == "words":
        return read_words(GivenData(source), ProfileOptions.of(options)).items
    if noun == "sentences":
        chosen = TaggingOptions.of(options)
        return sentences.read_sentences(GivenData(source), chosen, Workspace.locate())
    return check.checked(source, verify=False, **options)


def value_counts(found: Dataset) -> dict[str, int]:
    """By column, how many values differ."""
    return dict(check.reading(found)["columns"])


def label(found: Dataset, properties: list[str]) -> str | None:
    """The one that a profile would take."""
    return label_of(found, [name for name in properties if name in found.columns])


def short_names(kind: str) -> list[str]:
    return [name for name, entry in catalog.MODELS.items() if entry.kind == kind]


def layers(model: str, kind: str) -> tuple[int, int]:
    """The last of these models' depth, or 0 if its config does not tell; and the layer to try."""
    depth = identify(_models(model)[-1], ModelOptions()).sizes(kind).depth
    return depth, suggested_layer(depth)


def title(request: ModelRequest | Import, found: Dataset) -> str:
    if isinstance(request, Import):
        return f"{request.title}: {found.name}"
    models = ", ".join(map(catalog.short_name, request.model.split(",")))
    return f"{request.title}: {models} on {builtin.in_words(found.name)}"


def is_one(model: str) -> bool:
    return models_of(model) is None


def estimate(request: ModelRequest, found: Dataset) -> str:
    chosen, models = request.chosen(), _models(request.model)
    epochs = 0 if isinstance(request, Profile) else chosen.epochs or RECIPES[chosen.recipe].epochs
    needs = forecast(models[-1], found, training_epochs=epochs)
    count = len(models) * prod(map(len, request.each.values()))
    scope = f" for the last of {count} runs" if count > 1 else ""
    if isinstance(request, Conditions) or (isinstance(request, States) and is_chain(chosen)):
        scope = " for one run of the series"
    return f"Rough estimate{scope}. " + " · ".join(f"{k}: {v}" for k, v in needs.items())


def _models(model: str) -> list[str]:
    return list(map(str, models_of(model) or [model]))
