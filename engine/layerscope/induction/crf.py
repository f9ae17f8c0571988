"""A batch of linear-chain CRFs over K candidates at each of T positions.

    q(z) = exp(sum_t emission[t, z_t] + sum_t transition[t - 1, z_{t-1}, z_t]) / Z

With alpha[t, j] the log mass of all prefixes that end in j, the chain read backwards is Markov:
q(z_{t-1} = i | z_t = j) is proportional to exp(alpha[t - 1, i] + transition[t - 1, i, j]).
Entropy and sampling both walk that backward chain.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

_IMPOSSIBLE = -1e9


@dataclass
class Chain:
    emission: Tensor  # [B, T, K]
    transition: Tensor  # [B, T - 1, K, K], from the first K to the second
    log_weight: Tensor | None = None  # [B, T, K] how many states a sampled candidate stands for

    def padded(self, real: Tensor) -> "Chain":
        """Where real [B, T] is false, one choice is left, which adds no score and no entropy."""
        only_first = self.emission.new_full(self.emission.shape[2:], _IMPOSSIBLE)
        only_first[:1] = 0
        return Chain(
            torch.where(real[..., None], self.emission, only_first),
            self.transition * real[:, 1:, None, None],
            None if self.log_weight is None else self.log_weight * real[..., None],
        )

    @cached_property
    def alpha(self) -> Tensor:  # [B, T, K]
        scores = self.emission if self.log_weight is None else self.emission + self.log_weight
        first, *rest = scores.unbind(1)
        alphas = [first]
        for score, transition in zip(rest, self.transition.unbind(1), strict=True):
            alphas.append(score + (alphas[-1][:, :, None] + transition).logsumexp(1))
        return torch.stack(alphas, dim=1)

    @cached_property
    def backward(self) -> Tensor:
        """log q(z_{t-1} = i | z_t = j) as [B, T - 1, j, i]."""
        return (self.alpha[:, :-1, None, :] + self.transition.transpose(2, 3)).log_softmax(3)

    def partition(self) -> Tensor:
        """log Z [B]."""
        return self.alpha[:, -1].logsumexp(1)

    def entropy(self) -> Tensor:
        """H(q) [B], by the chain rule. `before[j]` is the entropy of the prefix, given z_t = j."""
        weight = torch.zeros_like(self.emission) if self.log_weight is None else self.log_weight
        steps = self.backward.exp()
        surprises = (steps * (weight[:, :-1, None, :] - self.backward)).sum(3, keepdim=True)
        before = torch.zeros_like(self.emission[:, 0, :, None])  # [B, K, 1]
        for step, surprise in zip(steps.unbind(1), surprises.unbind(1), strict=True):
            before = torch.baddbmm(surprise, step, before)
        last = self.alpha[:, -1].log_softmax(1)
        return (last.exp() * (before[..., 0] + weight[:, -1] - last)).sum(1)

    def sample(self, generator: torch.Generator) -> Tensor:
        """One-hot paths [B, T, K] from q, with the gradient of a Gumbel-softmax."""
        shape, device = self.emission.shape, self.emission.device
        uniform = torch.rand(shape, generator=generator, device=device, dtype=self.emission.dtype)
        noise = -(-uniform.clamp_min(1e-20).log()).log()
        last = self.alpha[:, -1].log_softmax(1) + noise[:, -1]
        steps = self.backward + noise[:, :-1, None, :]
        path = _trace(list(steps.argmax(3).unbind(1)), last.argmax(1))
        taken = steps.gather(2, path[:, 1:, None, None].expand(-1, -1, 1, shape[2]))[:, :, 0]
        soft = torch.cat([taken, last[:, None]], dim=1).softmax(2)
        return torch.zeros_like(soft).scatter_(2, path[..., None], 1.0) + (soft - soft.detach())


def _trace(pointers: list[Tensor], last: Tensor) -> Tensor:
    """The path [B, T] that ends in last [B]; pointers[t][b, j] is the choice before j at t + 1."""
    path = [last[:, None]]
    for pointer in reversed(pointers):
        path.append(pointer.gather(1, path[-1]))
    return torch.cat(path[::-1], dim=1)
