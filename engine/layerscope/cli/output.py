"""Results go to stdout and progress to stderr. Users' text is never read as markup."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from layerscope import progress


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}")


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    if not rows:
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name, value in rows[0].items():
        justify: Any = "left" if isinstance(value, str) else "right"
        table.add_column(Text(name.replace("_", " ")), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row.values()))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as drawn:
        console.print(table)
    print(*(line.rstrip() for line in drawn.get().splitlines()), sep="\n")


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else str(value)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Bars on a terminal; in a log, a line for each tenth of a stage."""
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    console = Console(stderr=True)
    tasks: dict[str, TaskID] = {}
    tenths: dict[str, int] = {}

    with Progress(
        *columns, console=console, redirect_stdout=False, disable=not console.is_terminal
    ) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done, total=total)
            if not console.is_terminal and done and tenths.get(stage) != 10 * done // total:
                tenths[stage] = 10 * done // total
                say(f"{stage}: {done} of {total}")

        with progress.listen(show):
            yield


def print_summary(summary: dict[str, Any], as_json: bool) -> None:
    """Of a profile, a states run or a grounding."""
    if as_json:
        print_json(summary)
        return
    if "layers" in summary:
        print(
            f"Run {summary['run']}: {summary['model'] or 'imported vectors'}, "
            f"{summary['items']:,} items, k = {summary['k']}"
        )
        print_table(summary["layers"])
        _print_findings(summary)
    else:
        of = f" of {summary['states']:,}" if "states" in summary else ""
        print(f"Run {summary['run']}: {summary['active_states']:,}{of} states are active")
        kmeans, word = (summary["baselines"][name] for name in ("kmeans", "word"))
        print_table(
            [
                {"tags": tags, **scores}
                | {
                    "k-means accuracy": kmeans[tags]["accuracy"],
                    "word accuracy": word[tags]["accuracy"],
                }
                for tags, scores in summary["grounding"].items()
            ]
        )
    print_notes(summary["notes"])


def _print_findings(summary: dict[str, Any]) -> None:
    phases, best = summary["phases"], summary["suggested"]
    found = [f"peak at layer {phases['peak']}"] if phases["peak"] is not None else []
    found += [
        f"{name} {phases[name][0]} to {phases[name][1]}"
        for name in ("plateau", "ascent")
        if phases[name]
    ]
    print(f"Phases: {', '.join(found) or 'none'}")
    if best:
        basis = (
            "a heuristic: the lowest ID after the peak"
            if best["heuristic"]
            else f"best overlap with '{summary['label']}'"
        )
        gain = (
            ""
            if best["nn_gain"] is None
            else f"; 1-NN accuracy {best['nn_gain']:+.3f} over the last layer"
        )
        print(f"Suggested layer: {best['layer']} ({basis}{gain})")


def print_done(facts: dict[str, Any], sentence: str, as_json: bool) -> None:
    print(json.dumps(facts) if as_json else sentence)
