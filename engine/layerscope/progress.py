"""Progress reports. The engine reports; the command line and the job worker listen."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

T = TypeVar("T")
Listener = Callable[[str, int, int], None]  # stage, steps done, steps in all


class Point(NamedTuple):
    """A layer of a running profile. It comes with its ID, and again once its overlap is known."""

    part: str  # as `part` names it; empty for a run alone
    layer: int
    last: int  # the run's last layer
    id: float | None
    overlap: float | None  # with the labels


OnPoint = Callable[[Point], None]

_listeners: ContextVar[tuple[Listener, OnPoint]] = ContextVar(
    "listeners", default=(lambda *_: None, lambda _: None)
)


@contextmanager
def listen(listener: Listener, on_point: OnPoint | None = None) -> Iterator[None]:
    token = _listeners.set((listener, on_point or (lambda _: None)))
    try:
        yield
    finally:
        _listeners.reset(token)


@contextmanager
def part(label: str) -> Iterator[None]:
    """Names the stages and points within, which would otherwise repeat those of the part before."""
    outer, on_point = _listeners.get()
    with listen(
        lambda stage, done, total: outer(f"{label}: {stage}", done, total),
        lambda each: on_point(each._replace(part=f"{label}: {each.part}" if each.part else label)),
    ):
        yield


def point(measured: Point) -> None:
    _listeners.get()[1](measured)


def report(stage: str, done: int = 0, total: int = 1) -> None:
    _listeners.get()[0](stage, done, total)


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
