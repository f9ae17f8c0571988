"""Turns a function and a dataclass of options into a command."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import Field
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from layerscope.cli import output
from layerscope.errors import InputError, is_out_of_memory
from layerscope.options import Options, ReadOptions, flag
from layerscope.startup import reuse_memory

app = typer.Typer(
    help="Look inside transformers: layer geometry and latent states.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Model = Annotated[
    str,
    typer.Argument(
        help="Short name, hub id, folder or fair-esm .pt file. A,B or 'out/checkpoint-*': a series."
    ),
]
Each = Annotated[
    list[str] | None,
    typer.Option("--each", metavar="OPTION=V1,V2", help="A series: one run for each value."),
]
Data = Annotated[str, typer.Argument(help="A file, a folder of images, or a built-in name.")]
RunName = Annotated[str, typer.Argument(help="Id, start of the id, or name of a run.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
WorkspacePath = Annotated[str | None, typer.Option(help="Folder for runs and cached arrays.")]

_READING = set(ReadOptions.names()) - {"workspace", "seed", "label", "limit"}


def _parameter(each: Field[Any]) -> inspect.Parameter:
    default: Any = each.default
    members = set(get_args(each.type)) or {each.type}
    kind: Any = str | None
    if default == ():
        kind, default = list[str] | None, None
    elif get_origin(each.type) is Literal or members <= {bool, int, float, type(None)}:
        kind = each.type
    panel = "Reading the data" if each.name in _READING else None
    spelling = flag(each.name)
    if bool in members and default is not False:
        spelling += "/" + flag(f"no_{each.name}")
    option = typer.Option(spelling, help=each.metadata["help"], rich_help_panel=panel)
    return inspect.Parameter(
        each.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind, option],
    )


def command(
    name: str, options: type[Options] | None = None
) -> Callable[[Callable[..., None]], None]:
    """The function's `**options` receives the flags that differ from their defaults."""

    def register(function: Callable[..., None]) -> None:
        own = [p for p in inspect.signature(function).parameters.values() if p.name != "options"]
        flags = list(map(_parameter, options.declared().values())) if options else []
        defaults = {each.name: each.default for each in flags}

        def run(**given: Any) -> None:
            chosen = {k: v for k, v in given.items() if k not in defaults or v != defaults[k]}
            chosen |= {
                k: tuple(v) for k, v in chosen.items() if k in defaults and isinstance(v, list)
            }
            if options:  # it computes; the dashboard's server should give its memory back
                reuse_memory()
            try:
                function(**chosen)
            except KeyboardInterrupt:
                output.say("Stopped. Finished work is kept: the same command resumes it.")
                sys.exit(130)
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
                raise InputError("Out of memory. Use --limit, or a smaller model.") from error

        run.__doc__ = function.__doc__
        vars(run)["__signature__"] = inspect.Signature(own + flags)
        run.__annotations__ = {each.name: each.annotation for each in own + flags}
        app.command(name)(run)

    return register
