"""Arguments in, tables or JSON out. Commands import the engine only when they run."""

import sys

from layerscope.cli import compute, manage, output, plot, serve
from layerscope.cli.command import app
from layerscope.errors import InputError
from layerscope.startup import collect_seldom

__all__ = ["compute", "main", "manage", "plot", "serve"]  # importing these registers their commands


def main() -> None:
    collect_seldom()
    try:
        app(prog_name="layerscope")
    except InputError as error:
        output.say(f"Error: {error}")
        sys.exit(2)
