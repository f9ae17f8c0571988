"""Jobs as files in the workspace. Anyone may add one; a single worker runs them in order."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import DecodeError, Struct, json, structs, to_builtins

from layerscope.errors import InputError
from layerscope.jobs.requests import AnyRequest
from layerscope.progress import Point
from layerscope.store.files import digest, is_locked, locked, patiently, write_json, writing
from layerscope.store.workspace import Workspace

_STARTING_SECONDS = 10  # that a new worker may take to claim its lock


class Job(Struct):
    title: str
    request: AnyRequest
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    queued_at: float = 0.0
    stage: str = ""
    done: int = 0
    total: int = 1
    ends_at: float | None = None  # when the stage should be over
    points: list[Point] = []  # of a profile's curves, as far as they are measured
    message: str = ""
    run: str | None = None

    @property
    def id(self) -> str:
        tag, *arguments, options = to_builtins(self.request)
        return digest(tag, arguments, options)

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


@dataclass(frozen=True)
class Queue:
    workspace: Workspace

    @classmethod
    def here(cls) -> "Queue":
        """That of the default workspace."""
        return cls(Workspace.locate())

    @property
    def folder(self) -> Path:
        return self.workspace.root / "jobs"

    @property
    def worker_lock(self) -> Path:
        return self.folder / "worker.lock"

    @property
    def starting(self) -> Path:
        return self.folder / "worker.starting"

    def _path(self, job_id: str) -> Path:
        return self.folder / f"{job_id}.json"

    def stored(self, job_id: str) -> Job | None:
        try:
            job = json.decode(patiently(self._path(job_id).read_bytes), type=Job)
        except (OSError, ValueError, DecodeError, InputError):
            return None
        return job if job.id == job_id else None  # a copied file could never be settled

    def get(self, job_id: str) -> Job | None:
        """A job that was running when its worker died counts as failed."""
        job = self.stored(job_id)
        if job and job.state == "running" and not is_locked(self.worker_lock):
            return interrupted(job)
        return job

    def jobs(self) -> list[Job]:
        """Oldest first."""
        found = (self.get(path.stem) for path in self.folder.glob("[!.]*.json"))
        return sorted(filter(None, found), key=lambda job: job.queued_at)

    @contextmanager
    def editing(self, job_id: str) -> Iterator[Job | None]:
        with locked(self.folder / "edit.lock"):
            job = self.stored(job_id)
            yield job
            if job:
                write_json(self._path(job_id), to_builtins(job))

    def submit(self, job: Job) -> None:
        """Queue a job, or queue it again: it resumes from its finished shards and epochs."""
        with locked(self.folder / "edit.lock"):
            known = self.get(job.id)
            if not (known and known.active):
                fresh = Job(job.title, job.request, queued_at=time.time())
                write_json(self._path(job.id), to_builtins(fresh))
        self.wake_worker()

    def cancel(self, job_id: str) -> None:
        with self.editing(job_id) as job:
            if job and job.active:
                job.state = "cancelled"

    def forget(self, job_id: str) -> None:
        """Unless it has been resumed meanwhile."""
        with locked(self.folder / "edit.lock"), writing(self.folder):
            if not ((job := self.get(job_id)) and job.active):
                self._path(job_id).unlink(missing_ok=True)

    def wake_worker(self) -> None:
        """Start a worker unless one is there."""
        with suppress(FileNotFoundError):
            if time.time() - self.starting.stat().st_mtime < _STARTING_SECONDS:
                return
        if not is_locked(self.worker_lock):
            self.start_worker()

    def start_worker(self) -> None:
        """It outlives whoever starts it."""
        with writing(self.folder), (self.folder / "worker.log").open("ab") as log:
            self.starting.touch()
            subprocess.Popen(
                [sys.executable, "-P", "-m", "layerscope.jobs.worker", str(self.workspace.root)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # on Windows
            )


def interrupted(job: Job) -> Job:
    said = "The worker stopped, perhaps for lack of memory. Resume to go on from where it was."
    return structs.replace(job, state="failed", message=said)
