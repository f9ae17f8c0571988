"""A profile from top to bottom: plan, vectors, measures, notes, and the stored run."""

import logging
from functools import partial
from typing import Any

import pandas as pd

from layerscope.data.dataset import Dataset
from layerscope.data.labels import label_of
from layerscope.measures import registry
from layerscope.options import Each, ProfileOptions
from layerscope.pipelines.inputs.data import GivenData
from layerscope.pipelines.machine import estimate
from layerscope.pipelines.profile.notes import profile_notes
from layerscope.pipelines.profile.plan import (
    ProfilePlan,
    check,
    plan_profile,
)
from layerscope.pipelines.runs.plan import Made, run_alone
from layerscope.pipelines.runs.record import Record
from layerscope.pipelines.runs.series import SeriesPlan, is_series, plan_series, run_series
from layerscope.pipelines.vectors.items import ItemVectors
from layerscope.store.files import digest
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import ProfileManifest, StoredVectors


def planned(
    model: Any, data: Any, options: ProfileOptions, each: Each = None
) -> ProfilePlan | SeriesPlan[ProfilePlan]:
    """It refuses bad input, and needs no torch."""
    if is_series(model, each):
        return plan_series("profile", plan_profile, model, GivenData(data), options, each)
    return plan_profile(model, GivenData(data), options)


def carry_out(plan: ProfilePlan | SeriesPlan[ProfilePlan]) -> Made:
    return run_series(plan, _execute) if isinstance(plan, SeriesPlan) else run_alone(plan, _execute)


def _execute(plan: ProfilePlan) -> Folder:
    folder = plan.fulfil(partial(_compute, plan))
    if plan.options.restore:
        with plan.workspace.computing(plan.id):
            plan.source.obtain(plan.workspace, plan.options.scheduler)
    return folder


def _compute(plan: ProfilePlan) -> Folder:
    options, record = plan.options, Record(plan.options, plan.command)
    _foresee(plan)
    with record.timing("embed"):
        vectors, dataset, layers, made = plan.source.obtain(plan.workspace, options.scheduler)
    check(dataset, options)

    from layerscope.measures.layer import Stack
    from layerscope.pipelines.profile.measuring import measure_all

    columns, label = dataset.columns, label_of(dataset, options.property)
    stack = Stack(vectors, layers, len(dataset), columns, label, options, plan.version)
    with record.timing("measure"):
        tables, views, repeated, device = measure_all(stack)

    measured = list(tables["label_overlap"]["label"].unique())
    label = dataset.label or (measured[0] if len(measured) == 1 else None)
    notes = dataset.notes + profile_notes(dataset, options, tables, label, stack.queries, repeated)
    source = plan.source if isinstance(plan.source, ItemVectors) else None
    manifest = ProfileManifest(
        title=plan.title,
        # Without content, the ids alone say whether two runs hold the same items.
        items_hash=dataset.content_hash() if source else digest(dataset.ids, dataset.items),
        arrays=StoredVectors(vectors.arrays.folder.name, vectors.shards),
        label=label if label in measured else None,
        repeated=repeated,
        measures={name: each.version for name, each in registry().items() if each.function},
        notes=notes,
        **made,
        **record.facts(dataset, device),
    )
    return write_folder(plan.path, manifest, tables | _item_tables(dataset), {"layer_views": views})


def _foresee(plan: ProfilePlan) -> None:
    """Says before any work if the search cannot fit here, or will be long."""
    items, widths, queries = len(plan.source.dataset), plan.source.widths, plan.options.queries
    if not plan.options.scheduler and (queries or items) >= items:
        estimate.require_layer_fits(4 * items * max(widths))
    if advice := estimate.long_search(items, widths, queries):
        logging.getLogger("layerscope").warning(advice)


def _item_tables(dataset: Dataset) -> dict[str, pd.DataFrame]:
    tables = {"items": pd.DataFrame({"id": dataset.ids})}
    if dataset.columns:
        tables["labels"] = pd.DataFrame(dataset.columns, dtype="str")
    if any(dataset.items):
        tables["content"] = pd.DataFrame({"item": dataset.items})
        if dataset.descriptions:
            tables["content"]["description"] = dataset.descriptions
    if dataset.images:
        tables["content"]["thumbnail"] = [image.thumbnail() for image in dataset.images]
    return tables
