"""The worker: takes jobs in order, writes their progress, and exits when it has been idle."""

import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import Any, NoReturn

from filelock import FileLock, Timeout

from layerscope import progress
from layerscope.errors import InputError, first_line
from layerscope.jobs.islands import islands_job
from layerscope.jobs.queue import Job, Queue, interrupted
from layerscope.jobs.requests import Islands, Swap
from layerscope.results.library import load
from layerscope.startup import collect_seldom, reuse_memory
from layerscope.store.workspace import Workspace

_IDLE_SECONDS = 120  # so that the next typed sentence finds the model loaded
_POLL_SECONDS = 0.25


def work(queue: Queue, idle_seconds: float = _IDLE_SECONDS) -> None:
    while True:
        with FileLock(queue.worker_lock, timeout=3):
            queue.starting.unlink(missing_ok=True)
            for job in queue.jobs():
                if job.state == "running":
                    _settle(queue, job, state="failed", message=interrupted(job).message)
            last_busy = time.monotonic()
            while time.monotonic() - last_busy < idle_seconds and queue.folder.exists():
                if waiting := _next(queue):
                    _run(queue, waiting)
                    last_busy = time.monotonic()
                time.sleep(_POLL_SECONDS)
        if not _next(queue):  # one may have come just before the lock was released
            return


def _next(queue: Queue) -> Job | None:
    """The oldest, but maps first: they complete a run that may be on view already."""
    waiting = (job for job in queue.jobs() if job.state == "queued")
    return min(waiting, key=lambda job: not isinstance(job.request, Islands), default=None)


def _settle(queue: Queue, job: Job, *, was: str = "running", **changes: Any) -> bool:
    """Change a job, unless the user has cancelled it meanwhile."""
    with queue.editing(job.id) as stored:
        if stored is None or stored.state != was:
            return False
        for name, value in changes.items():
            setattr(stored, name, value)
        return True


def _run(queue: Queue, job: Job) -> None:
    if not _settle(queue, job, was="queued", state="running", stage="Starting"):
        return
    over, reporter = threading.Event(), _Reporter(queue, job)
    watcher = threading.Thread(target=_watch, args=(queue, job, over), daemon=True)
    watcher.start()
    try:
        try:
            with progress.listen(reporter.stage, reporter.point):
                made = job.request.execute(queue.workspace.root)
        finally:
            over.set()
            watcher.join()
        _settle(queue, job, state="done", points=[], **made._asdict())
        if isinstance(job.request, Islands | Swap):  # nobody needs these in the list of jobs
            queue.forget(job.id)
        if made.run:
            _follow_up(queue, made.run)
    except InputError as error:
        _settle(queue, job, state="failed", message=str(error))
    except Exception as error:  # the queue must go on, and the log keeps the details
        traceback.print_exc()
        said = f"{type(error).__name__}: {first_line(error)} (see jobs/worker.log in the workspace)"
        _settle(queue, job, state="failed", message=said)
        _hand_over(queue)


def _follow_up(queue: Queue, made: str) -> None:
    with suppress(InputError):  # the page that needs them asks again
        for job in filter(None, map(islands_job, load(made, queue.workspace.root).runs)):
            queue.submit(job)


def _watch(queue: Queue, job: Job, over: threading.Event) -> None:
    while not over.wait(_POLL_SECONDS):
        stored = queue.stored(job.id)
        if stored is None or stored.state != "running":
            _hand_over(queue)


def _hand_over(queue: Queue) -> NoReturn:
    """End this process on the spot, which every pipeline survives, and start a fresh worker.

    Work that stops at an arbitrary point may leave anything half done, such as the import of
    torch, so its process must take no further job.
    """
    try:
        if queue.folder.exists():
            queue.start_worker()
    finally:
        os._exit(0)


class _Reporter:
    def __init__(self, queue: Queue, job: Job) -> None:
        self.queue, self.job = queue, job
        self.started: dict[str, float] = {}
        self.written = ("", 0.0)
        self.points: dict[tuple[str, int], progress.Point] = {}

    def point(self, point: progress.Point) -> None:
        self.points[point.part, point.layer] = point
        _settle(self.queue, self.job, points=list(self.points.values()))

    def stage(self, stage: str, done: int, total: int) -> None:
        now = time.time()
        if done == 0 or stage not in self.started:
            self.started[stage] = now
        if self.written[0] == stage and now - self.written[1] < 2 * _POLL_SECONDS and done < total:
            return
        self.written = (stage, now)
        ends_at = now + (now - self.started[stage]) * (total - done) / done if done else None
        _settle(self.queue, self.job, stage=stage, done=done, total=total, ends_at=ends_at)


if __name__ == "__main__":
    collect_seldom()
    reuse_memory()
    if hasattr(os, "nice"):
        os.nice(max(0, 10 - os.nice(0)))  # browsing comes first
    with suppress(Timeout):  # another worker was quicker
        work(Queue(Workspace.locate(sys.argv[1])))
