"""Items in batches of like length, and as many as fit in memory."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from torch import Tensor

from layerscope.errors import InputError, is_out_of_memory
from layerscope.models.encoders import Batch, Encoded
from layerscope.models.loading import Model
from layerscope.models.stack import Stack

Rows = list[int]
Results = tuple[Rows, list[list[Tensor]]]  # the items' order, and what each batch gave

_CPU_TOKENS = 1024  # in one batch; more would leave the processor's cache
_GPU_TOKENS = 32768
_CPU_PADDING = 40  # tokens in one batch; they cost as much as reading the weights once more


def in_batches(
    model: Model, items: Sequence[Encoded], run: Callable[[Rows], list[Tensor]]
) -> Results:
    """One batch after another."""
    plan = _Plan(model, items)
    return plan.order, plan.attempt(run, plan.order)


def visits(
    model: Model,
    items: Sequence[Encoded],
    run: Callable[[Stack, list[Encoded], Batch], list[Tensor]],
) -> Results:
    """For batches that need nothing of each other, so that on a CPU they can run side by side."""
    plan, reading, too_large = _Plan(model, items), threading.Lock(), list[Rows]()

    def one(stack: Stack, rows: Rows) -> list[Tensor]:
        part = [items[row] for row in rows]
        with reading:
            batch = model.encoder.collate(part)
        return run(stack, part, batch)

    def beside_others(stack: Stack, rows: Rows) -> list[list[Tensor]]:
        try:
            return [] if too_large else [one(stack, rows)]
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            too_large.append(rows)
            return []

    # Foreign code may not survive being copied, or expect one pass at a time, as offloading does.
    spec, in_turn = model.spec, partial(plan.attempt, partial(one, model.stack))
    can_share = plan.on_cpu and not (spec.loaded or spec.trust_remote_code or spec.device_map)
    alone = sum(not can_share or item.length > _CPU_TOKENS for item in items)  # to spare memory
    results, rest, parts = in_turn(plan.order[:alone]), plan.order[alone:], []
    while rest:
        parts.append(plan.first(rest))
        rest = rest[len(parts[-1]) :]
    order, left = plan.order[:alone], list[int]()
    for rows, found in zip(parts, model.stack.at_once(beside_others, parts), strict=True):
        results += found
        (order if found else left).extend(rows)
    if too_large:  # what is left goes on in turn, so that a single item has all the memory
        plan.halve(too_large[0])
    return order + left, results + in_turn(left)


class _Plan:
    """Longest first, so that a lack of memory shows at once; then the batches are halved."""

    def __init__(self, model: Model, items: Sequence[Encoded]) -> None:
        self.lengths = [item.length for item in items]
        self.order = sorted(range(len(items)), key=lambda row: -self.lengths[row])
        self.on_cpu = str(model.stack.device) == "cpu"
        self.tokens = _CPU_TOKENS if self.on_cpu else _GPU_TOKENS
        self.padding = (_CPU_PADDING if self.on_cpu else _GPU_TOKENS) if model.pads else 0

    def first(self, rows: Rows) -> Rows:
        """The first batch of these."""
        longest = self.lengths[rows[0]]
        part = rows[: max(1, self.tokens // longest)]
        padding = np.cumsum([longest - self.lengths[row] for row in part])
        return part[: np.searchsorted(padding, self.padding, "right")]

    def halve(self, part: Rows) -> None:
        self.tokens = len(part) * self.lengths[part[0]] // 2

    def attempt(self, run: Callable[[Rows], list[Tensor]], rows: Rows) -> list[list[Tensor]]:
        results = []
        while rows:
            part, longest = self.first(rows), self.lengths[rows[0]]
            try:
                results.append(run(part))
                rows = rows[len(part) :]
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if len(part) == 1:
                    raise InputError(
                        f"Out of memory on a single item of {longest:,} tokens. Use --max-tokens, "
                        "--dtype bf16, --device-map auto or a smaller model."
                    ) from error
                self.halve(part)
        return results
