"""What all torch code shares: the device, seeding and the fastest float32 product."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.backends.cpu import get_cpu_capability
from torch.nn import functional

from layerscope.errors import InputError, first_line

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_ONEDNN = torch.backends.mkldnn.is_available() and "AVX512" in get_cpu_capability()
QUICK_BF16 = _ONEDNN and bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # twice float32
_WORTH_ONEDNN = 20_000_000  # multiplications; below this, set-up costs more than it saves
_HUGE = 5  # in median lengths


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is the first of CUDA, MPS and the CPU that can compute."""
    if name == "auto":
        return _best_device()
    if fault := _fault(name):
        raise InputError(f"Device '{name}' is not usable ({fault}). Use --device auto or cpu.")
    return torch.device(name)


@cache
def _best_device() -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    for name in filter(present.get, present):
        if not (fault := _fault(name)):
            return torch.device(name)
        logging.getLogger("layerscope").warning(
            f"Device '{name}' is present but not usable ({fault}), so the CPU does the work. "
            "If the GPU is old, install a build of torch that supports it."
        )
    return torch.device("cpu")


def _fault(name: str) -> str | None:
    """A GPU that torch has no kernels for is 'available', and fails at its first operation."""
    try:
        torch.ones(1, device=name).add(1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return first_line(error)
    return None


def cast(module: nn.Module, dtype: torch.dtype) -> nn.Module:
    """Rotary frequencies keep their precision: bfloat16 cannot count positions past 256."""
    kept = [
        (part, name, buffer)
        for part in module.modules()
        for name, buffer in part.named_buffers(recurse=False)
        if "freq" in name
    ]
    module.to(dtype)
    for part, name, buffer in kept:
        setattr(part, name, buffer)
    return module


def sent(array: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """A copy that does not wait for the device's queue. MPS would read the array too late."""
    x = array if isinstance(array, Tensor) else torch.from_numpy(array)
    return x.to(device, non_blocking=device.type != "mps")


def count_to(size: int) -> Tensor:
    """On the host, whatever the caller has made the default device."""
    return torch.arange(size, device="cpu")


def generator(seed: int, device: torch.device) -> torch.Generator:
    return torch.Generator(device).manual_seed(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the initial weights of new modules, and leave the caller's random state alone."""
    with torch.random.fork_rng(devices=[]), torch.device("cpu"):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def full_precision() -> Iterator[None]:
    """Turn TF32 off: its 10 bits reorder neighbours."""
    cudnn: Any = torch.backends.cudnn
    settings = (torch.backends.cuda.matmul, cudnn.conv, cudnn.rnn)
    before = [setting.fp32_precision for setting in settings]
    for setting in settings:
        setting.fp32_precision = "ieee"
    try:
        yield
    finally:
        for setting, value in zip(settings, before, strict=True):
            setting.fp32_precision = value


def is_huge(lengths: Tensor) -> Tensor:
    """Which lengths [..., T] of vectors are many times most along the last axis. NaN is ignored.

    A causal model's first token can be 30 times as long as the rest, and would swamp any mean.
    """
    return lengths > _HUGE * lengths.nanmedian(-1, keepdim=True).values


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x [..., D] times weight [M, D] transposed, plus bias: [..., M].

    On a CPU, torch sends products to MKL, but only oneDNN uses the AVX-512 of AMD processors.
    oneDNN's own product has no gradient; its 1 x 1 convolution has, and is the same float32 sum.
    Without AVX-512 it gains nothing, and at some shapes it is four times slower.
    """
    if weight.dim() != 2 or not suits_onednn(x, len(weight)):
        return functional.linear(x, weight, bias)
    learning = any(each is not None and each.requires_grad for each in (x, weight, bias))
    if not (learning and torch.is_grad_enabled()):
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    out = torch.mkldnn_convolution(
        _pixels(x), weight[:, :, None, None], bias, (0, 0), (1, 1), (1, 1), 1
    )
    return out.permute(0, 2, 3, 1).reshape(*x.shape[:-1], len(weight))


def suits_onednn(x: Tensor, outputs: int) -> bool:
    is_large = x.numel() * outputs >= _WORTH_ONEDNN
    return _ONEDNN and x.is_cpu and x.dtype == torch.float32 and is_large


def _pixels(x: Tensor) -> Tensor:
    return x.reshape(1, -1, 1, x.shape[-1]).permute(0, 3, 1, 2)  # channels last: no copy
