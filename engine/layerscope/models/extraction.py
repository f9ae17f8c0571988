"""Layer vectors of items, or of their tokens, from length-sorted batches."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from layerscope.errors import InputError
from layerscope.models.batches import visits
from layerscope.models.encoders import Batch, Encoded
from layerscope.models.loading import Model
from layerscope.models.pooling import pooled, without_huge
from layerscope.models.stack import Stack


def pooled_layers(model: Model, items: Sequence[Encoded], tap: str, pool: str) -> list[np.ndarray]:
    """For each layer, one vector an item [items, D]. An item that loses a huge token is marked.

    The pool "own" is a sentence-transformers model's. It covers the special tokens too, and its
    last layer is the model's embedding.
    """
    if pool == "cls" and not model.encoder.has_cls:
        raise InputError("This model adds no leading token to pool. Use --pool mean or last.")
    own = model.spec.embedder if pool == "own" else None
    pools = own.pools if own else (pool,)
    may_be_huge = model.stack.tap(tap) == "output" and not set(pools) <= {"cls", "last"}
    first_is_huge = may_be_huge and model.first_is_huge

    def run(stack: Stack, part: list[Encoded], batch: Batch) -> list[Tensor]:
        real = batch.inputs["attention_mask"].bool() if own else batch.real
        last = real.cumsum(1).argmax(1)
        if part[0].last is not None and not own:
            last = last.new_tensor([item.last for item in part])
        real, last, layers, lost = real.to(stack.device), last.to(stack.device), [], []

        def take(layer: int, hidden: Tensor) -> None:
            # An image model puts its class and register tokens before the patches.
            hidden = (hidden if pool == "cls" else hidden[:, -real.shape[1] :]).float()
            among = real.to(hidden.device)
            if may_be_huge and not (own and layer == stack.depth):
                among = without_huge(hidden, among, first_is_huge=first_is_huge)
                lost.append((among.to(real.device) != real).any(1))
            each = [pooled(hidden, among, last.to(hidden.device), name) for name in pools]
            layers.append(torch.cat(each, 1))

        stack.visit(batch, tap, take)
        for row in np.flatnonzero(torch.stack(lost).any(0).cpu()) if lost else ():
            part[row].marks.add("huge")
        return [layer.cpu() for layer in layers]

    order, batches = visits(model, items, run)
    layers = [torch.cat(parts) for parts in zip(*batches, strict=True)]
    if own and layers:
        layers[-1] = model.embedding_head(layers[-1])
    back = np.argsort(order)
    return [_finite(layer.numpy()[back]) for layer in layers]


def token_layers(
    model: Model, items: Sequence[Encoded], layers: Sequence[int], tap: str = "output"
) -> list[np.ndarray]:
    """For each of `layers`, the items' own tokens, item after item [tokens, D]. One pass."""

    def run(stack: Stack, _: list[Encoded], batch: Batch) -> list[Tensor]:
        kept = {}

        def keep(layer: int, hidden: Tensor) -> None:
            if layer in layers:
                kept[layer] = hidden[batch.real.to(hidden.device)].float().cpu()

        stack.visit(batch, tap, keep, until=max(layers))
        return [kept[layer] for layer in layers]

    order, batches = visits(model, items, run)
    counts = [len(items[row].real) for row in order]
    back = np.argsort(np.repeat(order, counts), kind="stable")
    return [_finite(torch.cat(parts).numpy()[back]) for parts in zip(*batches, strict=True)]


def token_vectors(model: Model, items: Sequence[Encoded], layer: int) -> np.ndarray:
    return token_layers(model, items, [layer])[0]


def _finite(vectors: np.ndarray) -> np.ndarray:
    if not np.isfinite(vectors).all():
        raise InputError("The model gave NaN or infinite values. Use --dtype fp32 or bf16.")
    return vectors
