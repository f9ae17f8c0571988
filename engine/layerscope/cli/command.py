"""Turns a function and a dataclass of options into a command."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import Field, fields
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
import typer

from layerscope.cli import output
from layerscope.errors import InputError, is_out_of_memory
from layerscope.options import Options, ReadOptions, flag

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

_READING = {each.name for each in fields(ReadOptions)} - {"workspace", "seed", "label", "limit"}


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


def varied(each: list[str] | None, options: type[Options]) -> dict[str, list[Any]]:
    """The values of --each in their options' types. What does not fit is refused further on."""
    kinds: dict[str, Any] = {one.name: one.type for one in fields(options)}
    values: dict[str, list[Any]] = {}
    for given in each or []:
        option, _, listed = given.partition("=")
        name = option.strip().lstrip("-").replace("-", "_")
        for text in filter(None, map(str.strip, listed.split(","))):
            values.setdefault(name, []).append(_typed(text, kinds.get(name, str)))
        values.setdefault(name, [])
    return values


def _typed(text: str, kind: Any) -> Any:
    kinds = get_args(kind) or (kind,)
    if text == "none" and type(None) in kinds:
        return None
    for plain in (one for one in (bool, int, float) if one in kinds):
        with suppress(msgspec.ValidationError):
            return msgspec.convert(text, plain, strict=False)
    return text


def command(
    name: str, options: type[Options] | None = None, without: tuple[str, ...] = ()
) -> Callable[[Callable[..., None]], None]:
    """The function's `**options` receives the flags that differ from their defaults."""

    def register(function: Callable[..., None]) -> None:
        own = [p for p in inspect.signature(function).parameters.values() if p.name != "options"]
        flags = [
            _parameter(f) for f in (fields(options) if options else ()) if f.name not in without
        ]
        defaults = {each.name: each.default for each in flags}

        def run(**given: Any) -> None:
            chosen = {k: v for k, v in given.items() if k not in defaults or v != defaults[k]}
            chosen |= {
                k: tuple(v) for k, v in chosen.items() if k in defaults and isinstance(v, list)
            }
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
