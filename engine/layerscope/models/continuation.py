"""How well a causal language model goes on from a layer whose vectors were replaced."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from layerscope.models import probes
from layerscope.models.encoders import Encoded, TokenEncoder
from layerscope.models.extraction import in_batches
from layerscope.models.identity import ModelSpec
from layerscope.models.loading import Model, load
from layerscope.models.pretrained import NoHeadError


def language_model(spec: ModelSpec, kind: str = "text") -> Model | None:
    """The model with its head, if it is a trained causal language model."""
    classes = [type(spec.loaded[0]).__name__] if spec.loaded else spec.config.get("architectures")
    predicts = set(classes or ()) & set(MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values())
    if not predicts or spec.untrained_seed is not None or kind == "image":
        return None
    try:
        model = load(spec, kind, head=True)
    except NoHeadError:
        return None
    assert isinstance(model.encoder, TokenEncoder)
    return model if probes.is_causal(model.stack, model.encoder) else None


def next_token_loss(
    model: Model, items: Sequence[Encoded], layer: int, replacements: Sequence[np.ndarray | None]
) -> list[float] | None:
    """For each replacement, the mean cross-entropy of what follows the items' own tokens.

    A replacement is laid out as `token_layers` gives the layer [tokens, D], and None is the
    model as it is. Position 0 keeps its vector: later positions park their attention there.
    The result is None if no token follows another.
    """
    whole = model.with_head
    assert whole is not None, "load the model with language_model()"
    items = [item for item in items if item.real]
    ends = np.cumsum([len(item.real) for item in items])

    def run(rows: list[int]) -> list[Tensor]:
        batch = model.encoder.collate([items[row] for row in rows])
        own = np.concatenate([range(ends[row] - len(items[row].real), ends[row]) for row in rows])
        scored = batch.real[:, :-1] & batch.inputs["attention_mask"][:, 1:].bool()  # [B, T - 1]
        following = batch.inputs["input_ids"][:, 1:][scored]

        def losses(replacement: np.ndarray | None) -> Tensor:
            def change(hidden: Tensor) -> Tensor:  # [B, T, D]
                if replacement is None:
                    return hidden
                new = hidden.clone()
                new[batch.real.to(new.device)] = torch.from_numpy(replacement[own]).to(new)
                new[:, 0] = hidden[:, 0]
                return new

            logits = model.stack.logits(whole, batch, layer, change)
            logits = logits[:, :-1][scored.to(logits.device)].float()
            return cross_entropy(logits, following.to(logits.device), reduction="none").cpu()

        return [losses(replacement) for replacement in replacements]

    losses = [torch.cat(parts) for parts in zip(*in_batches(model, items, run)[1], strict=True)]
    return [each.double().mean().item() for each in losses] if losses and len(losses[0]) else None
