"""Results that profile runs gain later, most of them from their vectors."""

from collections.abc import Sequence

import streamlit as st

from layerscope.jobs.islands import islands_job
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Measures, Profile
from layerscope.results import commands
from layerscope.results.profile import stored
from layerscope.results.profile.stored import StoredProfile
from pages.widgets import draft, jobs, literal, shell, view


def offer(job: Job, what: str, runs: Sequence[StoredProfile]) -> None:
    """A button that computes `what`; or, if vectors are missing, the way to get some."""
    if any(run.in_gallery for run in runs):
        _own_run(what, runs)
        return
    for run in runs:
        stored.require_vectors(run)
    jobs.offer(job, f"Compute {what}")


def ask_for_islands(runs: Sequence[StoredProfile]) -> None:
    """Queues the maps and groups that these runs lack, unasked, and shows how far they are."""
    for job in {job.id: job for job in map(islands_job, runs) if job}.values():
        literal.small("PCA stands in until the map of neighbours and the groups are made.")
        with shell.guarded():
            if (known := jobs.queue().get(job.id)) is None or known.state == "done":
                jobs.submit(job)
            jobs.offer(job, "Make them")


def offer_measures(runs: Sequence[StoredProfile]) -> None:
    """One button adds to all these runs the measures that they lack."""
    own = {run.id: run for run in runs if not run.in_gallery}.values()
    if not own:
        _own_run("a new measure", runs[:1])
        return
    for run in own:
        stored.require_vectors(run)
    waiting = [Job(f"New measures: {run.name}", Measures(run.id)) for run in own]
    button = "Compute it from the stored vectors"
    known = [jobs.queue().get(job.id) for job in waiting]
    if started := [job for job in known if job and job.state in ("queued", "running", "failed")]:
        jobs.offer(started[0], button)
        return
    shell.require_writing()
    if st.button(button, type="primary"):
        for job in waiting:
            jobs.submit(job)
        view.rerun()


def _own_run(what: str, runs: Sequence[StoredProfile]) -> None:
    """Some of these runs are precomputed: offer runs of their models that keep their vectors."""
    literal.message(
        f"The vectors are needed for {what}, and precomputed runs come without them and without "
        "their data. A run of your own has them, such as this one on built-in data:"
    )
    for run in {run.id: run for run in runs if run.model}.values():
        model, data, options, command = commands.similar(run.record)
        st.code(command, "bash", wrap_lines=True)
        if shell.may_write() and st.button("Set up this run", key=f"own:{run.id}", type="primary"):
            draft.open_form(Profile(model, data, options=options))
