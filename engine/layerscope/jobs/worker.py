"""The worker: takes jobs in order, writes their progress, and exits when it has been idle."""

import _thread
import importlib
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import Any

from filelock import FileLock, Timeout

from layerscope import progress
from layerscope.errors import InputError, first_line
from layerscope.jobs.queue import Job, Queue, interrupted
from layerscope.store.workspace import Workspace

PIPELINES = {
    "profile": "profile.run.profile",
    "states": "states.run.induce_states",
    "conditions": "states.run.induce_conditions",
    "layer_map": "profile.layer_map.layer_map",
    "cross_cka": "profile.cross_cka.cross_cka",
    "sentence": "states.ground.decode_sentence",
}
_IDLE_SECONDS = 120  # so that the next typed sentence finds the model loaded
_POLL_SECONDS = 0.25


def work(queue: Queue, idle_seconds: float = _IDLE_SECONDS) -> None:
    while True:
        with FileLock(queue.worker_lock, timeout=3):
            (queue.folder / "worker.starting").unlink(missing_ok=True)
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
    return next((job for job in queue.jobs() if job.state == "queued"), None)


def _settle(queue: Queue, job: Job, *, was: str = "running", **changes: Any) -> bool:
    """Change a job, unless the user has cancelled it meanwhile."""
    with queue.editing(job.id) as stored:
        if stored is None or stored.state != was:
            return False
        vars(stored).update(changes)
        return True


def _run(queue: Queue, job: Job) -> None:
    if not _settle(queue, job, was="queued", state="running", stage="Starting"):
        return
    over = threading.Event()
    watcher = threading.Thread(target=_watch, args=(queue, job, over), daemon=True)
    with suppress(KeyboardInterrupt):  # raised by the watcher
        try:
            watcher.start()
            outcome = _outcome(queue, job)
        finally:
            over.set()
            watcher.join()
        _settle(queue, job, **outcome)


def _outcome(queue: Queue, job: Job) -> dict[str, Any]:
    try:
        if job.options.get("trust_remote_code"):
            raise InputError("A job never runs remote code. Use the command line for this model.")
        module, function = PIPELINES[job.pipeline].rsplit(".", 1)
        pipeline = getattr(importlib.import_module(f"layerscope.pipelines.{module}"), function)
        with progress.listen(_Reporter(queue, job)):
            result = pipeline(*job.arguments, **job.options, workspace=queue.workspace.root)
    except InputError as error:
        return {"state": "failed", "message": str(error)}
    except Exception as error:  # the queue must go on, and the log keeps the details
        traceback.print_exc()
        said = f"{type(error).__name__}: {first_line(error)} (see jobs/worker.log in the workspace)"
        return {"state": "failed", "message": said}
    if job.pipeline == "conditions":
        return {"state": "done", "run": result[0][-1].id, "message": " ".join(result[1])}
    return {"state": "done", "run": result.id if job.pipeline in ("profile", "states") else None}


def _watch(queue: Queue, job: Job, over: threading.Event) -> None:
    """A cancelled job ends as if by Ctrl-C, which every pipeline survives."""
    while not over.wait(_POLL_SECONDS):
        stored = queue.stored(job.id)
        if stored is None or stored.state != "running":
            _thread.interrupt_main()
            return


class _Reporter:
    def __init__(self, queue: Queue, job: Job) -> None:
        self.queue, self.job = queue, job
        self.started: dict[str, float] = {}
        self.written = ("", 0.0)

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.time()
        if done == 0 or stage not in self.started:
            self.started[stage] = now
        if self.written[0] == stage and now - self.written[1] < 2 * _POLL_SECONDS and done < total:
            return
        self.written = (stage, now)
        ends_at = now + (now - self.started[stage]) * (total - done) / done if done else None
        _settle(self.queue, self.job, stage=stage, done=done, total=total, ends_at=ends_at)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may have had it ignored
    if hasattr(os, "nice"):
        os.nice(10)  # browsing comes first
    with suppress(Timeout):  # another worker was quicker
        work(Queue(Workspace.locate(sys.argv[1])))
