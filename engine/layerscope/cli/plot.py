"""The figure for a paper."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import layerscope
from layerscope.cli import output
from layerscope.cli.command import Json, WorkspacePath, command
from layerscope.errors import InputError


@command("plot")
def plot(
    runs: Annotated[list[str], typer.Argument(help="Ids or names of profiles or of series.")],
    y: Annotated[
        list[str] | None, typer.Option("-y", help="A measure; repeat it for panels. Default: id.")
    ] = None,
    out: Annotated[Path, typer.Option("-o", "--output", help=".pdf, .svg or .png.")] = Path(
        "figure.pdf"
    ),
    x: Annotated[
        Literal["layer", "depth"] | None,
        typer.Option("-x", help="Default: layer, or relative depth if the models' depths differ."),
    ] = None,
    k: Annotated[int | None, typer.Option("-k", help="Default: each run's own.")] = None,
    label: Annotated[str | None, typer.Option(help="Default: each run's own.")] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Add the published curves that match.")
    ] = False,
    heat_map: Annotated[
        bool, typer.Option("--heat-map", help="Draw a row of cells for each run.")
    ] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Draw how far two runs agree at each depth.")
    ] = False,
    width: Annotated[float, typer.Option(help="In inches; the default is a column's.")] = 3.3,
    workspace: WorkspacePath = None,
    json: Json = False,
) -> None:
    """Draw profiles as a figure for a paper, and print its caption."""
    from layerscope.results.share import pictures
    from layerscope.store.files import write_bytes

    if (form := out.suffix.lower().lstrip(".")) not in pictures.FORMATS:
        raise InputError(f"Cannot write a figure to '{out}'. End its name in .pdf, .svg or .png.")
    choices: Any = {"x": x, "k": k, "label": label, "published": published, "heat_map": heat_map}
    if not diff:
        chart = layerscope.compare(runs, y or "id", **choices, width=width, workspace=workspace)
    elif len(runs) != 2 or y or any(choices.values()):
        raise InputError("--diff takes two runs, and no other choice than --width and the file.")
    else:
        chart = layerscope.diff(runs[0], runs[1], workspace=workspace).chart(width)
    write_bytes(out, pictures.picture(chart, form))
    said = {"path": str(out), "caption": chart.description, "notes": chart.usermeta["notes"]}
    output.print_done(said, f"Wrote {out}", json)
    if not json:
        output.tell(f"Caption: {chart.description}")
        output.print_notes(said["notes"])
