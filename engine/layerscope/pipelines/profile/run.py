"""A profile from top to bottom: plan, vectors, measures, notes, and the stored run."""

import logging
import shlex
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from layerscope.analysis.curves.trust import id_warnings
from layerscope.data.dataset import Dataset, add_note
from layerscope.errors import listing
from layerscope.measures import registry
from layerscope.options import Each, GeometryOptions, ProfileOptions
from layerscope.pipelines.inputs.data import GivenData
from layerscope.pipelines.machine import estimate
from layerscope.pipelines.profile.plan import (
    ProfilePlan,
    check,
    class_columns,
    plan_profile,
)
from layerscope.pipelines.runs.plan import Made, run_alone
from layerscope.pipelines.runs.record import Record
from layerscope.pipelines.runs.series import SeriesPlan, is_series, plan_series, run_series
from layerscope.pipelines.vectors.items import ItemVectors
from layerscope.pipelines.vectors.sentences import tag_source
from layerscope.store.files import digest
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import ModelFacts, ProfileManifest, StoredVectors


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
        vectors, dataset, layers, tap = plan.source.obtain(plan.workspace, options.scheduler)
    check(dataset, options)

    from layerscope.pipelines.profile.layer import Stack
    from layerscope.pipelines.profile.measuring import measure_all
    from layerscope.tensors import choose_device

    columns, usable = dataset.columns, class_columns(dataset, options)
    label = dataset.label or (usable[0] if len(usable) == 1 else None)
    stack = Stack(vectors, layers, len(dataset), columns, label, options, plan.version)
    with record.timing("measure"):
        tables, views = measure_all(stack)

    overlaps = tables["label_overlap"]
    measured = list(overlaps["label"].unique())
    label = dataset.label or (measured[0] if len(measured) == 1 else None)
    notes = dataset.notes + _label_notes(dataset, label, measured, overlaps, stack.queries)
    notes += _word_notes(plan) + _sample_notes(dataset, options, tables["properties"])
    notes += id_warnings(tables["layers"], tables["scales"], deduped=options.dedupe)
    source = plan.source if isinstance(plan.source, ItemVectors) else None
    manifest = ProfileManifest(
        title=plan.title,
        model=ModelFacts(**source.spec.describe()) if source else None,
        tap=tap,
        pool=source.unit.pool if source else None,
        # Without content, the ids alone say whether two runs hold the same items.
        items_hash=dataset.content_hash() if source else digest(dataset.ids, dataset.items),
        arrays=StoredVectors(vectors.arrays.folder.name, vectors.shards),
        label=label if label in measured else None,
        measures={name: each.version for name, each in registry().items() if each.function},
        notes=notes,
        **record.facts(dataset, choose_device(options.device)),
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
    if dataset.images:
        tables["content"]["thumbnail"] = [image.thumbnail() for image in dataset.images]
    return tables


def _word_notes(plan: ProfilePlan) -> list[str]:
    options = plan.options
    if not isinstance(options, ProfileOptions) or options.unit != "word":
        return []
    noun = "word" if plan.source.dataset.kind == "text" else "residue"
    return [
        f"Layer 0 has seen no context, so there the occurrences of one {noun} are copies or "
        "near-copies by construction: its ID describes the vocabulary and the positions.",
        *[f"The tags are {tag_source(options)}."] * bool(options.spacy),
    ]


def _sample_notes(dataset: Dataset, options: GeometryOptions, found: pd.DataFrame) -> list[str]:
    notes, asked = [], min(len(dataset), options.queries or len(dataset))
    if asked < len(dataset):
        notes.append(
            f"A sample of {asked:,} queries was measured against all {len(dataset):,} items. "
            "Only those have neighbours to show, and near_copies is estimated from them."
            + " The probe is fitted and scored on them alone."
            * options.probe
        )
    for name, used in found.groupby("property")["queries"].max().items():
        text = f"No '{name}', or no possible neighbour with one, for {{}}: left out of that curve."
        add_note(notes, asked - used, "item", text)
    return notes


def _label_notes(
    dataset: Dataset,
    label: str | None,
    measured: list[str],
    overlaps: pd.DataFrame,
    queries: np.ndarray,
) -> list[str]:
    if label is None:
        return [f"Pass --label to report one of: {listing(measured)}."] if measured else []
    values, notes = pd.Series(dataset.columns[label]).dropna(), []
    if values.nunique() > 2 and pd.to_numeric(values, errors="coerce").notna().all():
        notes.append(
            f"The {values.nunique():,} values of '{label}' are numbers, but a label is compared "
            "as unordered classes: a near miss counts as a miss. If they are quantities, "
            f"pass --property {shlex.quote(label)}."
        )
    if label not in measured:
        return [
            *notes,
            f"No overlap with '{label}': it needs two classes, and items that share one.",
        ]
    alone = int(values.index.isin(queries).sum()) - int(
        overlaps.loc[overlaps["label"] == label, "queries"].iloc[0]
    )
    text = f"No possible neighbour shares the '{label}' of {{}}: neighbours, but not queries."
    add_note(notes, alone, "item", text)
    return notes
