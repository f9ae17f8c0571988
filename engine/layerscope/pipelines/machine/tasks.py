"""Runs a list of plain task functions, here or on a Dask cluster that shares the workspace."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from layerscope import progress
from layerscope.errors import InputError, first_line, import_extra

T = TypeVar("T")

_CONNECT_SECONDS = 15
_WORKER_SECONDS = 600  # without any worker
_POLL_SECONDS = 5


def run_tasks(
    tasks: Sequence[Callable[[], T]],
    stage: str,
    scheduler: str | None = None,
    on_result: Callable[[int, T], None] = lambda *_: None,  # gets each as it comes, with its place
) -> list[T]:
    """The results, in order. A task may run twice: Dask repeats those of a worker that died."""
    if scheduler is None or not tasks:
        results = []
        for place, task in enumerate(progress.track(tasks, stage)):
            results.append(task())
            on_result(place, results[-1])
        return results
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{scheduler}' ({first_line(error)}). "
            "Start one with `dask scheduler`, or drop --scheduler."
        ) from error
    with client, client.as_current():
        progress.report(f"{stage}: waiting for a worker")
        futures = [client.submit(task, pure=False) for task in tasks]
        pending = set(futures)
        while pending:
            _require_worker(client)
            progress.report(stage, len(tasks) - len(pending), len(tasks))
            with suppress(TimeoutError):
                distributed.wait(pending, _POLL_SECONDS, "FIRST_COMPLETED")
            for future in [each for each in pending if each.done()]:
                pending.remove(future)
                try:
                    on_result(futures.index(future), future.result())  # a failure ends the run
                except distributed.KilledWorker as error:
                    raise InputError(
                        "One task killed several workers, most likely for lack of memory. "
                        "Give the workers more, and run the command again."
                    ) from error
        progress.report(stage, len(tasks), len(tasks))
        return list(client.gather(futures))


def _require_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, _WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError(
            f"The cluster has had no worker for {_WORKER_SECONDS // 60} minutes. Start workers "
            "(on Slurm, check the walltime) and run the command again: finished work is kept."
        ) from error
