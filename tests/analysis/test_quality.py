"""The scorecard's figures, against worked examples and plain sets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from layerscope.analysis.states.quality import word_lists
from layerscope.analysis.states.stability import recurrence, stability


def test_word_lists_at_their_thresholds():
    rows = [(0, "The", 4), (0, "the", 4), (0, "a", 2)]  # one word, once case is ignored
    rows += [(1, "cat", 7), (1, "dog", 2)]
    rows += [(2, f"w{n}", 1) for n in range(50)]  # 50 pieces are not over 50
    rows += [(3, f"w{n}", 1) for n in range(57)] + [(3, "top", 3)]  # a bin: 5% is not above 5%
    rows += [(4, f"w{n}", 1) for n in range(56)] + [(4, "top", 4)]
    rows += [(5, "unseen", 0)]
    found = word_lists(pd.DataFrame(rows, columns=["state", "piece", "count"]))
    assert found == pytest.approx({"one_word": 1 / 5, "catch_all": 60 / 189})


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=2, max_size=40))
def test_recurrence_equals_the_jaccard_index_of_sets(tokens):
    seeds = list(np.array(tokens).T)
    sets = [{state: set(np.flatnonzero(own == state)) for state in own} for own in seeds]

    def best(members, own):
        others = sets[:own] + sets[own + 1 :]
        return min(max(len(members & b) / len(members | b) for b in o.values()) for o in others)

    expected = {state: best(members, 0) for state, members in sets[0].items()}
    assert recurrence(seeds[0], seeds[1:]).to_dict() == pytest.approx(expected)
    matched = [best(sets[n][state], n) >= 0.5 for n in range(3) for state in seeds[n]]
    assert stability(seeds)["matched"] == pytest.approx(np.mean(matched))


def test_stability_ignores_numbering_and_chance():
    own, other = np.random.default_rng(0).integers(0, 30, (2, 3000))
    assert stability([own, 29 - own]) == pytest.approx({"ami": 1, "matched": 1})
    assert stability([own, other]) == pytest.approx({"ami": 0, "matched": 0}, abs=0.01)
