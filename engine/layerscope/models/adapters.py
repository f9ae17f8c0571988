"""A LoRA adapter as PEFT saves it, merged into its base model: W + scale * B A."""

import math
import re
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from layerscope.errors import InputError, listing
from layerscope.models.identity import ADAPTER
from layerscope.models.places import Place

# Settings under which the adapted weights are not the base's plus one product.
_VARIANTS = ("use_dora", "use_qalora", "layer_replication", "alora_invocation_tokens")
_PLAIN_STARTS = (True, False, "gaussian", "eva", "orthogonal")  # the others change the base
_UNRUN = re.compile(r"\b(lm_head|embed_out|cls|(pre_)?classifier|score|qa_outputs|decoder)\.")
_FACTOR = re.compile(r"(.+)\.lora_(?:embedding_)?([AB])(?:\.weight)?")


@torch.no_grad()
def merge(module: Any, adapter: Place) -> None:
    settings = adapter.settings(ADAPTER)
    _require_plain(adapter, settings)
    factors: dict[str, dict[str, Tensor]] = {}
    for name, tensor in _saved(adapter).items():
        if factor := _FACTOR.fullmatch(name):
            factors.setdefault(factor[1], {})[factor[2]] = tensor.float()
        elif found := _find(module, name.replace(".base_layer.", "."), adapter):
            _put(found[1], tensor, name, adapter)  # a part that was trained whole
    for name, pair in factors.items():
        if found := _find(module, f"{name}.weight", adapter):
            owner, weight = found
            a, b = pair["A"].flatten(1), pair["B"].flatten(1)  # [rank, in], [out, rank]
            change = _scale(settings, name, len(a)) * (b @ a)
            if isinstance(owner, torch.nn.Embedding) or type(owner).__name__ == "Conv1D":
                change = change.T  # these keep their weights as [in, out]
            if change.shape == weight.flatten(1).shape:
                change = weight.float() + change.to(weight.device).reshape(weight.shape)
            _put(weight, change, name, adapter)


def _require_plain(adapter: Place, settings: dict[str, Any]) -> None:
    if (method := settings.get("peft_type")) != "LORA":
        raise _refusal(adapter, f"it is of type {method}, not LORA")
    if variants := [name for name in _VARIANTS if settings.get(name)]:
        raise _refusal(adapter, f"it sets {listing(variants)}")
    if (start := settings.get("init_lora_weights", True)) not in _PLAIN_STARTS:
        raise _refusal(adapter, f"its initialisation, {start}, changed the base's weights")


def _saved(adapter: Place) -> dict[str, Tensor]:
    if file := adapter.file("adapter_model.safetensors"):
        saved = load_file(file)
    elif file := adapter.file("adapter_model.bin"):
        saved = torch.load(file, map_location="cpu", weights_only=True)
    else:
        saved = {}
    if not saved:
        raise InputError(f"The adapter '{adapter.source}' has no weights. Save it again.")
    return {name.removeprefix("base_model.model."): tensor for name, tensor in saved.items()}


def _find(module: Any, name: str, adapter: Place) -> tuple[Any, Tensor] | None:
    """A weight and its layer. None for a head's, since the adapter may be for a larger class."""
    layers = dict(module.named_modules(remove_duplicate=False))
    prefix = module.base_model_prefix
    for spelling in (name, name.removeprefix(f"{prefix}."), f"{prefix}.{name}"):
        path, _, leaf = spelling.rpartition(".")
        if isinstance(weight := getattr(layers.get(path), leaf, None), Tensor):
            return layers[path], weight
    if _UNRUN.search(name):
        return None
    raise _refusal(adapter, f"its base model has no '{name}'")


def _put(weight: Tensor, value: Tensor, name: str, adapter: Place) -> None:
    if weight.is_meta:
        raise _refusal(adapter, "--device-map left part of its base model out of memory")
    if weight.shape != value.shape:
        raise _refusal(adapter, f"its '{name}' has another shape than the base model's")
    weight.copy_(value)


def _scale(settings: dict[str, Any], layer: str, rank: int) -> float:
    patterns = (settings.get("alpha_pattern") or {}).items()
    special = (alpha for ending, alpha in patterns if re.fullmatch(rf"(.*\.)?({ending})", layer))
    alpha = next(special, settings["lora_alpha"])
    return float(alpha / (math.sqrt(rank) if settings.get("use_rslora") else rank))


def _refusal(adapter: Place, cause: str) -> InputError:
    return InputError(
        f"Cannot merge the adapter '{adapter.source}': {cause}. Merge it with PEFT's "
        "merge_and_unload(), and pass the saved model."
    )
