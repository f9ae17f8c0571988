"""Sends a model's matrix products the fastest way, without changing the model."""

import threading
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from layerscope.tensors import linear, suits_onednn

_PRODUCTS = {
    *(functional.linear, functional.scaled_dot_product_attention, functional.conv2d),
    *(torch.addmm, torch.bmm, torch.matmul, Tensor.matmul),
}
_PACKED_BYTES = 400_000_000  # of second copies of weights: all of a base-sized model's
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
    """One serves one model, whose weights must not change meanwhile."""

    def __init__(self) -> None:
        self._packed: dict[Tensor, Tensor] = {}
        self._room = _PACKED_BYTES
        self._packing = threading.Lock()  # lanes reach a weight together

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func in _PRODUCTS and args and args[0].is_cpu and args[0].dtype in EMULATED:
            # As the instructions would: sum in float32, and round once.
            wide = {name: _widened(value) for name, value in kwargs.items()}
            return self._product(func, list(map(_widened, args)), wide).to(args[0].dtype)
        return self._product(func, args, kwargs)

    def _product(self, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if func is functional.linear and not kwargs:
            x, weight, *bias = args
            return linear(x, self._ready(x, weight, weight), *bias)
        if func is torch.addmm and not kwargs and args[0].dim() == 1:  # GPT-2's layers
            bias, x, weight = args
            return linear(x, self._ready(x, weight, weight.T), bias)
        return func(*args, **kwargs)

    def _ready(self, x: Tensor, parameter: Tensor, weight: Tensor) -> Tensor:
        """The weight [M, D], in the layout that oneDNN would else make anew for each product."""
        if not isinstance(parameter, nn.Parameter) or not suits_onednn(x, len(weight)):
            return weight
        with self._packing:
            if parameter not in self._packed and weight.dim() == 2 and weight.nbytes <= self._room:
                pack = torch.ops.mkldnn._reorder_linear_weight
                self._packed[parameter] = pack(weight.contiguous())
                self._room -= weight.nbytes
        return self._packed.get(parameter, weight)


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, Tensor) and value.is_floating_point() else value
