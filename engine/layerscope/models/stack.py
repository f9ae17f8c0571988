"""A transformer as a stack of blocks, found by watching one forward pass, and its layers."""

import copy
import inspect
import itertools
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn

from layerscope.errors import InputError, first_line
from layerscope.lanes import P, T, side_by_side
from layerscope.models.activations import fusable
from layerscope.models.encoders import Batch
from layerscope.models.products import FastProducts
from layerscope.tensors import full_precision

Visitor = Callable[[int, Tensor], object]  # layer, its token vectors [B, T, D]


class _StopError(Exception):
    """Ends a forward pass at the layer wanted."""


def _hidden(args: Any, kwargs: dict[str, Any] | None = None) -> Any:
    """The hidden state among a module's arguments or results."""
    if isinstance(args, Tensor):
        return args
    return args[0] if len(args) else (kwargs or {}).get("hidden_states", (kwargs or {}).get("x"))


def _same(a: Any, b: Any) -> bool:
    both = isinstance(a, Tensor) and isinstance(b, Tensor)
    return both and a.numel() == b.numel() and torch.equal(a.flatten().to(b), b.flatten())


class Stack:
    def __init__(self, module: Any, probe: Batch) -> None:
        self.module = module
        self.depth: int = getattr(module.config, "num_hidden_layers", 0)
        self.device = next((p.device for p in module.parameters() if not p.is_meta), "cpu")
        self._lock = threading.RLock()  # hooks are shared, and a cluster's worker has threads
        arguments = inspect.signature(module.forward).parameters
        self._settings = {"use_cache": False} if "use_cache" in arguments else {}
        self._products = FastProducts()
        # In half precision, fewer steps would round otherwise, by enough to move a curve.
        is_full = next(module.parameters()).dtype == torch.float32
        self._fused = list(fusable(module)) if is_full else []
        self._inspect(probe)

    @contextmanager
    def _watching(self, module: nn.Module) -> Iterator[ExitStack]:
        training = [part for part in module.modules() if part.training]
        with self._lock, torch.no_grad(), full_precision(), ExitStack() as hooks:
            module.eval()
            for owner, name, fused in self._fused:
                hooks.enter_context(patch.object(owner, name, fused))
            try:
                yield hooks
            finally:
                for part in training:
                    part.training = True

    def _forward(self, batch: Batch) -> Tensor:
        return self._call(self.module, batch).last_hidden_state

    def _call(self, module: nn.Module, batch: Batch) -> Any:
        dtype = next(self.module.parameters()).dtype
        inputs = {
            name: value.to(self.device, dtype if value.is_floating_point() else None)
            for name, value in batch.inputs.items()
        }
        # Models make small tensors on the default device, whatever the caller set that to.
        with torch.device("cpu"), self._products:
            return module(**inputs, **self._settings)

    def _inspect(self, probe: Batch) -> None:
        calls: list[tuple[nn.Module, Any, Any]] = []  # module, input, output; as they return

        def record(part: nn.Module, args: Any, kwargs: Any, out: Any) -> None:
            if isinstance(out, Tensor | tuple):
                calls.append((part, _hidden(args, kwargs), _hidden(out)))

        with self._watching(self.module) as hooks:
            for part in self.module.modules():
                hooks.enter_context(part.register_forward_hook(record, with_kwargs=True))
            try:
                last = self._forward(probe)
            except (TypeError, ValueError, AttributeError, IndexError) as error:
                raise self.unsupported(first_line(error)) from error
        self.blocks = self._find_blocks(Counter(part for part, _, _ in calls))
        passes = [call for call in calls if call[0] in self.blocks]
        norms = [call for call in calls if "norm" in type(call[0]).__name__.lower()]
        first = passes[0][1]
        if len(passes) != self.depth or not isinstance(first, Tensor) or first.dim() != 3:
            raise self.unsupported("its blocks do not pass on one vector for each token")
        if any(call[1].shape != first.shape for call in passes):
            raise self.unsupported("its blocks differ in shape")
        if len(probe.real) not in first.shape[:2]:
            raise self.unsupported("it joins the items of a batch into one sequence")
        self.time_first = first.shape[0] != len(probe.real)
        self.first_norms: dict[nn.Module, nn.Module] = {}
        for block, entering, _ in passes:
            inside = set(block.modules())
            if fed := [norm for norm, x, _ in norms if norm in inside and _same(x, entering)]:
                self.first_norms[block] = fed[0]
        post_norm = any(_same(out, passes[0][2]) for _, _, out in norms)
        self.has_norm_tap = bool(self.first_norms) or post_norm
        # CLIP norms only its pooled token, so its final norm is still to be applied.
        unnormed = _same(passes[-1][2], last) and not post_norm
        self.final_norm = getattr(self.module, "post_layernorm", None) if unnormed else None

    def _find_blocks(self, times_run: Counter[nn.Module]) -> list[nn.Module]:
        for part in self.module.modules():
            if isinstance(part, nn.ModuleList) and len(part) == self.depth and times_run[part[0]]:
                return list(part)
        for part in self.module.modules():  # ALBERT runs one block again and again
            if self.depth > 1 and times_run[part] == self.depth:
                return [part]
        raise self.unsupported("it has no single stack of blocks")

    def tap(self, wanted: str) -> str:
        """The tap that `visit` really reads."""
        return wanted if self.has_norm_tap else "output"

    def unsupported(self, cause: str) -> InputError:
        return InputError(
            f"Cannot read layers from a {type(self.module).__name__}: {cause}. "
            "Compute the vectors yourself and use `layerscope import`."
        )

    def visit(self, batch: Batch, tap: str, visitor: Visitor, until: int | None = None) -> None:
        """Show each layer to `visitor` as it is computed, up to layer `until`."""
        tokens = batch.inputs["input_ids"].shape[1] if "input_ids" in batch.inputs else None
        layer, waiting_for = -1, None

        def show(hidden: Tensor, time_first: bool) -> None:
            hidden = hidden.transpose(0, 1) if time_first else hidden
            visitor(layer, hidden[:, :tokens])  # some models pad further
            if layer == until:
                raise _StopError

        def entering(block: nn.Module, args: Any, kwargs: Any) -> None:
            nonlocal layer, waiting_for
            layer += 1
            waiting_for = self.first_norms.get(block) if tap == "norm" else None
            if waiting_for is None:
                show(_hidden(args, kwargs), self.time_first)

        def normed(norm: nn.Module, args: Any, out: Any) -> None:
            nonlocal waiting_for
            if norm is waiting_for:
                waiting_for = None
                show(_hidden(out), self.time_first)

        with self._watching(self.module) as hooks, suppress(_StopError):
            for block in self.blocks:
                hooks.enter_context(block.register_forward_pre_hook(entering, with_kwargs=True))
            for norm in self.first_norms.values():
                hooks.enter_context(norm.register_forward_hook(normed))
            last = self._forward(batch)
            if layer + 1 != self.depth:
                raise self.unsupported(f"only {layer + 1} of its {self.depth} blocks were seen")
            layer = self.depth
            show(self.final_norm(last) if self.final_norm else last, False)

    def at_once(self, work: Callable[["Stack", P], T], parts: Sequence[P]) -> list[T]:
        """Side by side. Each lane has a twin of the stack to visit, since a model's modules hold
        hooks, and may keep something of the last batch, such as its rotary angles."""
        stacks = {threading.get_ident(): self}

        def on_twin(part: P) -> T:
            if (lane := threading.get_ident()) not in stacks:
                stacks[lane] = self._twin()
            return work(stacks[lane], part)

        with self._watching(self.module):  # what this changes for the whole process lasts them all
            return side_by_side(on_twin, parts)

    def _twin(self) -> "Stack":
        """New modules around the same weights."""
        shared = [*self.module.parameters(), *self.module.buffers(), self._products]
        new = {id(self._lock): threading.RLock(), id(self._fused): []}
        return copy.deepcopy(self, {id(each): each for each in shared} | new)

    @contextmanager
    def repeating(self, layer: int) -> Iterator[None]:
        """The blocks below a layer run once, and then repeat their result. That serves passes
        over one batch, and those that replace all of the layer's vectors."""
        results: dict[int, Any] = {}

        def once(number: int, forward: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            if number not in results:
                results[number] = forward(*args, **kwargs)
            return results[number]

        distinct = self.blocks if len(self.blocks) == self.depth else []
        with self._lock, ExitStack() as undo:
            for number, block in enumerate(distinct[:layer]):
                repeated = partial(once, number, block.forward)
                undo.enter_context(patch.object(block, "forward", repeated))
            yield

    def logits(
        self,
        whole: nn.Module,
        batch: Batch,
        layer: int,
        change: Callable[[Tensor], Tensor],
        wanted: Tensor,
    ) -> Tensor:
        """Run the model that holds this stack, with one layer's `output` vectors changed.

        The head, which may be half the work, reads only the places that are `wanted` [B, T].
        """
        entered, changed, left = itertools.count(), [], list[bool]()

        def swap(hidden: Tensor, time_first: bool) -> Tensor:
            changed.append(True)
            return change(hidden.transpose(0, 1)).transpose(0, 1) if time_first else change(hidden)

        def entering(block: nn.Module, args: Any, kwargs: Any) -> Any:
            if next(entered) != layer:
                return None
            new = swap(_hidden(args, kwargs), self.time_first)
            return ((new, *args[1:]), kwargs) if args else (args, kwargs | {"hidden_states": new})

        def leaving(module: nn.Module, args: Any, out: Any) -> None:
            if not left:  # one trunk may lie inside the other
                left.append(True)
                last = out.last_hidden_state
                last = swap(last, False) if layer == self.depth else last
                out.last_hidden_state = last[wanted.to(last.device)][None]

        with self._watching(whole) as hooks:
            for block in self.blocks:
                hooks.enter_context(block.register_forward_pre_hook(entering, with_kwargs=True))
            for trunk in {self.module, getattr(self.module, "decoder", self.module)}:  # as in OPT
                hooks.enter_context(trunk.register_forward_hook(leaving))
            logits = self._call(whole, batch).logits  # [1, wanted, vocabulary]
        if not (changed and left):
            raise self.unsupported(f"its head does not read layer {layer}")
        return logits[0].float()
