"""What a profile will measure, and under which id."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from layerscope import catalog
from layerscope.data.dataset import Dataset
from layerscope.data.labels import label_of
from layerscope.data.numeric import as_numbers
from layerscope.errors import InputError
from layerscope.models.identity import identify
from layerscope.models.kinds import require_kind
from layerscope.options import GeometryOptions, ModelOptions, ProfileOptions, TaggingOptions, flag
from layerscope.pipelines.inputs.data import GivenData, source_name
from layerscope.pipelines.inputs.vectors import given_vectors
from layerscope.pipelines.runs.plan import Plan
from layerscope.pipelines.vectors.imported import ImportedVectors
from layerscope.pipelines.vectors.items import ItemVectors
from layerscope.pipelines.vectors.words import WordVectors, identify_for_words, read_words
from layerscope.store.files import digest
from layerscope.store.workspace import Workspace

VERSION = 2  # raise it when the same vectors would give other numbers
_FEWEST_ITEMS = 20


@dataclass(frozen=True, kw_only=True)
class ProfilePlan(Plan):
    options: GeometryOptions
    source: ItemVectors | ImportedVectors
    version: int


def plan_profile(model: Any, data: GivenData, options: ProfileOptions) -> ProfilePlan:
    _check_unit(options)
    if options.unit == "word":
        sample = read_words(data, options)
        check(sample.items, options)
        spec = identify_for_words(model, data, options)
        source: ItemVectors = WordVectors.of_sample(spec, sample, options)
    else:
        dataset = data.read(options)
        check(dataset, options)
        spec = identify(model, options, conversations=dataset.turns is not None)
        source = ItemVectors.of(spec, dataset, options)
    require_kind(source.spec, source.inputs.kind)
    untrained = " untrained" if options.untrained else ""
    words_of = "words of " if options.unit == "word" else ""
    order = "shuffled " if options.shuffle else ""
    title = f"{catalog.short_name(source.spec.name)}{untrained} on {words_of}{order}"
    words = ["profile", source_name(model, "MODEL"), data.name]
    return _plan(source, options, title + source.dataset.name, words)


def _check_unit(options: ProfileOptions) -> None:
    if options.unit == "word" and options.pool == "cls":
        raise InputError("A word has no class token. With --unit word, use --pool mean or last.")
    for name in ("language", "spacy", "tags_from", "max_words") if options.unit == "item" else ():
        if getattr(options, name):
            raise InputError(f"{flag(name)} applies to words. Add --unit word, or drop it.")


def plan_import(arrays: Any, items: Any, options: GeometryOptions) -> ProfilePlan:
    given = given_vectors(arrays, items, options)

    def read(place: int, some: np.ndarray) -> np.ndarray:
        return given.vectors.layer(place, given.rows[some])

    source = ImportedVectors(given.dataset, given.vectors.numbers, read)
    check(source.dataset, options)
    words = ["import", source_name(arrays, "ARRAYS")]
    words += [] if items is None else ["--items", source_name(items, "TABLE")]
    return _plan(source, options, f"{source.dataset.name} (imported)", words)


def check(dataset: Dataset, options: GeometryOptions) -> None:
    if len(dataset) < _FEWEST_ITEMS:
        raise InputError(
            f"Too few items: '{dataset.name}' gives {len(dataset)}, and an intrinsic dimension "
            f"needs at least {_FEWEST_ITEMS}. Use more; a thousand or more is best."
        )
    if options.k >= len(dataset):
        raise InputError(f"-k is {options.k}, with {len(dataset)} items. Use a smaller -k.")
    if options.exclude_same and dataset.column(options.exclude_same) == dataset.label:
        raise InputError(
            f"--exclude-same {options.exclude_same} removes every neighbour with the item's own "
            "label. Exclude by a finer column than --label."
        )
    for name in map(dataset.column, options.property):
        as_numbers(dataset.columns[name], name, dataset.ids)
    if options.probe and not label_of(dataset, options.property):
        raise InputError("--probe predicts a label. Name its column with --label, or drop --probe.")


def _plan(
    source: ItemVectors | ImportedVectors, options: GeometryOptions, title: str, words: list[str]
) -> ProfilePlan:
    return ProfilePlan(
        id=_run_id(source, options),
        options=options,
        workspace=Workspace.locate(options.workspace),
        command=options.command(*words),
        title=title,
        source=source,
        version=VERSION,
    )


def _run_id(source: ItemVectors | ImportedVectors, options: GeometryOptions) -> str:
    dataset = source.dataset
    content = [dataset.ids, dataset.items, dataset.columns, dataset.label]
    settings = options.deciding(TaggingOptions, ModelOptions) | {
        "exclude_same": options.exclude_same and dataset.column(options.exclude_same),
        "property": sorted(set(map(dataset.column, options.property))),
        "queries": min(len(dataset), options.queries or len(dataset)),
        "layers": source.layers if isinstance(source, ImportedVectors) else None,
    }
    return digest("profile", VERSION, source.key, content, settings)[:12]
