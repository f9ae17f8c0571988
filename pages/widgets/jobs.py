"""Starting jobs and watching them. The server itself never computes."""

import time

import streamlit as st

from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Import, NewRun, OfModel
from layerscope.results import previews
from layerscope.results.library import load
from pages.widgets import draft, figures, literal, run_card, shell, view
from pages.widgets.wording import reworded

_SHOWN = 6


def queue() -> Queue:
    return Queue.here()


def submit(job: Job) -> None:
    shell.require_writing()
    queue().submit(job)


def offer(job: Job, button: str) -> None:
    """A button for a result that is not there yet, and then the job's progress."""
    known = queue().get(job.id)
    if known and known.active:
        _watch([job.id], [True])
        return
    shell.require_writing()
    if known and known.state == "failed":
        literal.message(known.message)
    if st.button(button, type="primary"):
        submit(job)
        view.rerun()


def start(job: Job) -> None:
    """The form's button, which turns into the job's row at the place where the user looks."""
    known = queue().get(job.id)
    if known and known.active:
        _watch([job.id], [True])
        return
    if st.button("Start", type="primary", icon=":material/play_arrow:"):
        with st.spinner("Checking the data and the model"):
            assert isinstance(job.request, NewRun)
            job.request.check(queue().workspace.root)
            submit(job)
        if (earlier := draft.values().pop("replaces", None)) not in (None, job.id):
            queue().forget(earlier)
        view.rerun()
    if known:
        _row(known)


def panel(jobs: list[Job]) -> None:
    """The page is drawn again when one of them is no longer as it was read."""
    active = [job for job in jobs if job.active]
    shown = active + [job for job in reversed(jobs) if not job.active][:_SHOWN]
    if not shown:
        return
    st.subheader("Jobs", anchor=False)
    ids = [job.id for job in shown]
    if active:
        _watch(ids, [job.active for job in shown])
    else:
        for job in shown:
            _row(job)


def refresh_on_results() -> None:
    """Rerun the page when a job ends, so that its run appears."""
    if ids := [job.id for job in queue().jobs() if job.active]:
        with st.sidebar:
            st.caption(f"Jobs running or waiting: {len(ids)}. Their runs appear as they finish.")
            _watch(ids, [True for _ in ids], quiet=True)


@st.fragment(run_every=1)
def _watch(ids: list[str], were_active: list[bool], quiet: bool = False) -> None:
    jobs = list(map(queue().get, ids))  # once: a button drawn before the rerun would lose its click
    if [bool(job and job.active) for job in jobs] != were_active and not view.is_held():
        view.rerun()
    with shell.guarded():
        if shell.may_write():
            queue().wake_worker()  # jobs may have waited through a restart of the machine
        for job in () if quiet else filter(None, jobs):
            _row(job)


def _row(job: Job) -> None:
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            literal.small(f"{job.title} · {job.state}")
            _buttons(job)
        if job.state == "running":
            left = job.ends_at and max(1, round(job.ends_at - time.time()))
            eta = f"; about {left // 60} min {left % 60} s left in this stage" if left else ""
            steps = f": {job.done:,} of {job.total:,}" if job.total > 1 else ""
            st.progress(min(1.0, job.done / max(1, job.total)))
            literal.small(f"{job.stage}{steps}{eta}")
            _curves(job)
        if job.message:
            literal.message(reworded(job.message))


def _curves(job: Job) -> None:
    if job.points:
        curves = previews.of_points(job.points).values()
        for column, curve in zip(st.columns(2), curves, strict=False):
            with column:
                figures.plot(curve.chart)


def _buttons(job: Job) -> None:
    def pressed(label: str) -> bool:
        return st.button(label, key=f"{label}:{job.id}", type="tertiary")

    if job.run in queue().workspace.run_paths() and pressed("Open"):
        run_card.show(load(str(job.run)))
    if not shell.may_write():
        return
    if job.active and pressed("Cancel"):
        queue().cancel(job.id)
        view.rerun()
    if job.state not in ("failed", "cancelled"):
        return
    if pressed("Resume"):
        submit(job)
        view.rerun()
    if isinstance(job.request, OfModel | Import) and pressed("Edit"):
        draft.open_form(job.request, replaces=job.id)
    if pressed("Dismiss"):
        queue().forget(job.id)
        view.rerun()
