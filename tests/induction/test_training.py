from dataclasses import replace

import numpy as np
import pytest
import torch

from layerscope.induction.corpus import Corpus, ranges
from layerscope.induction.decoder import Decoder
from layerscope.induction.kmeans import kmeans
from layerscope.induction.recipe import RECIPES, Recipe
from layerscope.induction.training import Trainer, decode

CPU = torch.device("cpu")


def planted(seed, sentences=1200, nuisance=1.5):
    """Four states in a cycle, each with its own words, beside stronger noise that means nothing."""
    random = np.random.default_rng(seed)
    lengths = random.integers(5, 12, sentences)
    truth = (random.choice(4, lengths.sum(), p=[0.05, 0.85, 0.05, 0.05]).cumsum()) % 4
    noise = random.normal(size=(len(truth), 12)) * np.repeat([0.15, nuisance, 0.15], 4)
    vectors = (np.eye(12)[truth] + noise).astype("f4")
    starts, shards = lengths.cumsum() - lengths, np.array_split(random.permutation(sentences), 3)

    def load(shard):
        return vectors[ranges(starts[shards[shard]], lengths[shards[shard]])]

    corpus = Corpus(lengths, shards, load, CPU, torch.from_numpy(vectors.mean(0)))
    return corpus, truth, 5 * truth + random.integers(0, 5, len(truth))


def purity(truth, found):
    return sum(np.bincount(truth[found == state]).max() for state in set(found)) / len(truth)


def everything(corpus):
    return np.ones(len(corpus.lengths), bool), np.ones(corpus.lengths.sum(), bool)


@pytest.mark.parametrize("seed", range(3))
def test_training_recovers_planted_states_that_kmeans_misses(seed):
    corpus, truth, words = planted(seed)
    sentences, tokens = everything(corpus)
    # With no state to spare, two planted ones sometimes stay merged: a local optimum.
    start = kmeans(corpus, tokens, 8, seed)
    assert purity(truth, decode(corpus, sentences, start, 1, 0)) < 0.4
    recipe = Recipe(epochs=12, hidden=16, state_rate=0.03, decoder_rate=0.01, batch_tokens=300)
    trainer = Trainer(corpus, words, np.arange(1200) < 1000, start, recipe, seed)
    for epoch in range(1, 13):
        trainer.train(epoch)
    found = decode(corpus, sentences, trainer.states.detach(), recipe.kappa, recipe.gamma)
    assert purity(truth, found) > 0.97


def test_states_follow_words_that_share_their_pieces():
    """Four words are spelt with the same eight pieces, and a vector tells its word best."""
    random = np.random.default_rng(0)
    pieces, words = random.integers(0, 8, 3000), random.integers(0, 4, 3000)
    vectors = np.eye(12)[pieces] / 2 + np.eye(12)[8 + words] + random.normal(0, 0.1, (3000, 12))
    vectors = (vectors - vectors.mean(0)).astype("f4")
    corpus = Corpus(np.full(500, 6), [np.arange(500)], lambda _: vectors, CPU, torch.zeros(12))
    sentences, tokens = everything(corpus)
    start = kmeans(corpus, tokens, 12, 0)
    quick = Recipe(hidden=16, state_rate=0.03, decoder_rate=0.01, batch_tokens=300)

    def after_training(by_word):
        recipe = replace(quick, by_word=by_word)
        trainer = Trainer(corpus, pieces, sentences, start, recipe, 0, words=words)
        for epoch in range(1, recipe.epochs + 1):
            trainer.train(epoch)
        return purity(words, decode(corpus, sentences, trainer.states.data, 20, 1))

    assert after_training(False) < 0.95 < after_training(RECIPES["balanced"].by_word)


def test_kmeans_finds_plain_clusters():
    corpus, truth, _ = planted(0, 200, nuisance=0.1)
    sentences, tokens = everything(corpus)
    found = decode(corpus, sentences, kmeans(corpus, tokens, 16, 0), 1, 0)
    assert purity(truth, found) > 0.99


@pytest.mark.parametrize(("revive", "count"), [(True, 4), (False, 0)])
def test_dead_states_are_revived(revive, count):
    corpus, _, words = planted(0, 300, nuisance=0.1)
    sentences, tokens = everything(corpus)
    start = torch.cat([kmeans(corpus, tokens, 4, 0), torch.eye(12)[4:8]])  # where no token is
    recipe = replace(Recipe(epochs=2, hidden=8), revive=revive)
    trainer = Trainer(corpus, words, np.arange(300) < 250, start, recipe, 0)
    assert [trainer.train(epoch)["revived"] for epoch in (1, 2)] == [count, 0]
    sizes = np.bincount(decode(corpus, sentences, trainer.states.detach(), 20, 0), minlength=8)
    assert (sizes[4:] > 20).sum() == count


def test_a_state_is_not_predicted_from_itself():
    """The paper's equation 4 swaps the two heads."""
    torch.manual_seed(0)
    decoder, states = Decoder(6, 3, 5, 8, 1.0), torch.randn(3, 6)
    paths = torch.tensor([[1, 2, last] for last in range(3)])
    sample = torch.eye(3)[paths]
    words, prior = decoder(states, torch.arange(3).expand(3, 3, 3), sample, torch.zeros_like(paths))
    assert prior[:, 2].exp().sum().item() == pytest.approx(1)
    assert len(set(words[:, 2].tolist())) == 3


def test_crowded_states_keep_their_tokens_through_a_brief_training():
    """Two dimensions dominate, so the centres lie close together, as at GPT-2's last layer."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(6000, 256)).astype("f4") * np.float32([100] * 2 + [1] * 254)
    corpus = Corpus(np.full(600, 10), [np.arange(600)], lambda _: vectors, CPU, torch.zeros(256))
    sentences, tokens = everything(corpus)
    start, words = kmeans(corpus, tokens, 100, 0), random.integers(0, 20, 6000)

    def moved(room):
        recipe = Recipe(epochs=1, hidden=16, batch_tokens=100, room=room)
        trainer = Trainer(corpus, words, sentences, start, recipe, 0)
        trainer.train(1)
        before, after = (decode(corpus, sentences, s, 1, 0) for s in (start, trainer.states.data))
        return (before != after).mean()

    assert moved(0.3) < moved(0) / 2
