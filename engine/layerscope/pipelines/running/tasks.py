"""Runs a list of plain task functions, here or on a Dask cluster that shares the workspace."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from layerscope import progress
from layerscope.errors import InputError, first_line, import_extra

T = TypeVar("T")

_CONNECT_SECONDS = 15


def run_tasks(
    tasks: Sequence[Callable[[], T]], stage: str, scheduler: str | None = None
) -> list[T]:
    """The results, in order. A task may run twice: Dask repeats those of a worker that died."""
    if scheduler is None or not tasks:
        return [task() for task in progress.track(tasks, stage)]
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{scheduler}' ({first_line(error)}). "
            "Start one with `dask scheduler`, or drop --scheduler."
        ) from error
    with client:
        progress.report(f"{stage}: waiting for a worker")
        client.wait_for_workers(1)
        futures = [client.submit(task, pure=False) for task in tasks]
        progress.report(stage, 0, len(tasks))
        for done, future in enumerate(distributed.as_completed(futures, loop=client.loop), 1):
            try:
                future.result()  # a failure ends the run at once
            except distributed.KilledWorker as error:
                raise InputError(
                    "One task killed several workers, most likely for lack of memory. "
                    "Give the workers more, and run the command again."
                ) from error
            progress.report(stage, done, len(tasks))
        return list(client.gather(futures))
