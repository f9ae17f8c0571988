"""Commands on finished runs and the workspace."""

from pathlib import Path
from typing import Annotated

import typer

import layerscope
from layerscope import catalog
from layerscope.cli import output
from layerscope.cli.command import Json, RunName, WorkspacePath, command


@command("runs")
def runs(workspace: WorkspacePath = None, json: Json = False) -> None:
    """List the runs of the workspace and the gallery."""
    from layerscope.results.library import all_runs

    found, faults = all_runs(workspace)
    rows = [
        {"run": run.id, "kind": run.kind, "name": run.name, "items": run.manifest["data"]["items"]}
        | {"created": run.manifest["created"], "precomputed": run.in_gallery}
        for run in found
    ]
    if json:
        own = [row for row in rows if not row["precomputed"]]
        gallery = [row for row in rows if row["precomputed"]]
        output.print_json({"runs": own, "gallery": gallery, "notes": faults})
        return
    for row in rows:
        row["created"] = "gallery" if row.pop("precomputed") else str(row["created"])[:10]
    output.print_table(rows)
    output.print_notes(faults if rows or faults else ["No runs yet. Try `layerscope demo`."])


@command("show")
def show(
    run: RunName,
    state: Annotated[int | None, typer.Option(help="List this state's words.")] = None,
    workspace: WorkspacePath = None,
    json: Json = False,
) -> None:
    """Print a run's results."""
    from layerscope.results.library import states_run
    from layerscope.results.run import records

    if state is None:
        output.print_summary(layerscope.load(run, workspace).summary(), json)
    elif json:
        output.print_json(
            {"state": state, "words": records(states_run(run, workspace).words(state))}
        )
    else:
        output.print_table(records(states_run(run, workspace).words(state)))


@command("export")
def export(
    run: RunName,
    path: Annotated[
        Path | None,
        typer.Argument(help=".zip: the run; .csv, .json, .parquet: a table; .npz; .graphml."),
    ] = None,
    layer: Annotated[str | None, typer.Option(help="Write this layer's vectors and ids.")] = None,
    table: Annotated[str | None, typer.Option(help="Default: the curves or the states.")] = None,
    slim: Annotated[bool, typer.Option("--slim", help="Leave out the corpus text.")] = False,
    workspace: WorkspacePath = None,
    json: Json = False,
) -> None:
    """Write a run, one of its tables, its network or a layer's vectors to a file."""
    from layerscope.results.export import export

    found = layerscope.load(run, workspace)
    suffix = f"-layer-{layer}.npz" if layer is not None else f"-{table}.csv" if table else ".zip"
    path = path or Path(found.id + suffix)
    export(found, path, layer=layer, table=table, slim=slim)
    output.print_done({"run": found.id, "path": str(path)}, f"Wrote {path}", json)


@command("report")
def report(
    runs: Annotated[list[str], typer.Argument(help="Ids or names of runs.")],
    out: Annotated[Path, typer.Option("-o", "--output", help="File to write.")] = Path(
        "report.html"
    ),
    workspace: WorkspacePath = None,
) -> None:
    """Write one self-contained HTML file with charts, tables and methods."""
    from layerscope.results.report import report
    from layerscope.store.files import write_bytes

    found = {run.id: run for run in (layerscope.load(name, workspace) for name in runs)}
    write_bytes(out, report(list(found.values())).encode())
    print(f"Wrote {out}")


@command("rm")
def remove(run: RunName, workspace: WorkspacePath = None, json: Json = False) -> None:
    """Remove a run. Its cached arrays and your marks stay."""
    from layerscope.store.workspace import Workspace

    run_id = Workspace.locate(workspace).remove(run)
    output.print_done({"run": run_id}, f"Removed run {run_id}", json)


@command("cache")
def cache(
    prune: Annotated[bool, typer.Option("--prune", help="Remove the cached arrays.")] = False,
    workspace: WorkspacePath = None,
    json: Json = False,
) -> None:
    """Show the workspace's sizes. Pruning never removes runs or marks."""
    from layerscope.store.files import readable_size
    from layerscope.store.workspace import Workspace

    place = Workspace.locate(workspace)
    freed = place.prune() if prune else 0
    sizes = place.sizes()
    if json:
        output.print_json({"workspace": str(place.root), "bytes": sizes, "freed": freed})
        return
    print(f"Workspace {place.root}" + f"; freed {readable_size(freed)}" * prune)
    output.print_table([{"part": part, "size": readable_size(n)} for part, n in sizes.items()])


@command("models")
def models(json: Json = False) -> None:
    """List the short names of models. Any hub id or folder works too."""
    rows = [{"name": name, **entry._asdict()} for name, entry in catalog.MODELS.items()]
    if json:
        output.print_json({"models": rows})
    else:
        output.print_table([{k: v for k, v in row.items() if k != "hub_id"} for row in rows])
