"""Latent states of a layer: one run, a series of them, or the paper's conditions."""

from dataclasses import replace
from functools import partial
from typing import Any

from layerscope.errors import InputError
from layerscope.options import ConditionsOptions, Each, StatesOptions
from layerscope.pipelines.inputs.data import GivenData, source_name
from layerscope.pipelines.machine import estimate
from layerscope.pipelines.runs.plan import Made, run_alone
from layerscope.pipelines.runs.series import (
    SeriesPlan,
    Tables,
    is_series,
    plan_members,
    plan_series,
    run_series,
)
from layerscope.pipelines.states.chain import is_chain, plan_chain
from layerscope.pipelines.states.plan import StatesPlan, plan_states, validation_sources
from layerscope.store.folder import Folder
from layerscope.store.manifest import SeriesKind, StatesManifest

CONDITIONS: dict[str, dict[str, Any]] = {
    "positional": {"control": "positional"},
    "random": {"control": "random"},
    "layer 0": {"layer": 0},
    "last layer": {"layer": "last"},
    "untrained": {"untrained": True, "layer": "last"},  # the authors' random condition
}
_KINDS: dict[tuple[str, ...], SeriesKind] = {
    ("layer",): "depth",
    ("seed",): "seeds",
}  # by what varies


def planned(
    model: Any, data: Any, options: StatesOptions, each: Each = None
) -> StatesPlan | SeriesPlan[StatesPlan]:
    """It refuses bad input, and needs no torch."""
    options = replace(options, validation=validation_sources(options.validation))
    if is_chain(options) and is_series(model, each):
        raise InputError(
            f"--layer {options.layer} is a series in itself. Give one model and no --each, or "
            "use --each layer=A,B for layers that are trained apart."
        )
    if is_chain(options):
        return replace(plan_chain(model, GivenData(data), options), of="depth")
    if not is_series(model, each):
        return plan_states(model, GivenData(data), options)
    series = plan_series("states", plan_states, model, GivenData(data), options, each)
    return replace(series, of=_KINDS.get(tuple(series.members[0][0]), "plain"))


def plan_conditions(model: Any, data: Any, options: ConditionsOptions) -> SeriesPlan[StatesPlan]:
    """The paper's conditions on one corpus, with a note on any that the model cannot give."""
    options, source = (
        replace(options, validation=validation_sources(options.validation)),
        GivenData(data),
    )
    variants = [
        ({"condition": condition}, model, StatesOptions.of(vars(options) | {"name": None} | own))
        for condition, own in CONDITIONS.items()
        if not (options.untrained and "untrained" in own)
    ]
    command = options.command("conditions", source_name(model, "MODEL"), source.name)
    series = plan_members(plan_states, variants, source, command, options.name)
    return replace(series, of="conditions")


def carry_out(plan: StatesPlan | SeriesPlan[StatesPlan]) -> Made:
    if isinstance(plan, StatesPlan):
        return run_alone(plan, _execute)
    return run_series(plan, _execute, partial(_joint_tables, plan))


def _joint_tables(series: SeriesPlan[StatesPlan], done: list[tuple[StatesPlan, Folder]]) -> Tables:
    if series.of == "depth" and not series.command.each:
        from layerscope.pipelines.states.depth_curves import depth_table

        runs = {run.record_of(StatesManifest).layer or 0: run for _, run in done}
        return {"depth": depth_table(series.members[0][1], runs)}
    if series.of == "seeds" and len(done) > 1:
        from layerscope.pipelines.states.seeds import seed_tables

        return seed_tables(done)
    return {}


def _execute(plan: StatesPlan) -> Folder:
    def compute() -> Folder:
        memory = estimate.needs(plan.spec, plan.corpus, training_epochs=1).memory
        estimate.require(0, 0 if plan.options.scheduler else memory, plan.path)

        from layerscope.pipelines.states.compute import compute_states

        return compute_states(plan)

    return plan.fulfil(compute)
