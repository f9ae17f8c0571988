"""A second device, `guest`, that computes on the CPU and is as strict as CUDA.

It refuses mixed devices, NumPy and the CPU's generators, and counts the waits for the host.
Registering it changes torch for good, so it needs a process of its own.
"""

import sys
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import torch
from torch.utils._device import _device_constructors
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("guest")
torch.__future__.set_overwrite_module_params_on_conversion(True)  # `.data =` would drop `inner`
DEVICE, CPU = torch.device("guest", 0), torch.device("cpu")

_INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}  # the host may index
_WAITING = {  # the host needs their result, or its size
    "_local_scalar_dense", "nonzero", "equal", "masked_select", "bincount", "_unique2",
    "unique_dim", "unique_consecutive", "repeat_interleave", "_linalg_check_errors",
}  # fmt: skip


class OnGuest(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        self = torch.Tensor._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), inner.storage_offset(), dtype=inner.dtype,
            device=DEVICE,
        )  # fmt: skip
        self.inner = inner
        return self

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise RuntimeError("A guest's tensor is used outside `visiting()`.")

    def __repr__(self):
        return f"OnGuest({tuple(self.shape)})"

    def tolist(self):
        return self.cpu().tolist()

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("A guest's tensor cannot become a NumPy array. Use .cpu() first.")
        return self.detach().cpu().numpy()


def _is_guest(device):
    return device is not None and torch.device(device).type == "guest"


def _inner(x):
    return x.inner if isinstance(x, OnGuest) else x


def _mapped(change, value):
    """As torch's `tree_map`, which would take longer than all the arithmetic."""
    if isinstance(value, (list, tuple)):
        return type(value)([_mapped(change, each) for each in value])
    return change(value) if isinstance(value, torch.Tensor) else value


class _Guest(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.waits, self.generators = [], {}

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.overloadpacket.__name__
        _mapped((tensors := []).append, (args, *kwargs.values()))
        guests, target = [x for x in tensors if isinstance(x, OnGuest)], kwargs.get("device")
        arrives = _is_guest(target) or (target is None and bool(guests))
        if (noise := kwargs.get("generator")) and (noise._cdata in self.generators) != arrives:
            raise RuntimeError(f"{name} has a generator of another device.")
        if not guests and not arrives:
            return func(*args, **kwargs)
        self._check(name, args, kwargs, tensors, arrives)
        if target is not None:
            kwargs["device"] = CPU
        args, values = _mapped(_inner, (args, list(kwargs.values())))
        kwargs = dict(zip(kwargs, values, strict=True))
        given = {id(_inner(x)): x for x in tensors if func._schema.is_mutable}

        def wrapped(x):
            if id(x) in given:
                return given[id(x)]
            return OnGuest(x) if arrives else x

        return _mapped(wrapped, func(*args, **kwargs))

    def _check(self, name, args, kwargs, tensors, arrives):
        hosts = [x for x in tensors if not isinstance(x, OnGuest) and x.dim()]
        waits = name in _WAITING
        if name in ("_to_copy", "copy_"):
            crosses = bool(hosts) or not arrives
            waits = crosses and not kwargs.get("non_blocking")
        elif name in _INDEXING:
            if not isinstance(args[0], OnGuest):
                raise RuntimeError("A guest's tensor indexes one of the host.")
            index = [x for x in args[1] if x is not None]
            hosts = [x for x in hosts if not any(x is each for each in index)]
            waits = any(x.dtype == torch.bool or not isinstance(x, OnGuest) for x in index)
        if hosts and name not in ("_to_copy", "copy_"):
            raise RuntimeError(f"Expected all tensors of {name} to be on the same device.")
        if waits:
            self.waits.append(_callers())


def _callers():
    """The engine's functions that are running, the innermost first."""
    frame, found = sys._getframe(), []
    while frame := frame.f_back:
        if frame.f_globals.get("__name__", "").startswith("layerscope."):
            found.append(frame.f_code.co_qualname)
    return found


@contextmanager
def visiting():
    """Yields the waits for the host. What is patched here goes round torch's dispatcher."""
    mode, make = _Guest(), torch.Generator

    class Generator(make):
        def __new__(cls, device="cpu"):
            made = make(CPU)
            if _is_guest(device):
                mode.generators[made._cdata] = made
            return made

    def made_on_the_host(create):
        def created(data, *args, device=None, **kwargs):
            if isinstance(data, torch.Tensor) or not _is_guest(device):
                return create(data, *args, device=device, **kwargs)
            return create(data, *args, device=CPU, **kwargs).to(DEVICE)

        return created

    def indexing(method):
        def indexed(self, index, *value):
            parts = index if isinstance(index, tuple) else (index,)
            listed = (list, np.ndarray)
            made = (torch.tensor(x, device=CPU) if isinstance(x, listed) else x for x in parts)
            return method(self, tuple(made), *value)

        return indexed

    def lstm(self, x):
        """The fused cell has no kernel for the CPU."""
        hidden = cell = x.new_zeros(len(x), self.hidden_size)
        steps = []
        for gates in (x @ self.weight_ih_l0.T + self.bias_ih_l0 + self.bias_hh_l0).unbind(1):
            enter, keep, new, leave = (gates + hidden @ self.weight_hh_l0.T).chunk(4, 1)
            cell = keep.sigmoid() * cell + enter.sigmoid() * new.tanh()
            steps.append(hidden := leave.sigmoid() * cell.tanh())
        return torch.stack(steps, 1), None

    _device_constructors()  # torch remembers these, and must meet the real ones
    with ExitStack() as stack:
        for owner, name, stand_in in (
            (torch, "Generator", Generator),
            (torch, "tensor", made_on_the_host(torch.tensor)),
            (torch, "as_tensor", made_on_the_host(torch.as_tensor)),
            (OnGuest, "__getitem__", indexing(torch.Tensor.__getitem__)),
            (OnGuest, "__setitem__", indexing(torch.Tensor.__setitem__)),
            (torch.nn.LSTM, "forward", lstm),
        ):
            stack.enter_context(patch.object(owner, name, stand_in))
        stack.enter_context(torch.autograd.set_multithreading_enabled(False))
        stack.enter_context(mode)
        yield mode.waits
