from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from layerscope.induction import lexicon
from layerscope.induction.corpus import Corpus
from layerscope.induction.kmeans import draw, kmeans, renumbered
from layerscope.induction.lexicon import by_word, decoder_words, token_weights
from layerscope.induction.recipe import Recipe


def test_a_token_weighs_its_training_count_to_a_power():
    pieces, is_training = np.array([0] * 16 + [1] + [1, 2]), np.arange(19) < 17
    weights = token_weights(pieces, is_training, 0.25)
    assert weights[:17].mean() == pytest.approx(1)
    assert weights[16:] / weights[0] == pytest.approx([2, 2, 2])


@pytest.mark.parametrize(
    ("pairs", "expected"), [(9, [0, 0, 1, 2, 2, 3, 4]), (2, [0, 0, 1, 2, 2, 1, 3])]
)
def test_a_piece_counts_apart_in_each_of_its_commonest_words(pairs, expected, monkeypatch):
    monkeypatch.setattr(lexicon, "_PAIRS", pairs)
    found = by_word(np.array([7, 7, 7, 8, 8, 7, 9]), np.array([0, 0, 1, 0, 0, -1, 1]))
    assert pd.factorize(found)[0].tolist() == expected


def test_rare_pieces_fall_into_classes_by_their_vectors():
    """Piece 0 is common. Rare odd and even pieces lie apart, and 21 to 24 are only held out."""
    pieces = np.array([0] * 30 + list(range(1, 25)))
    noise = 0.05 * torch.randn(54, 3, generator=torch.Generator().manual_seed(0))
    corpus = Corpus.of(torch.eye(3)[np.where(pieces, 1 + pieces % 2, 0)] + noise)
    words = decoder_words(corpus, pieces, np.arange(54) < 50, Recipe(classes=2), 0)
    groups = [set(words[:30]), set(words[30::2]), set(words[31::2])]
    assert sorted(map(list, groups)) == [[0], [1], [2]]
    assert decoder_words(corpus, pieces, np.arange(54) < 50, Recipe(), 0).tolist() == (
        [1] * 30 + [0] * 24
    )


def test_endings_part_rare_pieces_that_their_vectors_do_not():
    pieces, everyone = np.arange(40), np.ones(40, bool)
    noise = 0.02 * torch.randn(40, 3, generator=torch.Generator().manual_seed(0))
    corpus, endings = Corpus.of(torch.eye(3)[0] + noise), pieces % 2

    def mixed(weight):
        words = decoder_words(
            corpus, pieces, everyone, Recipe(classes=6, ending=weight), 0, endings
        )
        return set(words[::2]) & set(words[1::2])

    assert mixed(0) and not mixed(0.5)


def test_a_weighted_centre_is_the_weighted_mean():
    weights = np.array([3, 4], "f4")
    centre = kmeans(Corpus.of(torch.eye(2)), np.ones(2, bool), 1, 0, weights)
    assert centre[0].tolist() == pytest.approx([0.6, 0.8])


def test_seeds_are_drawn_in_proportion_to_their_weights():
    corpus, weights = Corpus.of(torch.eye(3)), np.array([0.7, 0.2, 0.1])
    random = np.random.default_rng(0)
    drawn = torch.cat([draw(corpus, np.ones(3, bool), 1, random, weights) for _ in range(2000)])
    assert drawn.mean(0).tolist() == pytest.approx(weights, abs=0.03)


def test_a_vector_far_longer_than_most_enters_no_moment():
    x, wanted = torch.ones(10, 4), np.arange(10) < 8
    x[0], x[1] = 30, 3
    assert Corpus.of(x).usual(wanted).tolist() == [False] + [True] * 7 + [False] * 2
    mean, spread = Corpus.of(x).moments(wanted)
    assert mean.numpy() == pytest.approx(x[1:8].mean(0).numpy())
    assert spread.numpy() == pytest.approx(x[1:8].std(0, correction=0).numpy())


@pytest.mark.parametrize("signs", [[1, 1, 1, 1], [1, 1, -1, -1]])
def test_huge_vectors_that_share_a_direction_are_told_apart(signs):
    usual = torch.tensor([[0, 1, 1.0], [0, -1, 1]]).repeat(5, 1)
    huge = usual[:4] + torch.tensor(signs)[:, None] * torch.tensor([100, 0, 0])
    corpus, everyone = Corpus.of(torch.cat([usual, huge])), np.ones(14, bool)
    means = {"mean": corpus.moments(everyone)[0], "huge_mean": corpus.mean_of_huge(everyone)}
    seen = replace(corpus, **means).gather(np.arange(14))
    assert seen[:10, 1].tolist() == [1, -1] * 5
    if min(signs) > 0:
        assert seen[10:].tolist() == seen[:4].tolist()
    else:
        assert means["huge_mean"] is None


def test_centres_take_the_numbers_that_most_tokens_keep():
    """Centre 0 holds most of number 2, but giving it 1 lets 5 + 4 tokens keep theirs, not 6."""
    nearest, before = np.repeat([[0, 0, 1, 2], [2, 1, 2, 0]], [6, 5, 4, 1], axis=1)
    found = renumbered(torch.eye(3), Corpus.of(torch.eye(3)[nearest]), np.ones(16, bool), before)
    assert found.argmax(1).tolist() == [2, 0, 1]
