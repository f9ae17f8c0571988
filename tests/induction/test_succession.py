import numpy as np
import torch
from torch.nn.functional import normalize

from layerscope.induction.corpus import Corpus
from layerscope.induction.succession import succeeding


def states_after(places, before, count):
    """Each token lies near the axis that `places` names."""
    noise = 0.03 * torch.randn(len(places), 8, generator=torch.Generator().manual_seed(0))
    x, everyone = normalize(torch.eye(8)[places] + noise), np.ones(len(places), bool)
    states = succeeding(Corpus.of(x), everyone, before, everyone.astype("f4"), count, 0)
    return (x @ states.T).argmax(1).numpy()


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
