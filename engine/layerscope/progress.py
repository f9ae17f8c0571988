"""Progress reports. The engine reports; the command line and the job worker listen."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, int, int], None]  # stage, steps done, steps in all

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listen(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def part(label: str) -> Iterator[None]:
    """Names the stages within, which would otherwise repeat those of the part before."""
    outer = _listener.get() or (lambda *_: None)
    with listen(lambda stage, done, total: outer(f"{label}: {stage}", done, total)):
        yield


def report(stage: str, done: int = 0, total: int = 1) -> None:
    if listener := _listener.get():
        listener(stage, done, total)


@contextmanager
def step(stage: str) -> Iterator[None]:
    report(stage, 0)
    yield
    report(stage, 1)


def track(steps: Sequence[T], stage: str) -> Iterator[T]:
    for done, each in enumerate(steps):
        report(stage, done, len(steps))
        yield each
    if steps:
        report(stage, len(steps), len(steps))
