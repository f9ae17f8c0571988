"""Commands that read data or run a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import layerscope
from layerscope.cli import output
from layerscope.cli.command import Data, Each, Json, Model, RunName, command
from layerscope.errors import InputError
from layerscope.options import (
    ConditionsOptions,
    GeometryOptions,
    GroundOptions,
    MeasureOptions,
    ProfileOptions,
    ReadOptions,
    ReuseOptions,
    SearchOptions,
    StatesOptions,
    flag,
)


def _print(result: Any, json: bool, remarks: Sequence[str] = ()) -> None:
    from layerscope.cli.summaries import print_result

    print_result(result, json, remarks)


@command("profile", ProfileOptions)
def profile(
    model: Model, data: Data, each: Each = None, json: Json = False, **options: Any
) -> None:
    """Intrinsic dimension and neighbourhood overlap at every layer."""
    with output.progress_bars():
        run = layerscope.profile(model, data, each=ProfileOptions.varied(each or []), **options)
    _print(run, json)


@command("import", GeometryOptions)
def import_(
    arrays: Annotated[str, typer.Argument(help="A file of vectors, or an exported run.")],
    items: Annotated[str | None, typer.Option(help="Table with a row for each item.")] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Measure vectors (layers x items x width) without a model, or add an exported run."""
    from layerscope.store.bundle import is_bundle, read_bundle
    from layerscope.store.workspace import Workspace

    if is_bundle(Path(arrays)):
        idle = [flag(name) for name in options if name not in ("workspace", "name")]
        if items or idle:
            raise InputError(
                f"An exported run is added as it is. Drop {', '.join(idle) or '--items'}."
            )
        workspace = Workspace.locate(options.get("workspace"))
        run_id, notes = read_bundle(Path(arrays), workspace, options.get("name"))
        _print(layerscope.load(run_id, workspace.root), json, notes)
        return
    with output.progress_bars():
        run = layerscope.import_arrays(arrays, items, **options)
    _print(run, json)


@command("measure", MeasureOptions)
def measure(run: RunName, json: Json = False, **options: Any) -> None:
    """Add to a profile the measures that are newer than it. Needs its vectors, and no model."""
    with output.progress_bars():
        gained = layerscope.measure(run, **options)
    _print(gained, json)


@command("states", StatesOptions)
def states(model: Model, data: Data, each: Each = None, json: Json = False, **options: Any) -> None:
    """Induce latent states from one layer with a CRF-VAE."""
    with output.progress_bars():
        run = layerscope.induce_states(
            model, data, each=StatesOptions.varied(each or []), **options
        )
    _print(run, json)


@command("conditions", ConditionsOptions)
def conditions(model: Model, data: Data, json: Json = False, **options: Any) -> None:
    """States under the paper's conditions: positional, random, layer 0, last, untrained."""
    from layerscope.api.runs import induce_conditions

    with output.progress_bars():
        series = induce_conditions(model, data, **options)
    _print(series, json)


@command("ground", GroundOptions)
def ground(run: RunName, data: Data, json: Json = False, **options: Any) -> None:
    """Ground a finished run's states on another tagged corpus."""
    with output.progress_bars():
        grounding = layerscope.ground(run, data, **options)
    _print(grounding, json)


@command("search", SearchOptions)
def search(run: RunName, queries: Data, json: Json = False, **options: Any) -> None:
    """Find the run's nearest items to new sequences, sentences or images."""
    from layerscope.results.run import records

    with output.progress_bars():
        hits = layerscope.search(run, queries, **options)
    if json:
        output.print_json({**hits.attrs, "hits": records(hits)})
        return
    output.tell(f"Nearest items at layer {hits.attrs['layer']}")
    short = hits.assign(item=hits["item"].str.slice(0, 60)) if "item" in hits else hits
    output.print_table(records(short))
    output.print_notes(hits.attrs["notes"])


@command("swap", ReuseOptions)
def swap(
    run: RunName,
    text: Annotated[str, typer.Argument(help="For a masked model, with one [MASK].")],
    at: Annotated[str, typer.Option(help="A word of the text, or a token's number from 1.")],
    to: Annotated[str, typer.Option(help="A state's number or name; none: the mean of all.")],
    json: Json = False,
    **options: Any,
) -> None:
    """Move one token to another state, and see what the model then says."""
    from layerscope.results.run import records
    from layerscope.results.states.effects import finding

    with output.progress_bars():
        table = layerscope.swap(run, text, at=at, to=to, **options)
    if json:
        output.print_json({**table.attrs, "pieces": records(table)})
        return
    output.tell(finding(table))
    output.print_table(records(table.head(10)))
    for way, following in (table.attrs["continuations"] or {}).items():
        output.tell(f"{way:>7}: {following!r}")
    output.print_notes(table.attrs["notes"])


@command("check", ReadOptions)
def check(data: Data, json: Json = False, **options: Any) -> None:
    """Show how data is read: kind, items, columns and notes. Loads no model."""
    from layerscope.pipelines.inputs.check import checked, reading

    with output.progress_bars():
        found = reading(checked(data, **options))
    if json:
        output.print_json(found)
        return
    output.tell(
        f"{found['items']:,} items of kind {found['kind']}; label: {found['label'] or 'none'}"
    )
    output.print_table([{"column": c, "distinct values": n} for c, n in found["columns"].items()])
    output.print_table([{"first items": " ".join(item.split())[:150]} for item in found["preview"]])
    output.print_notes(found["notes"])
