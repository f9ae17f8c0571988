import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from layerscope.induction.corpus import Corpus
from layerscope.induction.succession import Predecessor, succeeding

AXES = torch.eye(8)


def near(places):
    """Each token lies near the axis that `places` names."""
    noise = 0.03 * torch.randn(len(places), 8, generator=torch.Generator().manual_seed(0))
    return normalize(AXES[places] + noise)


def successors(x, earlier, states, before, weights=None):
    everyone = np.ones(len(x), bool)
    weights = everyone.astype("f4") if weights is None else weights
    predecessor = Predecessor(Corpus.of(earlier), states, before)
    return succeeding(Corpus.of(x), everyone, predecessor, weights, 0)


def states_after(places, before, count):
    x = near(places)
    return (x @ successors(x, AXES[before], AXES[:count], before).T).argmax(1).numpy()


def test_states_that_still_fit_keep_their_tokens():
    before = np.arange(400) % 4
    assert np.array_equal(states_after(7 - before, before, 4), before)


def test_a_state_with_two_uses_splits_and_two_alike_merge_to_pay_for_it():
    sizes = [100, 30, 120, 50, 100]
    after = states_after(np.repeat([0, 1, 2, 2, 3], sizes), np.repeat([0, 0, 1, 2, 3], sizes), 4)
    assert np.array_equal(after, np.repeat([0, 2, 1, 1, 3], sizes))


def test_an_empty_state_takes_a_split_for_nothing():
    sizes = [100, 20, 100]
    after = states_after(np.repeat([0, 1, 2], sizes), np.repeat([0, 0, 2], sizes), 3)
    assert np.array_equal(after, np.repeat([0, 1, 2], sizes))


def test_a_state_and_the_one_split_from_it_lean_as_training_made_it_lean():
    sizes = [100, 20, 100]
    before, x = np.repeat([0, 0, 2], sizes), AXES[np.repeat([0, 1, 2], sizes)]
    trained = torch.stack([0.8 * AXES[3] + 0.6 * AXES[7], AXES[6], AXES[5]])  # the second is empty
    found = successors(x, AXES[3 + before], trained, before)
    lean = 0.7 * (0.6 * AXES[7] - 0.2 * AXES[3])
    expected = normalize(torch.stack([AXES[0] + lean, AXES[1] + lean, AXES[2]]))
    assert found.numpy() == pytest.approx(expected.numpy(), abs=1e-6)


def test_a_state_at_the_weighted_mean_of_its_tokens_has_no_lean():
    before, weights = np.zeros(100, int), np.repeat(np.float32([3, 4]), 50)
    trained = (0.6 * AXES[0] + 0.8 * AXES[1])[None]
    found = successors(AXES[before + 5], AXES[np.arange(100) // 50], trained, before, weights)
    assert found.numpy() == pytest.approx(AXES[5:6].numpy(), abs=1e-6)


def test_a_layer_of_another_width_starts_at_the_means():
    before = np.arange(100) % 2
    found = successors(AXES[before], torch.eye(3)[before], torch.eye(3)[1:], before)
    assert found.numpy() == pytest.approx(AXES[:2].numpy(), abs=1e-6)
