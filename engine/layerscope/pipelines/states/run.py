"""Latent states of a layer: one run, a series of them, or the paper's conditions."""

from dataclasses import replace
from typing import Any

from layerscope.options import StatesOptions
from layerscope.pipelines.running import estimate
from layerscope.pipelines.running.series import (
    Each,
    is_series,
    plan_members,
    plan_series,
    run_series,
)
from layerscope.pipelines.running.source import Source, source_name
from layerscope.pipelines.states.plan import StatesPlan, plan_states
from layerscope.results.series import Series
from layerscope.results.states import StatesRun
from layerscope.store.folder import Folder

CONDITIONS: dict[str, dict[str, Any]] = {
    "positional": {"control": "positional"},
    "random": {"control": "random"},
    "layer 0": {"layer": 0},
    "last layer": {"layer": "last"},
}


def induce_states(model: Any, data: Any, *, each: Each = None, **options: Any) -> Any:
    """Train a CRF-VAE on one layer's token vectors, and decode, count and ground its states.

    `model`, `data` and `each` are as for `profile`, and so the result is a run or a series.
    `options` are the fields of `StatesOptions`: the flags of `layerscope states`, with underscores.
    """
    chosen = StatesOptions.of(options)
    if is_series(model, each):
        series = plan_series("states", plan_states, model, Source(data), chosen, each)
        return run_series(series, execute)
    return execute(plan_states(model, Source(data), chosen))


def induce_conditions(model: Any, data: Any, **options: Any) -> Series:
    """The paper's conditions on one corpus, with a note on any that the model cannot give."""
    chosen, source, variants = StatesOptions.of(options), Source(data), []
    for condition, settings in CONDITIONS.items():
        name = chosen.name and f"{chosen.name}, {condition}"
        variants.append(({"condition": condition}, model, replace(chosen, name=name, **settings)))
    command = chosen.command("conditions", source_name(model, "MODEL"), source.name)
    return run_series(plan_members(plan_states, variants, source, command, chosen.name), execute)


def execute(plan: StatesPlan) -> StatesRun:
    def compute() -> Folder:
        memory = estimate.needs(plan.spec, plan.corpus, training_epochs=1).memory
        estimate.require(0, 0 if plan.options.scheduler else memory, plan.path)

        from layerscope.pipelines.states.compute import compute_states

        return compute_states(plan)

    folder, remarks = plan.fulfil(compute)
    return StatesRun(folder, plan.workspace, remarks)
