"""Look inside transformers: layer geometry and latent states."""

import importlib
from typing import TYPE_CHECKING, Any

from layerscope.errors import InputError

if TYPE_CHECKING:
    from layerscope.pipelines.direct import overlap, twonn
    from layerscope.pipelines.ground import ground
    from layerscope.pipelines.induce import induce_states
    from layerscope.pipelines.profile import import_arrays, profile
    from layerscope.pipelines.search import search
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
    "ground": "pipelines.ground",
    "import_arrays": "pipelines.profile",
    "induce_states": "pipelines.induce",
    "load": "results.library",
    "overlap": "pipelines.direct",
    "profile": "pipelines.profile",
    "search": "pipelines.search",
    "twonn": "pipelines.direct",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'layerscope' has no attribute '{name}'")
    return getattr(importlib.import_module(f"layerscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
