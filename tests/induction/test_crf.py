"""The CRF against enumeration of every path."""

import itertools
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from layerscope.induction.crf import Chain
from layerscope.induction.inference import lattice
from layerscope.induction.recipe import Recipe
from layerscope.induction.viterbi import Viterbi

cases = given(seed=st.integers(0, 9999), length=st.integers(1, 4), size=st.integers(2, 5))


def normal(seed, *shapes):
    noise = torch.Generator().manual_seed(seed)
    return [torch.randn(s, generator=noise, dtype=torch.float64).requires_grad_() for s in shapes]


def enumerate_paths(emission, transition):
    """All paths [P, T] and their scores [P], for emission [T, K] and transition [T - 1, K, K]."""
    length, size = emission.shape
    paths = torch.tensor(list(itertools.product(range(size), repeat=length)))
    steps = torch.arange(length)
    moves = transition[steps[:-1], paths[:, :-1], paths[:, 1:]].sum(1)
    return paths, emission[steps, paths].sum(1) + moves


def of_states(states, vectors, kappa, gamma):
    gram = gamma * states @ states.T
    return enumerate_paths(kappa * vectors @ states.T, gram.expand(len(vectors) - 1, -1, -1))


def entropy(scores):
    return -(scores.softmax(0) * scores.log_softmax(0)).sum()


@cases
def test_partition_entropy_and_gradients_in_a_padded_batch(seed, length, size):
    potentials = emission, transition = normal(seed, (2, 5, size), (2, 4, size, size))
    real = torch.arange(5) < torch.tensor([[length], [5]])
    chain = Chain(emission, transition).padded(real)
    _, scores = enumerate_paths(emission[0, :length], transition[0, : length - 1])
    for ours, exact in (
        (chain.partition(), scores.logsumexp(0)),
        (chain.entropy(), entropy(scores)),
    ):
        assert_close(ours[0], exact)
        assert_close(
            *(torch.autograd.grad(y, potentials, retain_graph=True) for y in (ours[0], exact))
        )


@cases
def test_sample_frequencies(seed, length, size):
    draws = 20_000
    emission, transition = (
        p.detach() for p in normal(seed, (length, size), (length - 1, size, size))
    )
    chain = Chain(emission.expand(draws, -1, -1), 2 * transition.expand(draws, -1, -1, -1))
    sample = chain.sample(torch.Generator().manual_seed(seed))
    assert ((sample == 0) | (sample == 1)).all() and (sample.sum(2) == 1).all()
    numbers = sample.argmax(2) @ size ** torch.arange(length - 1, -1, -1)
    chances = enumerate_paths(emission, 2 * transition)[1].softmax(0)
    counts = torch.bincount(numbers, minlength=len(chances))
    assert ((counts - draws * chances).abs() < 5 * (draws * chances).sqrt() + 5).all()


@pytest.mark.parametrize("synchronous", [True, False])
@cases
def test_viterbi(synchronous, seed, length, size):
    states, vectors = (p.detach() for p in normal(seed, (size + 2, 3), (2, 4, 3)))
    kappa, gamma = (1, 8, 40)[seed % 3], (0, 0.3, 1, 3)[seed % 4]
    real = torch.arange(4) < torch.tensor([[length], [4]])
    found = Viterbi(states, kappa, gamma, synchronous=synchronous)(vectors, real)
    for path, sentence, mask in zip(found, vectors, real, strict=True):
        paths, scores = of_states(states, sentence[mask], kappa, gamma)
        assert path[mask].tolist() == paths[scores.argmax()].tolist()


def test_transitions_overturn_the_best_emission():
    vectors = torch.tensor([[[1.0, 0], [0.45, 0.55], [1, 0]]])
    real = torch.ones(1, 3, dtype=torch.bool)
    assert Viterbi(torch.eye(2), 10, 0, synchronous=True)(vectors, real).tolist() == [[0, 1, 0]]
    assert Viterbi(torch.eye(2), 10, 1, synchronous=True)(vectors, real).tolist() == [[0, 0, 0]]


@cases
def test_the_lattice_and_its_gradient(seed, length, size):
    """With `size` of 5 states kept, it is the CRF over the paths that stay among those."""
    states, vectors = normal(seed, (5, 3), (2, length, 3))
    recipe = Recipe(kappa=1.5, gamma=0.7, candidates=size)
    real = torch.ones(2, length, dtype=torch.bool)
    chain, index = lattice(states, vectors.detach(), real, recipe, torch.Generator())
    best = (vectors[1] @ states.T).topk(size).indices
    assert index[1].sort().values.tolist() == best.sort().values.tolist()
    paths, scores = of_states(states, vectors[1], 1.5, 0.7)
    scores = scores[(paths[:, :, None] == best).any(2).all(1)]
    ours, exact = chain.partition()[1] + chain.entropy()[1], scores.logsumexp(0) + entropy(scores)
    assert_close(ours, exact)
    assert_close(*(torch.autograd.grad(y, states) for y in (ours, exact)))


@pytest.mark.parametrize("seed", range(4))
def test_the_sampled_partition_function_is_unbiased(seed):
    draws = 40_000
    states, vectors = (0.6 * p.detach() for p in normal(seed, (8, 3), (3, 3)))
    exact = of_states(states, vectors, 1, 1)[1].logsumexp(0)
    recipe, noise = (
        Recipe(kappa=1, gamma=1, candidates=2, samples=2),
        torch.Generator().manual_seed(0),
    )
    batch = (states, vectors.expand(draws, -1, -1), torch.ones(draws, 3, dtype=torch.bool))
    ratios = (lattice(*batch, recipe, noise).chain.partition() - exact).exp()
    assert abs(ratios.mean() - 1) < 4 * ratios.std() / draws**0.5 < 0.05
    truncated = lattice(*batch, replace(recipe, samples=0), noise).chain.partition()[0]
    assert (truncated - exact).exp() < 0.9
