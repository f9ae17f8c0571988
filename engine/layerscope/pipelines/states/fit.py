"""The training loop of a states run: a checkpoint each epoch, resume, and the best epoch."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from layerscope.errors import InputError
from layerscope.induction.corpus import Corpus
from layerscope.induction.kmeans import kmeans, renumbered
from layerscope.induction.lexicon import token_weights
from layerscope.induction.recipe import Recipe
from layerscope.induction.training import Trainer, decode
from layerscope.store.arrays import Arrays, Shard


@dataclass
class StateModel:
    """All that decoding needs, and the k-means baseline beside it."""

    states: np.ndarray  # [N, D]
    centres: np.ndarray  # [N, D]
    mean: np.ndarray  # [D] of the usual training tokens
    huge_mean: np.ndarray | None  # [D] of the huge ones, if there are any
    recipe: Recipe

    @classmethod
    def of(cls, stored: Mapping[str, np.ndarray], recipe: Recipe) -> "StateModel":
        states, centres, mean = (stored[name] for name in ("states", "centres", "mean"))
        return cls(states, centres, mean, stored.get("huge_mean"), recipe)

    def matrices(self) -> dict[str, np.ndarray]:
        return {name: own for name, own in vars(self).items() if isinstance(own, np.ndarray)}

    def on_sphere(self, corpus: Corpus) -> Corpus:
        mean, huge_mean = (
            None if own is None else torch.tensor(own, device=corpus.device)
            for own in (self.mean, self.huge_mean)
        )
        return replace(corpus, mean=mean, huge_mean=huge_mean)

    def view(self, corpus: Corpus) -> Corpus:
        """The corpus as the states see it."""
        return self.on_sphere(corpus) if self.recipe.spherical else corpus

    def decode(self, corpus: Corpus, wanted: np.ndarray | None = None) -> np.ndarray:
        wanted = np.ones(len(corpus.lengths), bool) if wanted is None else wanted
        states = torch.from_numpy(self.states).to(corpus.device)
        return decode(self.view(corpus), wanted, states, self.recipe.kappa, self.recipe.gamma)

    def cluster(self, corpus: Corpus) -> np.ndarray:
        """Each token's nearest k-means centre."""
        centres = torch.from_numpy(self.centres).to(corpus.device)
        return decode(self.on_sphere(corpus), np.ones(len(corpus.lengths), bool), centres, 1, 0)


def fit(
    corpus: Corpus,
    pieces: np.ndarray,
    training: np.ndarray,
    count: int,
    recipe: Recipe,
    seed: int,
    *,
    arrays: Arrays,
    assess: Callable[[np.ndarray], dict[str, float]],
    select: str,
    endings: np.ndarray,
    words: np.ndarray,
    previous: np.ndarray | None = None,
) -> tuple[StateModel, pd.DataFrame]:
    """The best model by the validation figure `select`, and a row for each epoch and split.

    `assess` turns the decoded validation tokens into further figures. `endings` [tokens] numbers
    the pieces' last letters, and `words` [tokens] their words. `previous` [tokens] holds the states
    at another layer, whose numbers these take over.
    """
    is_training = np.repeat(training, corpus.lengths)

    def read(shard: str) -> dict[str, np.ndarray]:
        return {name: arrays.read(shard, name) for name in arrays.names(shard)}

    def start() -> Shard:
        mean, huge_mean = corpus.moments(is_training)[0], corpus.mean_of_huge(is_training)
        sphere = replace(corpus, mean=mean, huge_mean=huge_mean)
        centres = states = kmeans(sphere, is_training, count, seed)
        if recipe.tempering:
            weights = token_weights(pieces, is_training, recipe.tempering)
            states = kmeans(sphere, is_training, count, seed, weights)
        if previous is not None:
            states = renumbered(states, sphere, is_training, previous)
        found = {"states": states, "centres": centres, "mean": mean, "huge_mean": huge_mean}
        return {name: own.cpu().numpy() for name, own in found.items() if own is not None}, {}

    arrays.ensure("start", start)
    model = StateModel.of(read("start"), recipe)
    first = torch.from_numpy(model.states)
    trainer = Trainer(model.view(corpus), pieces, training, first, recipe, seed, endings, words)
    history: list[dict[str, Any]] = []
    with arrays.lock("checkpoint"):
        if arrays.has("checkpoint"):
            saved = read("checkpoint")
            model.states, history = saved.pop("best"), arrays.facts("checkpoint")["history"]
            trainer.restore(saved)
        for epoch in range(len(history) // 2 + 1, recipe.epochs + 1):
            trained = trainer.train(epoch)
            if not math.isfinite(trained["objective"]):
                raise InputError("Training diverged. Use a lower --kappa, or --recipe balanced.")
            latest = replace(model, states=trainer.states.detach().cpu().numpy().copy())
            held_out = trainer.validate() | assess(latest.decode(corpus, ~training))
            if all(held_out[select] > row[select] for row in history[1::2]):
                model = latest
            history.append({"epoch": epoch, "split": "train", **trained})
            history.append({"epoch": epoch, "split": "validation", **held_out})
            state = trainer.checkpoint() | {"best": model.states}
            arrays.write("checkpoint", (state, {"history": history}))
    curves = pd.DataFrame(history)
    best = curves.loc[curves.loc[curves["split"] == "validation", select].idxmax(), "epoch"]
    return model, curves.assign(kept=curves["epoch"] == best)
