"""Real processes: the command, and waiting for what they do."""

import socket
import subprocess
import sys
import time

COMMAND = [sys.executable, "-m", "layerscope"]


def start(*words, prefix=(), **settings):
    line = [*prefix, *COMMAND, *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(line, **pipes | settings)


def run(*words, **settings):
    process = start(*words, **settings)
    out, err = process.communicate(timeout=600)
    return subprocess.CompletedProcess(words, process.returncode, out, err)


def refusal(result):
    """The message of a command that must end with status 2 and no traceback."""
    assert result.returncode == 2, result.stderr
    assert "Traceback" not in result.stderr
    (message,) = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    return message


def wait_for(condition, seconds=180, pause=0.01):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def stop_workers(workspace):
    import psutil

    for process in psutil.process_iter(["cmdline"]):
        if (process.info["cmdline"] or [])[-2:] == ["layerscope.jobs.worker", str(workspace)]:
            process.kill()
