"""Commands on finished runs and the workspace."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import layerscope
from layerscope import catalog
from layerscope.cli import output
from layerscope.cli.command import Json, RunName, WorkspacePath, command
from layerscope.errors import InputError

if TYPE_CHECKING:
    from layerscope.results.run import Stored


@command("runs")
def runs(workspace: WorkspacePath = None, json: Json = False) -> None:
    """List the runs and series of the workspace and the gallery."""
    from layerscope.results.library import all_runs, all_series, entries

    # A script gets every run, as well as the series; a reader gets a series as one row.
    found, faults = all_runs(workspace) if json else entries(workspace)
    rows = [_row(each) for each in found]
    if json:
        own = [row for row in rows if not row["precomputed"]]
        gallery = [row for row in rows if row["precomputed"]]
        series = [
            _row(each) | {"runs": [run.id for run in each.runs], "unfinished": each.is_unfinished}
            for each in all_series(workspace)
        ]
        output.print_json({"runs": own, "gallery": gallery, "series": series, "notes": faults})
        return
    for row in rows:
        row["created"] = "gallery" if row.pop("precomputed") else str(row["created"])[:10]
    output.print_table(rows)
    output.print_notes(faults if rows or faults else ["No runs yet. Try `layerscope demo`."])


def _row(entry: "Stored") -> dict[str, Any]:
    from layerscope.results.series import Series, extent

    runs = entry.runs
    return {
        "run": entry.id,
        "kind": f"series of {extent(entry)}" if isinstance(entry, Series) else entry.kind,
        "name": entry.name,
        "items": max((run.record.data.items for run in runs), default=0),
        "created": entry.record.created,
        "precomputed": entry.in_gallery,
    }


@command("show")
def show(
    run: RunName,
    state: Annotated[
        int | None, typer.Option(help="Print this state's name, words, sentences and neighbours.")
    ] = None,
    layer: Annotated[
        str | None, typer.Option(help="List this layer's groups. Default: the suggested layer's.")
    ] = None,
    workspace: WorkspacePath = None,
    json: Json = False,
) -> None:
    """Print the results of a run or a series."""
    from layerscope.cli.summaries import print_profile, print_result, print_state
    from layerscope.results.library import profile_run, states_run

    found = layerscope.load(run, workspace)
    if state is not None and layer is not None:
        raise InputError("--state is for a states run, and --layer for a profile. Give one.")
    if state is None and (found.kind == "profile" or layer is not None):
        print_profile(profile_run(found), layer, json)
    elif state is None:
        print_result(found, json)
    else:
        print_state(states_run(found), state, json)


@command("diff")
def diff(
    a: RunName,
    b: RunName,
    layer: Annotated[str | None, typer.Option(help="A layer of both. Default: all.")] = None,
    layers: Annotated[str | None, typer.Option(help="A layer of each, such as 3,9.")] = None,
    workspace: WorkspacePath = None,
    json: Json = False,
) -> None:
    """Compare two profiles, or two layers of one, item by item."""
    from layerscope.cli.summaries import print_diff

    pair = None if layers is None else [each.strip() for each in layers.split(",")]
    print_diff(layerscope.diff(a, b, layer=layer, layers=pair, workspace=workspace), json)


@command("export")
def export(
    run: RunName,
    path: Annotated[
        Path | None,
        typer.Argument(help=".zip: the run; .csv, .json, .parquet: a table; .npz; .graphml."),
    ] = None,
    layer: Annotated[
        str | None, typer.Option(help="Write this layer's vectors and ids, or its --table.")
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(help="Such as items, suspects, groups or map. Default: curves or states."),
    ] = None,
    slim: Annotated[bool, typer.Option("--slim", help="Leave out the corpus text.")] = False,
    workspace: WorkspacePath = None,
    json: Json = False,
) -> None:
    """Write a run, one of its tables, its network or a layer's vectors to a file."""
    from layerscope.results.share.export import export

    found = layerscope.load(run, workspace)
    stem = found.id if layer is None else f"{found.id}-layer-{layer}"
    path = path or Path(stem + (f"-{table}.csv" if table else ".zip" if layer is None else ".npz"))
    for fault in export(found, path, layer=layer, table=table, slim=slim):
        output.say(f"Warning: {fault}")
    output.print_done({"run": found.id, "path": str(path)}, f"Wrote {path}", json)


@command("report")
def report(
    runs: Annotated[list[str], typer.Argument(help="Ids or names of runs or series.")],
    out: Annotated[Path, typer.Option("-o", "--output", help="File to write.")] = Path(
        "report.html"
    ),
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Add the items' text, thumbnails and sentences.")
    ] = False,
    workspace: WorkspacePath = None,
) -> None:
    """Write one HTML file in which anyone can explore these runs, offline."""
    from layerscope.results.share.report import contents, report
    from layerscope.store.files import readable_size, write_bytes

    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"A report is HTML, so '{out.name}' must end in .html or .htm. "
            "For a figure as .pdf, .svg or .png, use `layerscope plot`."
        )
    found = [layerscope.load(name, workspace) for name in runs]
    with output.progress_bars():
        page = report(found, with_text=with_text).encode()
    write_bytes(out, page)
    output.tell(f"Wrote {out} ({readable_size(len(page))}). {contents(found, with_text=with_text)}")


@command("rename")
def rename(
    run: RunName,
    name: Annotated[str, typer.Argument(help="The new name; '' restores the default.")],
    workspace: WorkspacePath = None,
    json: Json = False,
) -> None:
    """Give a run or a series another name."""
    found = layerscope.load(run, workspace)
    found.workspace.user.rename(found.id, name)
    output.print_done({"run": found.id, "name": found.name}, f"{found.id}: {found.name}", json)


@command("rm")
def remove(run: RunName, workspace: WorkspacePath = None, json: Json = False) -> None:
    """Remove a run, or a series with the runs made for it. Cached arrays and your marks stay."""
    from layerscope.store.workspace import Workspace

    run_id, notes = Workspace.locate(workspace).remove(run)
    output.print_done({"run": run_id, "notes": notes}, f"Removed run {run_id}", json)
    output.print_notes([] if json else notes)


@command("cache")
def cache(
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove cached arrays and unused uploads.")
    ] = False,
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
    output.tell(f"Workspace {place.root}" + (f"; freed {readable_size(freed)}" if prune else ""))
    output.print_table([{"part": part, "size": readable_size(n)} for part, n in sizes.items()])


@command("models")
def models(json: Json = False) -> None:
    """List the short names of models. Any hub id or folder works too."""
    rows = [{"name": name, **entry._asdict()} for name, entry in catalog.MODELS.items()]
    if json:
        output.print_json({"models": rows})
    else:
        output.print_table([{k: v for k, v in row.items() if k != "hub_id"} for row in rows])
