"""Where the data comes from, and how it is read."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs import preview
from layerscope.jobs.preview import BUILT_IN, SPACY_TAGS, Dataset
from layerscope.jobs.queue import Queue
from layerscope.options import names
from pages.widgets import controls, draft, figures, literal, shell
from pages.widgets.wording import reworded

_PARSING = ("format", "kind", "encoding", "delimiter", "quotes", "header_row", "sheet", "tag")
_ARRAYS = ("axes", "keys")
_BUILT_IN_SAMPLE = 2000
_OF_THE_DATA = (
    *_PARSING, *_ARRAYS, *names(is_column=True), "name", "items", "labels_from", "tags_from"
)  # fmt: skip


def source() -> str:
    origins = ["Built in", "Upload", "Paste", "Path"]
    origin = draft.control(
        st.segmented_control, "Source", "origin", origins[0], options=origins, required=True
    )
    if origin == "Built in":
        found: str | None = _built_in()
    elif origin == "Upload":
        found = _uploaded()
    elif origin == "Paste":
        about = "One item a line, or FASTA, or a table with a header"
        text = draft.control(st.text_area, about, "pasted", "", height=160)
        found = text and str(Queue.here().workspace.keep_upload("pasted.txt", text.encode()))
    else:
        about = "A file or folder on the machine that runs this dashboard"
        path = draft.control(st.text_input, about, "path", "").strip()
        found = path and os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 - these never raise
    if not found:
        raise InputError("Give the data above to see how it is read.")
    if found in BUILT_IN or os.access(found, os.F_OK):  # a mended path keeps what was said
        _forget_other_data(origin if origin == "Paste" else found)
    return found


def _forget_other_data(data: str) -> None:
    """A name, the labels and the way to read a file belong to the data that they were given for."""
    held = draft.values()
    if held.setdefault("data", data) != data:
        for name in _OF_THE_DATA:
            held.pop(name, None)
        held["data"] = data


def _built_in() -> str:
    look = {"options": list(BUILT_IN), "format_func": BUILT_IN.get}
    name = draft.control(st.selectbox, "Data set", "builtin", "sotu", **look)
    consent = "Download it, unless the workspace has it"
    if name != "sotu" and not draft.control(st.checkbox, consent, f"fetch {name}", False):
        raise InputError("This data set is downloaded once. Tick the box to go on.")
    return str(name)


def _uploaded() -> str | None:
    """The browser's field is empty after a visit elsewhere, so the draft keeps the file."""

    def keep() -> None:
        with shell.guarded():
            file, workspace = st.session_state["upload"], Queue.here().workspace
            draft.values()["upload"] = file and str(
                workspace.keep_upload(file.name, file.getvalue())
            )

    about = "Text, a table, sequences, a tagged corpus, vectors, or a zip or tar of a folder"
    in_field = st.file_uploader(about, key="upload", on_change=keep)
    kept = draft.values().get("upload")
    if kept and not in_field:
        literal.small(f"Using {Path(kept).name}, which you uploaded earlier.")
    return kept


def _further_files() -> list[str]:
    def keep() -> None:
        with shell.guarded():
            workspace, files = Queue.here().workspace, st.session_state["further"]
            kept = [str(workspace.keep_upload(file.name, file.getvalue())) for file in files]
            draft.values()["further"] = [*dict.fromkeys(draft.values().get("further", []) + kept)]

    about = "Further files: tags, labels, validation data or function words, for the other fields"
    st.file_uploader(about, key="further", on_change=keep, accept_multiple_files=True)
    return list(draft.values().get("further", []))


def items(source: str, form: controls.Form, noun: str) -> Dataset:
    """Asks how the source is read, as "items", "words" or "sentences"."""
    first = st.container(horizontal=True)
    form.files = _further_files()
    st.caption("If the file is misread, or holds vectors")
    form.grid((*_PARSING, *_ARRAYS, "id_column", "keep_headers", "labels_from"))
    version = Path(source).stat().st_mtime_ns if os.access(source, os.F_OK) else 0
    form.columns, table = _columns(source, version, form.given), None
    with first:
        if len(form.columns) > 1:
            form.ask("text", placeholder="Automatic")
        tagging = {name: form.ask(name) for name in ("spacy", "tags_from") if noun != "items"}
        if noun != "sentences":
            with suppress(InputError):  # the choice of a label may be what mends the reading
                found = _read(source, version, _untagged(form.given), noun)
                if found.kind == "vectors" and (table := _table_of_items(form.files)):
                    found = _read(source, version, form.given, noun, table)
                form.columns = [*found.columns, *(SPACY_TAGS if tagging.get("spacy") else ())]
            if form.columns:
                form.ask("label", placeholder="Automatic")
        options = _untagged(form.given)
        usual = _BUILT_IN_SAMPLE if source in BUILT_IN else None
        limit = form.ask(
            "limit", usual, placeholder=f"{preview.USUAL_WORDS:,}" if noun == "words" else "All"
        )
    form.drop("text", "label")
    seed = draft.values().get("seed") or 0
    if noun == "items":
        return _read(source, version, options, noun, table).sample(limit, seed, noun)
    # Splitting a whole corpus into words would be slow.
    return _read(source, version, options | {"limit": limit, "seed": seed}, noun)


def _untagged(given: dict[str, Any]) -> dict[str, Any]:
    """The server leaves spaCy's tagging to the worker."""
    later = "spacy" in given and given.get("label") in SPACY_TAGS
    return {n: v for n, v in given.items() if n != "spacy" and not (later and n == "label")}


def _table_of_items(files: list[str]) -> str | None:
    look = {"options": files, "format_func": lambda file: Path(file).name, "index": None}
    typed = {"accept_new_options": True, "placeholder": "A further file, or a path"}
    return draft.control(
        st.selectbox, "Table with a row for each vector", "items", None, **look | typed
    )


def show(dataset: Dataset, noun: str) -> None:
    """How it is read, and its first rows."""
    counts = preview.value_counts(dataset)
    columns = ", ".join(f"{name} ({n:,} values)" for name, n in counts.items())
    said = f"{len(dataset):,} {noun} of kind {dataset.kind}. Columns: {columns or 'none'}."
    if noun != "sentences":
        label = preview.label(dataset, draft.values().get("property", []))
        none = " No label is chosen: pick one under More settings." if counts else ""
        said += f" The label is '{label}'." if label else none
    literal.lead(said)
    first = dataset.select(range(min(3, len(dataset))))
    shown = {"id": first.ids, "item": [item[:300] for item in first.items]}
    figures.table(pd.DataFrame(shown | first.columns | shown), "preview")
    for note in dataset.notes:
        literal.small(reworded(note))


@st.cache_resource(max_entries=3, show_spinner="Reading the data")
def _read(
    source: str, version: int, options: dict[str, Any], noun: str, table: str | None = None
) -> Dataset:
    return preview.dataset(source, options, noun, table)


@st.cache_data(max_entries=8, show_spinner=False)
def _columns(source: str, version: int, options: dict[str, Any]) -> list[str]:
    return preview.columns(source, options)
