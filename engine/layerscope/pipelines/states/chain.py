"""Plans states through depth: each layer is trained briefly, and numbered after the one before."""

import math
from dataclasses import asdict, replace
from typing import Any

from layerscope.errors import InputError
from layerscope.induction.recipe import Recipe
from layerscope.options import StatesOptions
from layerscope.pipelines.inputs.data import GivenData, source_name
from layerscope.pipelines.runs.series import SeriesPlan
from layerscope.pipelines.states.plan import StatesPlan, condition, layer_number, plan_states, title
from layerscope.store.files import digest


def is_chain(options: StatesOptions) -> bool:
    return options.layer == "all" or "," in str(options.layer)


def plan_chain(model: Any, data: GivenData, options: StatesOptions) -> SeriesPlan[StatesPlan]:
    if options.control != "none":
        raise InputError("A control replaces the layer's vectors. Drop --layer or --control.")
    listed = [each.strip() for each in str(options.layer).split(",")]
    lowest = min(filter(str.isdecimal, listed), key=float, default="0")
    first = plan_states(model, data, replace(options, layer=lowest, name=None))
    layers = _layers(listed, first.spec.sizes(first.corpus.kind).depth)
    if not first.recipe.spherical:
        raise InputError(
            "--recipe paper starts from random states, so it cannot train a layer briefly. "
            "Use another recipe, or --each layer=A,B."
        )
    command = options.command("states", source_name(model, "MODEL"), data.name)
    brief, shared = _brief(first.recipe, options), replace(first.options, layer=options.layer)
    plans: list[StatesPlan] = []
    for place, layer in enumerate(layers, 1):
        before = plans[-1] if plans else first
        key = digest("chained", before.training_key, layer, asdict(brief))
        member = replace(
            first,
            id=digest(before.id, key)[:12],
            options=shared,
            command=command,
            title=title(first.spec, first.corpus, condition(options, layer)),
            layer=layer,
            recipe=brief,
            training_key=key,
            previous=before if plans else None,
            further_layers=layers[place:],
        )
        plans.append(member)
    members = [({"layer": layer}, plan) for layer, plan in zip(layers, plans, strict=True)]
    return SeriesPlan(members, [], command, options.name)


def _brief(recipe: Recipe, options: StatesOptions) -> Recipe:
    """Untempered, a layer starts at its own k-means baseline, so it cannot lag far behind that.

    Smaller batches give its new decoder steps. Where a few dimensions dominate, as in GPT-2's last
    layer, the centres crowd together, and steps of the usual size would scramble them.
    """
    return replace(
        recipe,
        epochs=math.ceil(recipe.epochs / 8),
        batch_tokens=recipe.batch_tokens // 2,
        tempering=options.tempering or 0.0,
        room=0.3,
    )


def _layers(listed: list[str], depth: int) -> tuple[int, ...]:
    if not depth and {"all", "last"} & set(listed):
        raise InputError("This model does not state its depth. Give numbers, as in --layer 0,4,8.")
    if listed == ["all"]:
        return tuple(range(depth + 1))
    numbers = (layer_number(each, depth) for each in listed)
    layers = sorted({depth if each is None else each for each in numbers})
    if len(layers) < 2:
        raise InputError(f"A list of layers needs two that differ. Use --layer {layers[0]}.")
    return tuple(layers)
