"""What a reader must know about a finished profile's numbers."""

import shlex

import numpy as np
import pandas as pd

from layerscope.analysis.curves.trust import id_warnings
from layerscope.data.dataset import Dataset, add_note
from layerscope.errors import listing
from layerscope.options import GeometryOptions, ProfileOptions
from layerscope.pipelines.vectors.sentences import tag_source


def profile_notes(
    dataset: Dataset,
    options: GeometryOptions,
    tables: dict[str, pd.DataFrame],
    label: str | None,
    queries: np.ndarray,
    repeated: int,
) -> list[str]:
    notes = []
    if not tables["layers"]["coincide"].all():  # the warnings on the ID say that nothing differs
        notes += _on_labels(dataset, label, tables["label_overlap"], queries, repeated)
    if repeated and (label or len(tables["label_overlap"]) or options.property):
        notes.append(_on_copies(repeated, options))
    notes += _on_words(dataset, options) + _on_sample(dataset, options, tables["properties"])
    return notes + id_warnings(tables["layers"], tables["scales"], deduped=options.dedupe)


def _on_copies(repeated: int, options: GeometryOptions) -> str:
    said = f"{repeated:,} of the items {'repeat' if repeated > 1 else 'repeats'} an earlier one"
    rule = "An item's copies never help to predict its labels or properties"
    if options.dedupe:
        return f"{said}, exactly or nearly. {rule}; with --no-dedupe its near-copies do."
    return f"{said} exactly. {rule}."


def _on_words(dataset: Dataset, options: GeometryOptions) -> list[str]:
    if not isinstance(options, ProfileOptions) or options.unit != "word":
        return []
    noun = "word" if dataset.kind == "text" else "residue"
    notes = [
        f"Layer 0 has seen no context, so there the occurrences of one {noun} are copies or "
        "near-copies by construction: its ID describes the vocabulary and the positions."
    ]
    if options.spacy:
        notes.append(f"The tags are {tag_source(options)}.")
    return notes


def _on_sample(dataset: Dataset, options: GeometryOptions, found: pd.DataFrame) -> list[str]:
    notes, asked = [], min(len(dataset), options.queries or len(dataset))
    if asked < len(dataset):
        probe = " The probe is fitted and scored on them alone." if options.probe else ""
        notes.append(
            f"A sample of {asked:,} queries was measured against all {len(dataset):,} items. "
            f"Only those have neighbours to show, and near_copies is estimated from them.{probe}"
        )
    for name, used in found.groupby("property")["queries"].max().items():
        text = f"No '{name}', or no possible neighbour with one, for {{}}: left out of that curve."
        add_note(notes, asked - used, "item", text)
    return notes


def _on_labels(
    dataset: Dataset, label: str | None, overlaps: pd.DataFrame, queries: np.ndarray, repeated: int
) -> list[str]:
    measured = list(overlaps["label"].unique())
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
        sharing = "share one without being copies" if repeated else "share one"
        lack = f"No overlap with '{label}': it needs two classes, and items that {sharing}."
        return [*notes, lack]
    used = overlaps.loc[overlaps["label"] == label, "queries"].iloc[0]
    text = f"No possible neighbour shares the '{label}' of {{}}: neighbours, but not queries."
    add_note(notes, int(values.index.isin(queries).sum() - used), "item", text)
    return notes
