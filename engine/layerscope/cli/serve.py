"""Commands that start the dashboard."""

import os
import signal
import socket
import subprocess
import sys
from typing import Annotated

import typer

from layerscope.cli import output
from layerscope.cli.command import WorkspacePath, command
from layerscope.errors import InputError
from layerscope.options import ALLOW_WRITES, LOOPBACK
from layerscope.startup import APP_FOLDER

Port = Annotated[
    int | None, typer.Option(min=1, max=65535, help="Default: 8501, or the next free.")
]
Host = Annotated[
    str, typer.Option(help="Address to listen on. Off loopback, the app is read-only.")
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")]
AllowWrites = Annotated[
    bool, typer.Option("--allow-writes", help="Off loopback, let any visitor run jobs and delete.")
]


@command("app")
def app(
    port: Port = None,
    host: Host = LOOPBACK[0],
    no_browser: NoBrowser = False,
    allow_writes: AllowWrites = False,
    workspace: WorkspacePath = None,
) -> None:
    """Start the dashboard."""
    _require_free(host, port)
    _become_server(port, host, no_browser, allow_writes, workspace)


@command("demo")
def demo(
    port: Port = None,
    host: Host = LOOPBACK[0],
    no_browser: NoBrowser = False,
    workspace: WorkspacePath = None,
) -> None:
    """Compute the built-in example in the background, with the dashboard open meanwhile."""
    from layerscope.jobs.demo import start_demo
    from layerscope.jobs.queue import Queue
    from layerscope.store.workspace import Workspace

    _require_free(host, port)
    queued = start_demo(Queue(Workspace.locate(workspace)))
    output.say(f"Demo jobs to do: {queued}." if queued else "The demo is already computed.")
    _become_server(port, host, no_browser, False, workspace)


def _require_free(host: str, port: int | None) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port or 0), family=family).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port or 8501} ({error.strerror}). "
            "Use another --port or --host."
        ) from error


def _become_server(
    port: int | None, host: str, no_browser: bool, allow_writes: bool, workspace: str | None
) -> None:
    flags = [f"--server.address={host}", "--browser.gatherUsageStats=false"]
    flags += [f"--server.port={port}"] if port else []
    flags += ["--server.headless=true"] if no_browser else []
    flags += ["--server.allowedHosts=*"] if host not in LOOPBACK else []
    if workspace:
        os.environ["LAYERSCOPE_WORKSPACE"] = workspace
    os.environ[ALLOW_WRITES] = "1" if allow_writes else ""
    script = str(APP_FOLDER / "app.py")
    line = [sys.executable, "-P", "-m", "streamlit", "run", script, *flags]
    if sys.platform == "win32":  # where execv gives the terminal back, and splits paths at spaces
        server = subprocess.Popen(line)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the server, which then ends
        raise typer.Exit(server.wait())
    os.execv(sys.executable, line)
