"""Results that are computed later from the vectors of profile runs."""

from collections.abc import Sequence

import streamlit as st

from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Profile
from layerscope.options import ProfileOptions
from layerscope.results import comparison
from layerscope.results.profile import ProfileRun
from pages.widgets import draft, jobs, literal, shell

_BUILT_IN = {"text": "sotu", "protein": "scope40", "image": "imagenette"}
_ITEMS = 1000


def offer(job: Job, what: str, runs: Sequence[ProfileRun]) -> None:
    """A button that computes `what`; or, if vectors are missing, the way to get some."""
    shipped = [run for run in runs if run.in_gallery]
    if not shipped:
        for run in runs:
            run.require_vectors()
        jobs.offer(job, f"Compute {what}")
        return
    data = _BUILT_IN[shipped[0].record.data.kind]
    literal.message(
        f"The vectors are needed for {what}, and precomputed runs come without them and without "
        f"their data. A run of your own has them, such as one on {_ITEMS:,} items of the built-in "
        f"'{data}':"
    )
    for run in {run.id: run for run in runs}.values():
        model, options = comparison.model_key(run), {"limit": _ITEMS}
        options |= {"untrained": True} if run.record.options.untrained else {}
        st.code(ProfileOptions.of(options).command("profile", model, data), "bash", wrap_lines=True)
        if shell.may_write() and st.button("Set up this run", key=f"own:{run.id}", type="primary"):
            draft.open_form(Profile(model, data, options=options))
