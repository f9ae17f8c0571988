"""Layer vectors of items, or of their tokens, from length-sorted batches."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from layerscope.errors import InputError, is_out_of_memory
from layerscope.models.encoders import Encoded
from layerscope.models.loading import Model
from layerscope.models.pooling import pooled, without_huge

_CPU_TOKENS = 1024  # in one batch; more would leave the processor's cache
_GPU_TOKENS = 32768
_CPU_PADDING = 40  # tokens in one batch; they cost as much as reading the weights once more


def pooled_layers(model: Model, items: Sequence[Encoded], tap: str, pool: str) -> list[np.ndarray]:
    """For each layer, one vector an item [items, D]. An item that loses a huge token is marked.

    The pool "own" is a sentence-transformers model's. It covers the special tokens too, and its
    last layer is the model's embedding.
    """
    if pool == "cls" and not model.encoder.has_cls:
        raise InputError("This model adds no leading token to pool. Use --pool mean or last.")
    own = model.spec.embedder if pool == "own" else None
    pools, stack = own.pools if own else (pool,), model.stack
    may_be_huge = stack.tap(tap) == "output" and not set(pools) <= {"cls", "last"}
    first_is_huge = may_be_huge and model.first_is_huge

    def run(rows: list[int]) -> list[Tensor]:
        part = [items[row] for row in rows]
        batch = model.encoder.collate(part)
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

    order, batches = in_batches(model, items, run)
    layers = [torch.cat(parts) for parts in zip(*batches, strict=True)]
    if own and layers:
        layers[-1] = model.embedding_head(layers[-1])
    back = np.argsort(order)
    return [_finite(layer.numpy()[back]) for layer in layers]


def token_layers(
    model: Model, items: Sequence[Encoded], layers: Sequence[int], tap: str = "output"
) -> list[np.ndarray]:
    """For each of `layers`, the items' own tokens, item after item [tokens, D]. One pass."""

    def run(rows: list[int]) -> list[Tensor]:
        batch, kept = model.encoder.collate([items[row] for row in rows]), {}

        def keep(layer: int, hidden: Tensor) -> None:
            if layer in layers:
                kept[layer] = hidden[batch.real.to(hidden.device)].float().cpu()

        model.stack.visit(batch, tap, keep, until=max(layers))
        return [kept[layer] for layer in layers]

    order, batches = in_batches(model, items, run)
    counts = [len(items[row].real) for row in order]
    back = np.argsort(np.repeat(order, counts), kind="stable")
    return [_finite(torch.cat(parts).numpy()[back]) for parts in zip(*batches, strict=True)]


def token_vectors(model: Model, items: Sequence[Encoded], layer: int) -> np.ndarray:
    return token_layers(model, items, [layer])[0]


def in_batches(
    model: Model, items: Sequence[Encoded], run: Callable[[list[int]], list[Tensor]]
) -> tuple[list[int], list[list[Tensor]]]:
    """Longest first, so that a lack of memory shows at once; then the batch is halved."""
    order = sorted(range(len(items)), key=lambda row: -items[row].length)
    on_cpu = str(model.stack.device) == "cpu"
    budget, most_padding = (_CPU_TOKENS, _CPU_PADDING) if on_cpu else (_GPU_TOKENS, _GPU_TOKENS)
    done, results = 0, []
    while done < len(order):
        length = items[order[done]].length
        part = order[done : done + max(1, budget // length)]
        padding = np.cumsum([length - items[row].length for row in part])
        part = part[: np.searchsorted(padding, most_padding if model.pads else 0, "right")]
        try:
            results.append(run(part))
            done += len(part)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            if len(part) == 1:
                raise InputError(
                    f"Out of memory on a single item of {length:,} tokens. Use --max-tokens, "
                    "--dtype bf16, --device-map auto or a smaller model."
                ) from error
            budget = len(part) * length // 2
    return order, results


def _finite(vectors: np.ndarray) -> np.ndarray:
    if not np.isfinite(vectors).all():
        raise InputError("The model gave NaN or infinite values. Use --dtype fp32 or bf16.")
    return vectors
