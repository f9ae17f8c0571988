"""Results go to stdout and progress to stderr. Users' text is never read as markup."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from rich import box
from rich.bar import Bar
from rich.console import Console, Group
from rich.live import Live
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from layerscope import progress

_FEWEST_POINTS = 5  # of a curve, however low the terminal
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a terminal would act on these


def escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def tell(text: str) -> None:
    print(escaped(text))


def say(text: str) -> None:
    print(escaped(text), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        tell(f"Note: {note}")


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    if not rows:
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name, value in rows[0].items():
        justify: Any = "left" if isinstance(value, str) else "right"
        table.add_column(Text(escaped(name.replace("_", " "))), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row.values()))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as drawn:
        console.print(table)
    print(*(line.rstrip() for line in drawn.get().splitlines()), sep="\n")


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else escaped(str(value))


@contextmanager
def progress_bars() -> Iterator[None]:
    """On a terminal, bars and the growing curve; in a log, a line for each tenth of a stage and
    for each point."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    console = Console(stderr=True)
    bars = Progress(*columns, console=console)
    live = Live(bars, console=console, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}
    tenths: dict[str, int] = {}
    curves: dict[str, dict[int, progress.Point]] = {}

    def show(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done, total=total)
        if not console.is_terminal and done and tenths.get(stage) != 10 * done // total:
            tenths[stage] = 10 * done // total
            say(f"{stage}: {done} of {total}")

    def draw(point: progress.Point) -> None:
        if console.is_terminal:
            (curve := curves.setdefault(point.part, {}))[point.layer] = point
            room = max(_FEWEST_POINTS, console.height - len(tasks) - 2)
            live.update(Group(bars, _curve(sorted(curve.values()), room)), refresh=True)
        else:
            say(f"{point.part}: {_said(point)}" if point.part else _said(point))

    with live if console.is_terminal else nullcontext(), progress.listen(show, draw):
        try:
            yield
        finally:
            live.update(bars)  # the result's table takes the curve's place


def _said(point: progress.Point) -> str:
    overlap = "" if point.overlap is None else f", overlap {_cell(point.overlap)}"
    return f"Layer {point.layer}: ID {_cell(point.id)}{overlap}"


def _curve(points: Sequence[progress.Point], room: int) -> Table:
    highest, table = max(point.id or 0 for point in points) or 1, Table.grid(padding=(0, 2))
    for point in points[-room:]:
        table.add_row(Bar(highest, 0, point.id or 0, width=30, color="cyan"), Text(_said(point)))
    return table


def print_done(facts: dict[str, Any], sentence: str, as_json: bool) -> None:
    tell(json.dumps(facts) if as_json else sentence)
