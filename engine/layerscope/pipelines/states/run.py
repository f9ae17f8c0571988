"""Latent states of a layer: one run, a series of them, or the paper's conditions."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from layerscope.errors import InputError
from layerscope.options import StatesOptions
from layerscope.pipelines.inputs.data import GivenData, source_name
from layerscope.pipelines.machine import estimate
from layerscope.pipelines.runs.series import (
    Each,
    SeriesPlan,
    is_series,
    plan_members,
    plan_series,
    run_series,
)
from layerscope.pipelines.states.chain import is_chain, plan_chain
from layerscope.pipelines.states.plan import StatesPlan, plan_states
from layerscope.results.series import Series
from layerscope.results.states.run import StatesRun
from layerscope.store.folder import Folder

CONDITIONS: dict[str, dict[str, Any]] = {
    "positional": {"control": "positional"},
    "random": {"control": "random"},
    "layer 0": {"layer": 0},
    "last layer": {"layer": "last"},
    "untrained": {"untrained": True, "layer": "last"},  # the authors' random condition
}


def induce_states(model: Any, data: Any, *, each: Each = None, **options: Any) -> Any:
    """Train a CRF-VAE on one layer's token vectors, and decode, count and ground its states.

    `model`, `data` and `each` are as for `profile`, and so the result is a run or a series.
    `options` are the fields of `StatesOptions`: the flags of `layerscope states`, with underscores.
    `layer="all"`, or a list of layers, gives a series in which each layer starts from the last.
    """
    if isinstance(layers := options.get("layer"), list | tuple | range):
        options["layer"] = ",".join(map(str, layers))
    chosen = StatesOptions.of(options)
    plan = planned(model, data, chosen, each)
    if isinstance(plan, StatesPlan):
        return execute(plan)
    return run_series(
        plan, execute, partial(_depth_tables if is_chain(chosen) else _seed_tables, plan)
    )


def planned(
    model: Any, data: Any, options: StatesOptions, each: Each = None
) -> StatesPlan | SeriesPlan[StatesPlan]:
    """What `induce_states` would compute. It refuses bad input, and needs no torch."""
    if is_chain(options) and is_series(model, each):
        raise InputError(
            f"--layer {options.layer} is a series in itself. Give one model and no --each, or "
            "use --each layer=A,B for layers that are trained apart."
        )
    if is_series(model, each):
        return plan_series("states", plan_states, model, GivenData(data), options, each)
    return (plan_chain if is_chain(options) else plan_states)(model, GivenData(data), options)


def _depth_tables(chain: SeriesPlan[StatesPlan], runs: list[Any]) -> dict[str, pd.DataFrame]:
    from layerscope.pipelines.states.depth_curves import depth_table

    return {"depth": depth_table(chain.members[0][1], {run.layer: run for run in runs})}


def _seed_tables(series: SeriesPlan[StatesPlan], runs: list[Any]) -> dict[str, pd.DataFrame]:
    if len(runs) < 2 or list(series.members[0][0]) != ["seed"]:
        return {}
    from layerscope.pipelines.states.seeds import seed_tables

    plans = {plan.id: plan for _, plan in series.members}
    return seed_tables([(plans[run.id], run) for run in runs])


def induce_conditions(model: Any, data: Any, **options: Any) -> Series:
    """The paper's conditions on one corpus, with a note on any that the model cannot give."""
    chosen, source, variants = StatesOptions.of(options), GivenData(data), []
    for condition, settings in CONDITIONS.items():
        if chosen.untrained and "untrained" in settings:
            continue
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
