"""Where the data comes from, and how it is read."""

import os
from pathlib import Path
from typing import Any, get_args

import pandas as pd
import streamlit as st

from layerscope.data.builtin import SOURCES
from layerscope.data.dataset import Dataset
from layerscope.data.read import column_names
from layerscope.data.sentences import as_sentences
from layerscope.errors import InputError
from layerscope.options import Format, ReadOptions
from layerscope.pipelines.running.check import checked, reading
from layerscope.store.workspace import Workspace
from pages.widgets import figures, literal


def choose(*, sentences: bool) -> tuple[str, dict[str, Any], Dataset]:
    """The source, the options that read it, and its items (as sentences, for states)."""
    source, options = _source(), _parsing()
    version = Path(source).stat().st_mtime_ns if os.access(source, os.F_OK) else 0
    names = _columns(source, version, options)
    with st.container(horizontal=True):
        if len(names) > 1:
            options["text"] = st.selectbox("Column of items", names, None, placeholder="Automatic")
        label_place = st.empty()
        usual = 2000 if source in SOURCES else None
        noun = "sentences" if sentences else "items"
        limit = st.number_input(f"Random sample of {noun}", 20, None, usual, 100, placeholder="All")
    dataset = _read(source, version, options, sentences)
    if dataset.columns and not sentences:
        automatic = dataset.label or "None"
        options["label"] = label_place.selectbox(
            "Column of labels", list(dataset.columns), None, placeholder=automatic
        )
    dataset = dataset.sample(limit, 0, noun)
    found = reading(dataset)
    columns = ", ".join(f"{name} ({n:,} values)" for name, n in found["columns"].items())
    literal.small(f"{len(dataset):,} {noun} of kind {dataset.kind}. Columns: {columns or 'none'}.")
    first = dataset.select(range(min(5, len(dataset))))
    preview = {"id": first.ids, "item": [item[:300] for item in first.items]}
    figures.table(pd.DataFrame(preview | first.columns | preview), "preview")
    literal.notes(found["notes"], "Notes on the reading", expanded=True)
    return source, options | {"limit": limit}, dataset


@st.cache_resource(max_entries=2, show_spinner="Reading the data")
def _read(source: str, version: int, options: dict[str, Any], sentences: bool) -> Dataset:
    dataset = checked(source, verify=False, **options)
    return as_sentences(dataset) if sentences else dataset


@st.cache_data(max_entries=8, show_spinner=False)
def _columns(source: str, version: int, options: dict[str, Any]) -> list[str]:
    return column_names(source, ReadOptions(**options))


def _source() -> str:
    origin = st.segmented_control(
        "Source", ["Built in", "Upload", "Paste", "Path"], default="Built in", required=True
    )
    workspace = Workspace.locate()
    if origin == "Built in":
        name = st.selectbox(
            "Data set", list(SOURCES), format_func=lambda n: f"{n}: {SOURCES[n].about}"
        )
        if name != "sotu" and not st.checkbox(
            "Download it, unless the workspace has it", key=f"get:{name}"
        ):
            raise InputError("This data set is downloaded once. Tick the box to go on.")
        return name
    if origin == "Upload":
        about = "Text, CSV, TSV, JSON, Parquet, xlsx, FASTA, CoNLL, or a zip or tar of images"
        if file := st.file_uploader(about):
            return str(workspace.keep_upload(file.name, file.getvalue()))
    elif origin == "Paste":
        if text := st.text_area("One item a line, or FASTA, or a table with a header", height=160):
            return str(workspace.keep_upload("pasted.txt", text.encode()))
    elif path := st.text_input("A file or folder on the machine that runs this dashboard").strip():
        return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 - these never raise
    raise InputError("Give the data above to see how it is read.")


def _parsing() -> dict[str, Any]:
    with st.expander("If the file is misread"), st.container(horizontal=True):
        options = {
            "format": st.selectbox("Format", get_args(Format)),
            "kind": st.selectbox("Kind", ["auto", "text", "protein", "image"]),
            "encoding": st.text_input("Encoding") or None,
            "delimiter": st.text_input("Delimiter") or None,
            "quotes": st.selectbox("Quotes", ["auto", "csv", "literal"]),
            "header_row": st.number_input("Header row (0: none)", 0, None, None),
            "sheet": st.text_input("Sheet") or None,
        }
    return {name: value for name, value in options.items() if value not in (None, "auto")}
