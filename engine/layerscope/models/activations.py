"""Finds where a model spells out GELU in five to eight steps, which torch can do in one."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Activation = Callable[[Tensor], Tensor]

_FUSED = [partial(functional.gelu, approximate=form) for form in ("none", "tanh")]


def fusable(model: nn.Module) -> Iterator[tuple[object, str, Activation]]:
    """The owner and name of each such function, and what gives the same to round-off."""
    parts = list(model.modules())
    named = [(part, "forward") for part in parts if "gelu" in type(part).__name__.lower()]
    files = {sys.modules.get(type(part).__module__) for part in parts}
    owners: list[tuple[Any, str]] = [*named, *((file, "gelu") for file in files)]
    for owner, name in owners:
        if not (isinstance(owner, nn.Module) and list(owner.parameters())):
            own = getattr(owner, name, None)
            yield from ((owner, name, fused) for fused in _FUSED if own and _agree(own, fused))


def _agree(own: Activation, fused: Activation) -> bool:
    x = torch.linspace(-9, 9, 500, device="cpu").sinh()  # densest near 0, and out to 4,000
    with suppress(TypeError, ValueError, RuntimeError):  # it takes or gives something else
        return torch.allclose(own(x.clone()), fused(x), rtol=1e-6, atol=1e-6)
    return False
