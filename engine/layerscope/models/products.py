"""Sends a model's matrix products the fastest way, without changing the model."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from layerscope.tensors import linear

_PRODUCTS = {
    *(functional.linear, functional.scaled_dot_product_attention, functional.conv2d),
    *(torch.addmm, torch.bmm, torch.matmul, Tensor.matmul),
}
_CPU = torch.cpu.get_capabilities()
_INSTRUCTIONS = {
    torch.bfloat16: ("avx512_bf16", "amx_bf16"),
    torch.float16: ("avx512_fp16", "amx_fp16"),
}
# Torch's stand-in for the missing instructions is eight times slower than float32.
EMULATED = {
    dtype
    for dtype, names in _INSTRUCTIONS.items()
    if _CPU["architecture"] == "x86_64" and not any(map(_CPU.get, names))
}


class FastProducts(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func in _PRODUCTS and args and args[0].is_cpu and args[0].dtype in EMULATED:
            # As the instructions would: sum in float32, and round once.
            wide = {name: _widened(value) for name, value in kwargs.items()}
            return _product(func, list(map(_widened, args)), wide).to(args[0].dtype)
        return _product(func, args, kwargs)


def _product(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if func is functional.linear and not kwargs:
        return linear(*args)
    if func is torch.addmm and not kwargs and args[0].dim() == 1:  # GPT-2's layers
        return linear(args[1], args[2].T, args[0])
    return func(*args, **kwargs)


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, Tensor) and value.is_floating_point() else value
