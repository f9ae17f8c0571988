"""Finds a finished run's model again, to put new items through it."""

from dataclasses import replace
from typing import Any

from layerscope.errors import InputError
from layerscope.models.identity import ModelSpec, identify
from layerscope.options import ModelOptions, ReuseOptions
from layerscope.store.folder import Folder
from layerscope.store.manifest import RunManifest


def model_of(run: Folder, options: ReuseOptions) -> ModelSpec:
    """Whether to trust remote code is never taken from a stored run."""
    stored = run.record_of(RunManifest).model
    if stored is None:
        raise InputError(f"Run {run.path.name} holds imported vectors, so it has no model to run.")
    if stored.origin == "memory" and options.model is None:
        raise InputError("This run was made from a loaded model. Pass it again as model=.")
    same: dict[str, Any] = {"dtype": stored.dtype, "chat": stored.chat}
    if stored.untrained_seed is not None:
        same |= {"untrained": True, "seed": stored.untrained_seed}
    if stored.origin == "hub" and options.model is None:
        same["revision"] = stored.revision
    settings = ModelOptions(**same, **options.pick("device", "device_map", "trust_remote_code"))
    spec = identify(stored.source if options.model is None else options.model, settings)
    if spec.revision != stored.revision:
        raise InputError(
            f"The weights of '{spec.name}' are not those of run {run.path.name}. "
            "Pass the original with --model, or compute the run again."
        )
    return replace(spec, max_tokens=stored.max_tokens)
