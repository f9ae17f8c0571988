"""Plans states through depth: each layer starts from the states of the layer before."""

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
    """The first member is the ordinary run of its layer."""
    if options.control != "none":
        raise InputError("A control replaces the layer's vectors. Drop --layer or --control.")
    listed = [each.strip() for each in str(options.layer).split(",")]
    lowest = min(filter(str.isdecimal, listed), key=float, default="0")
    first = plan_states(model, data, replace(options, layer=lowest, name=None))
    layers = _layers(listed, first.spec.sizes(first.corpus.kind).depth)
    if not first.recipe.spherical:
        raise InputError(
            "--recipe paper starts from random states, so one layer cannot follow another. "
            "Use another recipe, or --each layer=A,B."
        )
    command = options.command("states", source_name(model, "MODEL"), data.name)
    brief = _brief(first.recipe)
    plans = [
        replace(first, options=replace(first.options, layer=layers[0]), further_layers=layers[1:])
    ]
    for place, layer in enumerate(layers[1:], 2):
        before = plans[-1]
        key = digest("inheriting", before.training_key, layer, asdict(brief))
        member = replace(
            first,
            id=digest(before.id, key)[:12],
            options=replace(first.options, layer=options.layer),
            command=command,
            title=title(first.spec, first.corpus, condition(options, layer)),
            layer=layer,
            recipe=brief,
            training_key=key,
            previous=before,
            further_layers=layers[place:],
        )
        plans.append(member)
    members = [({"layer": layer}, plan) for layer, plan in zip(layers, plans, strict=True)]
    return SeriesPlan(members, [], command, options.name)


def _brief(recipe: Recipe) -> Recipe:
    """For a layer that starts from the one before. Smaller batches give its new decoder steps."""
    epochs = math.ceil(recipe.epochs / 8)
    return replace(recipe, epochs=epochs, batch_tokens=recipe.batch_tokens // 2)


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
