"""Real processes that start at once, as forks of one that has imported torch and transformers.

Where it matters what a process imports, or what it reads as it does so, use `processes`.
"""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import tempfile
from multiprocessing import forkserver
from pathlib import Path

from layerscope.cli import main
from layerscope.startup import collect_seldom

_PRELOADED = [
    __name__,
    "layerscope.api.runs",
    "layerscope.models.loading",
    "layerscope.pipelines.states.compute",
    "transformers.models.auto.tokenization_auto",
    "transformers.models.bert.modeling_bert",
]
collect_seldom()  # for the server, which imports this module first


def server():
    """Whoever else uses multiprocessing's "forkserver" from now on shares it."""
    forkserver.set_forkserver_preload(_PRELOADED)
    forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


class Fork:
    """Calls a function of a module in tests/support."""

    def __init__(self, function, *arguments):
        self._folder = tempfile.TemporaryDirectory()
        self._outputs = [Path(self._folder.name, name) for name in ("stdout", "stderr")]
        given = (dict(os.environ), self._outputs, function, arguments)
        self._process = server().Process(target=_enter, args=given, daemon=True)
        self._process.start()

    def is_running(self):
        return self._process.is_alive()

    def result(self):
        self._process.join(600)
        assert not self.is_running(), "gave up waiting"
        printed = (path.read_text() for path in self._outputs)
        return subprocess.CompletedProcess((), self._process.exitcode, *printed)


def _enter(environment, outputs, function, arguments):
    os.environ.clear()
    os.environ.update(environment)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    function(*arguments)


def command(*words):
    sys.argv = ["layerscope", *map(str, words)]
    main()


def signal_at(how, count, pattern):
    """This process gets the signal just before the `count`th file of that name is put in place."""
    seen = []

    def watch(event, arguments):
        if event == "os.rename" and Path(arguments[1]).match(f"{pattern}.safetensors"):
            seen.append(arguments[1])
            if len(seen) == count:
                signal.raise_signal(how)

    sys.addaudithook(watch)


def interrupted_command(how, pattern, *words):
    signal_at(how, 2, pattern)
    command(*words)


def command_with_small_files(*words):
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
    command(*words)


def batches_when_short_of_memory(folder):
    """Prints the size of each batch that is tried, of 100 items."""
    import numpy as np
    import psutil

    from layerscope.models import extraction, identity, loading
    from layerscope.options import ModelOptions
    from tests.support import corpus

    model = loading.load(identity.identify(str(folder), ModelOptions()), "text")
    items = model.encoder.encode(corpus.sentences(100))
    ample = extraction.pooled_layers(model, items, "norm", "mean")
    sizes, collate = [], model.encoder.collate
    model.encoder.collate = lambda part: sizes.append(len(part)) or collate(part)
    room = psutil.Process().memory_info().vms + 200_000_000
    resource.setrlimit(resource.RLIMIT_AS, (room, room))
    scarce = extraction.pooled_layers(model, items, "norm", "mean")
    np.testing.assert_allclose(scarce, ample, atol=1e-4)
    print(*sizes)
