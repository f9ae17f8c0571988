"""The best path over all N states: Viterbi, pruned but exact.

    best[t, j] = emission[t, j] + max_i (best[t - 1, i] + transition[i, j])

If best[t - 1, i] lies below the top one by more than the transitions' range, i wins for no j.
"""

import torch
from torch import Tensor

from layerscope.tensors import linear

_CELLS = 1 << 20  # transitions scored at once on a CPU


class Viterbi:
    """`synchronous` counts the contenders at each step, which costs nothing on a CPU."""

    def __init__(self, states: Tensor, kappa: float, gamma: float, *, synchronous: bool) -> None:
        self.synchronous = synchronous
        self.states, self.kappa = states, kappa
        self.transition = linear(gamma * states, states) if gamma else None  # [N, N], symmetric
        self.range = 0.0
        if self.transition is not None:
            self.range = 1.001 * float(self.transition.max() - self.transition.min())

    def __call__(self, vectors: Tensor, real: Tensor) -> Tensor:
        """States [B, T] for vectors [B, T, D]; anything where real [B, T] is false."""
        best = linear(self.kappa * vectors.transpose(0, 1), self.states)  # [T, B, N]
        if self.transition is None:
            return best.argmax(2).T
        # A GPU must not wait for a count at each step, so it takes a bound that is known ahead:
        # a contender's emission is within twice the range of the top emission.
        bounds = (
            None if self.synchronous else self._near_top(best, 2 * self.range).sum((1, 2)).tolist()
        )
        for t in range(1, len(best)):
            before = best[t - 1] - best[t - 1].amax(1, keepdim=True)
            if bounds is None:
                contenders = ((before >= -self.range) & real[:, t, None]).flatten().nonzero()[:, 0]
            else:
                contenders = before.flatten().topk(bounds[t - 1], sorted=False).indices
            best[t] += self._arrivals(self.transition, before, contenders)
        path = [best[-1].argmax(1)]
        for t in range(len(best) - 1, 0, -1):
            path.append((best[t - 1] + self.transition[path[-1]] * real[:, t, None]).argmax(1))
        return torch.stack(path[::-1], dim=1)

    @staticmethod
    def _near_top(scores: Tensor, margin: float) -> Tensor:
        return scores >= scores.amax(-1, keepdim=True) - margin

    @staticmethod
    def _arrivals(transition: Tensor, before: Tensor, contenders: Tensor) -> Tensor:
        """max_i (before[b, i] + transition[i, j]) [B, N], over the flat (b, i) in contenders."""
        size = len(transition)
        arrivals = transition[before.argmax(1)]
        for part in contenders.split(max(1, (_CELLS if before.is_cpu else _CELLS << 7) // size)):
            moves = transition.index_select(0, part % size).add_(before.flatten()[part, None])
            arrivals.scatter_reduce_(0, (part // size)[:, None].expand_as(moves), moves, "amax")
        return arrivals
