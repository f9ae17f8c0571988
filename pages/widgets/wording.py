"""Messages name flags and commands. The dashboard says what it calls them."""

from layerscope.errors import worded
from layerscope.jobs.requests import NEW_RUNS, Import, States
from layerscope.options import flag, label

_NOT_OFFERED = ("workspace", "trust_remote_code")
OFFERED = {
    name: each
    for request in (*NEW_RUNS, Import)
    for name, each in request.takes.declared().items()
    if name not in _NOT_OFFERED
}
_HERE = {
    **{flag(name): f"“{label(name)}”" for name in OFFERED},
    **{flag(f"no_{name}"): f"“{label(name)}: off”" for name in OFFERED},
    "--each": "“Options to vary”",
    "`layerscope models`": "the menu of models",
    "`layerscope profile`": f"“{Import.title}”",
    "`layerscope import`": f"“{Import.title}”, which takes vectors as its data",
    "`layerscope states`": f"“{States.title}”",
    "`layerscope swap`": "a swap, under a sentence on Transitions,",
    "`layerscope show`": "Word lists",
    "`layerscope runs`": "Home",
    "`layerscope export RUN run.zip`": "“Export” on a run's card",
    "`layerscope cache`": "the workspace's folder “arrays”, which is only a cache",
    "`layerscope cache --prune`": "an emptier disk",
}


def reworded(message: str) -> str:
    elsewhere = "" if "command line" in message else " (on the command line)"
    return worded(message, lambda name: _HERE.get(name, name + elsewhere))
