"""What a model does, found by trying it once. A family's name is no sure guide."""

import torch
from torch import Tensor, nn

from layerscope.models.encoders import Batch, TokenEncoder
from layerscope.models.stack import Stack
from layerscope.tensors import is_huge

_ROUNDING = 1e-4  # relative; float32 passes of different shapes differ by far less


def ignores_padding(stack: Stack, encoder: TokenEncoder) -> bool:
    """Whether an item gives the same vectors alone and beside a longer one."""
    short, long = encoder.samples()
    alone, padded = (
        _layer(stack, encoder.collate(items), stack.depth)[0, : short.length]
        for items in ([short], [short, long])
    )
    return _alike(alone, padded)


def is_causal(stack: Stack, encoder: TokenEncoder) -> bool:
    """Whether the first tokens' vectors stay the same when the later tokens change."""
    short, long = encoder.samples()
    batch = encoder.collate([long, long])
    batch.inputs["input_ids"][1, short.length :] = encoder.pad
    return _alike(*_layer(stack, batch, stack.depth)[:, : short.length])


def can_repeat(stack: Stack, whole: nn.Module, encoder: TokenEncoder, layer: int) -> bool:
    """Whether the blocks below a layer can be skipped if its vectors are known. Some models
    also pass on keys, or check shapes."""
    short, long = (encoder.collate([each]) for each in encoder.samples())
    own, usual = _layer(stack, long, layer), stack.logits(whole, long, 0, torch.clone, long.real)
    with stack.repeating(layer):
        stack.logits(whole, short, layer, torch.clone, short.real)
        try:
            return _alike(usual, stack.logits(whole, long, layer, lambda _: own, long.real))
        except (LookupError, TypeError, AttributeError, RuntimeError):
            return False


def first_is_huge(stack: Stack, encoder: TokenEncoder) -> bool:
    """Whether the first token's vector is huge at some block's input, as in most causal models."""
    found: list[Tensor] = []
    batch = encoder.collate(encoder.samples()[1:])
    stack.visit(batch, "output", lambda _, x: found.append(is_huge(x[0].float().norm(dim=1))[0]))
    return any(found)


def leading_tokens(stack: Stack, images: Batch) -> int:
    """How many class and register tokens stand before the patches, given two unlike images."""
    first, second = _layer(stack, images, 0)
    added = len(first) - images.real.shape[1]
    if added < 0 or not torch.allclose(first[:added], second[:added]):
        raise stack.unsupported("its tokens are not class tokens followed by one for each patch")
    return added


def _alike(a: Tensor, b: Tensor) -> bool:
    tolerance = max(_ROUNDING, 4 * torch.finfo(a.dtype).eps)
    return bool((a - b).float().norm() <= tolerance * a.float().norm())


def _layer(stack: Stack, batch: Batch, layer: int) -> Tensor:  # [B, T, D]
    seen: dict[str, Tensor] = {}
    stack.visit(batch, "output", lambda _, hidden: seen.update(last=hidden), until=layer)
    return seen["last"]
