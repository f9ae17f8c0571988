"""Trains the CRF-VAE: maximises E_q[log p(x | z) + lambda log p(z)] + beta H(q).

A recipe may weigh each token's terms under E_q.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from layerscope import progress
from layerscope.induction.corpus import Batch, Corpus
from layerscope.induction.decoder import Decoder
from layerscope.induction.inference import lattice
from layerscope.induction.kmeans import draw
from layerscope.induction.lexicon import by_word, decoder_words, token_weights
from layerscope.induction.recipe import Recipe
from layerscope.induction.viterbi import Viterbi
from layerscope.tensors import generator, seeded

_DECODING_TOKENS = 2048
_ALIVE = 5  # tokens in an epoch
_NUDGE = 0.1


def decode(
    corpus: Corpus, wanted: np.ndarray, states: Tensor, kappa: float, gamma: float
) -> np.ndarray:
    """The Viterbi state of each token of the wanted sentences; -1 elsewhere."""
    viterbi = Viterbi(states, kappa, gamma, synchronous=states.is_cpu)
    out = torch.full((int(corpus.lengths.sum()),), -1, device=corpus.device)
    for batch in corpus.batches(corpus.plan(wanted, _DECODING_TOKENS)):
        out[batch.tokens[batch.real]] = viterbi(batch.vectors, batch.real)[batch.real]
    return out.cpu().numpy()


def _caution(states: Tensor, room: float) -> float:
    """The share of the usual step that unit states [N, D] can take and not pass one another."""
    if not room:
        return 1.0
    nearest = (states @ states.T).fill_diagonal_(-1).amax(1)
    return min(1.0, float(1 - nearest.median()) / room)


class Trainer:
    """Each epoch seeds its own randomness, so a resumed run equals an unbroken one."""

    def __init__(
        self,
        corpus: Corpus,
        pieces: np.ndarray,  # [tokens] vocabulary ids
        training: np.ndarray,  # [sentences] false for validation
        start: Tensor,  # [N, D]
        recipe: Recipe,
        seed: int,
        endings: np.ndarray | None = None,  # [tokens] a number for each last letter
        words: np.ndarray | None = None,  # [tokens] a number for each word
    ) -> None:
        self.corpus, self.training, self.recipe, self.seed = corpus, training, recipe, seed
        self.is_training = np.repeat(training, corpus.lengths)
        told = by_word(pieces, words) if recipe.by_word and words is not None else pieces
        targets = decoder_words(corpus, told, self.is_training, recipe, seed, endings)
        self.targets = torch.from_numpy(targets).to(corpus.device)
        weights = token_weights(pieces, self.is_training, recipe.tempering)
        self.weights = torch.from_numpy(weights).to(corpus.device)
        with seeded(seed):
            scale = 16.0 if recipe.spherical else 1.0  # unit vectors have small entries
            decoder = Decoder(
                start.shape[1], len(start), int(targets.max()) + 1, recipe.hidden, scale
            )
            start = start if recipe.spherical else 0.01 * torch.randn(start.shape)
        self.state_rate = recipe.state_rate * _caution(start, recipe.room)
        self.decoder = decoder.to(corpus.device)
        self.states = nn.Parameter(start.clone().to(corpus.device))
        self.parameters = [self.states, *self.decoder.parameters()]
        groups = [{"params": self.parameters[:1]}, {"params": self.parameters[1:]}]
        self.optimiser = torch.optim.Adam(groups, fused=True)

    def _terms(self, batch: Batch, noise: torch.Generator) -> tuple[Tensor, Tensor]:
        """The batch's log p(x | z), log p(z) and H(q) [3], and its states [B, T]."""
        chain, index = lattice(self.states, batch.vectors, batch.real, self.recipe, noise)
        sample = chain.sample(noise)
        words, prior = self.decoder(self.states, index, sample, self.targets[batch.tokens])
        weights = self.weights[batch.tokens] * batch.real
        terms = [(words * weights).sum(), (prior * weights).sum(), chain.entropy().sum()]
        return torch.stack(terms), index.gather(2, sample.argmax(2, keepdim=True))[..., 0]

    def _objective(self, terms: Any) -> Any:
        (words, prior, entropy), recipe = terms, self.recipe
        return words + recipe.prior_weight * prior + recipe.beta * entropy

    def _report(self, terms: Tensor, tokens: int) -> dict[str, float]:
        words, prior, entropy = means = (terms / tokens).tolist()
        report = {"word_loss": -words, "state_loss": -prior, "entropy": entropy}
        return report | {"objective": self._objective(means)}

    def train(self, epoch: int) -> dict[str, float]:
        """One pass over the training sentences; `epoch` counts from 1."""
        recipe, device = self.recipe, self.corpus.device
        random = np.random.default_rng([self.seed, epoch])
        noise = generator(int(random.integers(2**62)), device)
        plan = self.corpus.plan(self.training, recipe.batch_tokens, random)
        total, usage = torch.zeros(3, device=device), torch.zeros(len(self.states), device=device)
        steps = progress.track(plan, f"Epoch {epoch} of {recipe.epochs}")
        for step, batch in enumerate(self.corpus.batches(steps)):
            left = 1 - (epoch - 1 + step / len(plan)) / recipe.epochs if recipe.anneal else 1
            self.optimiser.param_groups[0]["lr"] = left * self.state_rate
            self.optimiser.param_groups[1]["lr"] = left * recipe.decoder_rate
            terms, sampled = self._terms(batch, noise)
            self.optimiser.zero_grad()
            (-self._objective(terms) / recipe.batch_tokens).backward()
            self.optimiser.step()
            with torch.no_grad():
                if recipe.spherical:
                    functional.normalize(self.states, dim=1, out=self.states)
                total += terms
                usage.index_add_(0, sampled.flatten(), batch.real.flatten().float())
        reviving = recipe.revive and epoch < recipe.epochs
        report = self._report(total, int(self.is_training.sum()))
        return report | {"revived": self._revive(usage, random) if reviving else 0}

    @torch.no_grad()
    def _revive(self, usage: Tensor, random: np.random.Generator) -> int:
        """Give each dead state a part of a busy one: a copy of it, nudged to one of its tokens."""
        dead = (usage < _ALIVE).nonzero()[:, 0]
        if not len(dead):
            return 0
        drawn = draw(self.corpus, self.is_training, len(dead), random)
        parents = (drawn @ self.states.T).argmax(1)
        busy = usage[parents] >= 4 * _ALIVE
        dead, drawn, parents = dead[: len(drawn)][busy], drawn[busy], parents[busy]
        self.states[dead] = functional.normalize(self.states[parents] + _NUDGE * drawn, dim=1)
        for parameter in self.decoder.state_head.parameters():
            parameter[dead] = parameter[parents]
        return len(dead)

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """With the same noise each epoch, so that epochs compare fairly."""
        noise = generator(self.seed, self.corpus.device)
        batches = self.corpus.batches(self.corpus.plan(~self.training, self.recipe.batch_tokens))
        total = torch.stack([self._terms(batch, noise)[0] for batch in batches]).sum(0)
        return self._report(total, int((~self.is_training).sum()))

    def checkpoint(self) -> dict[str, np.ndarray]:
        saved = {}
        for number, parameter in enumerate(self.parameters):
            for name, tensor in {"value": parameter, **self.optimiser.state[parameter]}.items():
                saved[f"{number}.{name}"] = tensor.detach().cpu().numpy()
        return saved

    def restore(self, saved: dict[str, np.ndarray]) -> None:
        for number, parameter in enumerate(self.parameters):
            own = {
                name.partition(".")[2]: torch.tensor(array, device=parameter.device)
                for name, array in saved.items()
                if name.startswith(f"{number}.")
            }
            parameter.data.copy_(own.pop("value"))
            self.optimiser.state[parameter] = own
