"""A run as a small preview, with what can be done to it."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from layerscope.charts import previews
from layerscope.results import comparison, export
from layerscope.results.methods import methods
from layerscope.results.profile import ProfileRun
from layerscope.results.run import Run
from layerscope.store.manifest import StatesManifest
from pages.widgets import figures, literal, shell, view


def card(run: Run, name: str, models: Sequence[str]) -> None:
    stored = run.record
    literal.title(name)
    if isinstance(run, ProfileRun):
        facts = f"ID by depth · {run.size:,} items"
        picture = previews.curve(run.table("layers")["id"], models.index(comparison.model_key(run)))
    elif isinstance(stored, StatesManifest):
        tokens = stored.tokens.train + stored.tokens.validation
        facts = f"{stored.active_states:,} active states · {tokens:,} tokens"
        picture = run.kept(
            "preview", lambda: previews.states(run.table("states").merge(run.table("state_map")))
        )
    literal.small(f"{facts} · {'precomputed' if run.in_gallery else stored.created[:10]}")
    st.image(picture, width="stretch")
    with st.container(horizontal=True):
        if st.button("Open", key=f"open:{run.id}"):
            if isinstance(run, ProfileRun):
                view.go("curves", run=run.id, runs=[run.id])
            view.go("state_map", states=run.id)
        if st.button("Manage", key=f"manage:{run.id}", type="tertiary"):
            st.session_state["managed"] = run.id


def dialog(runs: Sequence[Run]) -> None:
    """Drawn on every rerun until it is closed, so that the end of a job leaves it as it is."""
    for run in runs:
        if run.id == st.session_state.get("managed"):
            _manage(run)


def _close() -> None:
    st.session_state.pop("managed", None)


@st.dialog("Manage this run", width="medium", on_dismiss=_close)
def _manage(run: Run) -> None:
    literal.small(methods(run))
    st.code(run.record.command, "bash", wrap_lines=True)
    with st.container(horizontal=True):
        if not run.folder.is_slim:
            figures.download("Export", partial(export.bundle, run), f"{run.id}.zip")
        slim = partial(export.bundle, run, slim=True)
        figures.download("Export without the corpus text", slim, f"{run.id}-slim.zip")
    with shell.guarded():
        shell.require_writing()
        name = st.text_input("Name", run.name, max_chars=120)
        if st.button("Rename"):
            run.workspace.user.rename(run.id, name)
            _close()
            st.rerun()
        if not run.in_gallery:
            sure = st.checkbox("Yes, delete this run for good")
            if st.button("Delete", disabled=not sure, icon=":material/delete:"):
                run.workspace.remove(run.id)
                _close()
                st.rerun()
