"""Look inside transformers: layer geometry and latent states."""

import importlib
from typing import TYPE_CHECKING, Any

from layerscope.errors import InputError

if TYPE_CHECKING:
    from layerscope.pipelines.profile.direct import overlap, twonn
    from layerscope.pipelines.profile.run import import_arrays, profile
    from layerscope.pipelines.profile.search import search
    from layerscope.pipelines.states.ground import ground
    from layerscope.pipelines.states.run import induce_states
    from layerscope.results.library import load

__all__ = [
    "InputError",
    "ground",
    "import_arrays",
    "induce_states",
    "load",
    "overlap",
    "profile",
    "search",
    "twonn",
]

# Imported on first use, so that `layerscope --help` and the dashboard start quickly.
_HOMES = {
    "ground": "pipelines.states.ground",
    "import_arrays": "pipelines.profile.run",
    "induce_states": "pipelines.states.run",
    "load": "results.library",
    "overlap": "pipelines.profile.direct",
    "profile": "pipelines.profile.run",
    "search": "pipelines.profile.search",
    "twonn": "pipelines.profile.direct",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'layerscope' has no attribute '{name}'")
    return getattr(importlib.import_module(f"layerscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
