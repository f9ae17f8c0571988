"""Starting jobs and watching them. The server itself never computes."""

import time

import msgspec
import streamlit as st

from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import AnyRequest, Profile
from layerscope.store.workspace import Workspace
from pages.widgets import literal, shell, view

_SHOWN = 6


def queue() -> Queue:
    return Queue(Workspace.locate())


def submit(job: Job) -> None:
    shell.require_writing()
    queue().submit(job)


def offer(job: Job, button: str) -> None:
    """A button for a result that is not there yet, and then the job's progress."""
    if isinstance(job.request, str):  # Job(title, pipeline, arguments, options)
        job = Job(job.title, msgspec.convert([job.request, *job.state], AnyRequest))
    known = queue().get(job.id)
    if known and known.active:
        _watch([job.id], _states([job.id]))
        return
    shell.require_writing()
    if known and known.state == "failed":
        literal.message(known.message)
    if st.button(button, type="primary"):
        submit(job)
        st.rerun()


def panel(*, unfinished_only: bool = False) -> None:
    jobs = [job for job in queue().jobs() if not (unfinished_only and job.state == "done")]
    active = [job for job in jobs if job.active]
    shown = active + [job for job in reversed(jobs) if not job.active][:_SHOWN]
    if not shown:
        return
    st.subheader("Jobs", anchor=False)
    ids = [job.id for job in shown]
    if active:
        _watch(ids, _states(ids))
    else:
        for job in shown:
            _row(job)


def refresh_on_results() -> None:
    """Rerun the page when a job ends, so that its run appears."""
    if ids := [job.id for job in queue().jobs() if job.active]:
        st.caption(f"Jobs running or waiting: {len(ids)}. Their runs appear here as they finish.")
        _watch(ids, _states(ids), quiet=True)


def _states(ids: list[str]) -> list[bool]:
    return [bool((job := queue().get(each)) and job.active) for each in ids]


@st.fragment(run_every=1)
def _watch(ids: list[str], were_active: list[bool], quiet: bool = False) -> None:
    if _states(ids) != were_active:
        st.rerun()
    with shell.guarded():
        if shell.may_write():
            queue().wake_worker()  # jobs may have waited through a restart of the machine
        for job in () if quiet else filter(None, map(queue().get, ids)):
            _row(job)


def _row(job: Job) -> None:
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            literal.small(f"{job.title} · {job.state}")
            _buttons(job)
        if job.state == "running":
            left = job.ends_at and max(1, round(job.ends_at - time.time()))
            eta = f"; about {left // 60} min {left % 60} s left in this stage" if left else ""
            st.progress(
                min(1.0, job.done / job.total), f"{job.stage}: {job.done} of {job.total}{eta}"
            )
        if job.message:
            literal.message(job.message)


def _buttons(job: Job) -> None:
    def pressed(label: str) -> bool:
        return st.button(label, key=f"{label}:{job.id}", type="tertiary")

    if job.run in queue().workspace.run_paths() and pressed("Open"):
        if isinstance(job.request, Profile):
            view.go("curves", run=job.run, runs=[job.run])
        view.go("state_map", states=job.run)
    if not shell.may_write():
        return
    if job.active and pressed("Cancel"):
        queue().cancel(job.id)
        st.rerun()
    if job.state in ("failed", "cancelled") and pressed("Resume"):
        submit(job)
        st.rerun()
    if job.state in ("failed", "cancelled") and pressed("Dismiss"):
        queue().forget(job.id)
        st.rerun()
