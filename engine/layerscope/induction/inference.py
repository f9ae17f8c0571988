"""The inference model q(z | x): a CRF whose only parameter is the states s [N, D].

emission    kappa * (r_t . s_{z_t})
transition  gamma * (s_{z_{t-1}} . s_{z_t})
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from layerscope.induction.crf import Chain
from layerscope.induction.recipe import Recipe
from layerscope.tensors import linear


class Lattice(NamedTuple):
    chain: Chain
    states: Tensor  # [B, T, K] the state that each candidate is


def lattice(
    states: Tensor, vectors: Tensor, real: Tensor, recipe: Recipe, generator: torch.Generator
) -> Lattice:
    """Randomised dynamic programming over vectors [B, T, D].

    Each position keeps its K1 best states and samples K2 others, weighted so that Z is
    unbiased. With K1 + K2 >= N this is the exact CRF.
    """
    batch, length, _ = vectors.shape
    if recipe.candidates + recipe.samples >= len(states):
        index = torch.arange(len(states), device=states.device).expand(batch, length, -1)
        gram = recipe.gamma * linear(states, states)
        exact = Chain(
            recipe.kappa * linear(vectors, states), gram.expand(batch, length - 1, -1, -1)
        )
        return Lattice(exact.padded(real), index)
    with torch.no_grad():
        index, log_weight = _candidates(recipe.kappa * linear(vectors, states), recipe, generator)
    dots = _Dots.apply(states, vectors, index)
    chain = Chain(recipe.kappa * dots[0], recipe.gamma * dots[1], log_weight)
    return Lattice(chain.padded(real), index)


class _Dots(torch.autograd.Function):
    """r_t . s_i [B, T, K] and s_i . s_j [B, T - 1, K, K], for the candidates index [B, T, K].

    Written by hand, since autograd would copy the gathered [B, T, K, D] block several times.
    """

    @staticmethod
    def forward(ctx: Any, states: Tensor, vectors: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        (batch, length, k), tokens = index.shape, vectors.flatten(0, 1)
        chosen = functional.embedding(index.flatten(0, 1), states)  # [B * T, K, D]
        ctx.save_for_backward(chosen, tokens, index)
        ctx.count = len(states)
        emission = (tokens[:, None] @ chosen.mT).view(batch, length, k)
        # Pairs that span two sentences are computed too, and dropped: that needs no copy.
        pairs = functional.pad(chosen[:-1] @ chosen[1:].mT, (0, 0, 0, 0, 0, 1))
        return emission, pairs.view(batch, length, k, k)[:, :-1].contiguous()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None]:
        chosen, tokens, index = ctx.saved_tensors
        pairs = functional.pad(grads[1], (0, 0, 0, 0, 0, 1)).flatten(0, 1)[:-1]
        grad = grads[0].flatten(0, 1)[..., None] * tokens[:, None]
        grad[:-1].baddbmm_(pairs, chosen[1:])
        grad[1:].baddbmm_(pairs.mT, chosen[:-1])
        total = grad.new_zeros(ctx.count, grad.shape[2])
        return total.index_add_(0, index.flatten(), grad.flatten(0, 1)), None, None


def _candidates(
    emission: Tensor, recipe: Recipe, generator: torch.Generator
) -> tuple[Tensor, Tensor | None]:
    best = emission.topk(recipe.candidates, dim=2).indices
    if not recipe.samples:
        return best, None
    rest = emission.scatter(2, best, -torch.inf)
    # Half uniform, so that a state that only its transitions favour has a bounded weight.
    proposal = (rest.softmax(2) + rest.isfinite() / (emission.shape[2] - recipe.candidates)) / 2
    drawn = proposal.flatten(0, 1).multinomial(recipe.samples, True, generator=generator)
    drawn = drawn.view(*best.shape[:2], -1)
    log_weight = -(recipe.samples * proposal.gather(2, drawn)).log()
    return torch.cat([best, drawn], 2), functional.pad(log_weight, (recipe.candidates, 0))
