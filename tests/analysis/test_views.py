import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from layerscope.analysis.curves.phases import Phases, Suggestion, find_phases, suggest_layer
from layerscope.analysis.curves.published import ESM2_35M
from layerscope.analysis.states import contrast, network, paths


def curves(ids, overlap=np.nan, accuracy=np.nan):
    return pd.DataFrame(
        {"layer": range(len(ids)), "id": ids, "overlap_label": overlap, "nn_accuracy": accuracy}
    )


@pytest.mark.parametrize(
    ("ids", "phases"),
    [
        (ESM2_35M["id"], Phases(3, 8, (7, 10), (11, 12))),
        ([10, 15, 20, 16, 12, 8], Phases(2, 5)),  # a hunchback
        ([10, 20, 8, 8, 8], Phases(1, 2, (2, 4))),
        ([np.nan, 10, 20, 8, 8, 15], Phases(2, 3, (3, 4), (5, 5))),
        ([30, 33, 20, 10, 10], Phases()),  # no rise
        ([10, 20, 18, 17, 19], Phases()),  # no fall
        ([10], Phases()),
    ],
)
def test_phases(ids, phases):
    assert find_phases(curves(ids)) == phases


def test_suggested_layer():
    ids = [10, 20, 8, 7, 15]
    assert suggest_layer(curves(ids)) == Suggestion(3, True, None)
    assert suggest_layer(curves(ids, [0, 0, 0.9, 0.8, 0.5], [0, 0, 0.75, 0.9, 0.5])) == Suggestion(
        2, False, 0.25
    )
    assert suggest_layer(curves([5, 5, 5])) is None


corpora = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=8), min_size=1, max_size=6)


def pieces(corpus):
    rows = [
        (number, f"w{state}", state) for number, states in enumerate(corpus) for state in states
    ]
    return pd.DataFrame(rows, columns=["sentence", "piece", "state"])


def stretches(states, length):
    return [tuple(states[at : at + length]) for at in range(len(states) - length + 1)]


@given(corpus=corpora, path=st.lists(st.integers(0, 2), min_size=1, max_size=6))
def test_shared_stretches_equal_brute_force(corpus, path):
    expected = {
        number: length
        for number, states in enumerate(corpus)
        for length in range(2, 7)
        if {*stretches(states, length)} & {*stretches(path, length)}
    }
    found = paths.shared_stretches(pieces(corpus), path, 99)
    assert dict(zip(found["sentence"], found["length"], strict=True)) == expected


def test_changed_company():
    """-ed moves from a state of its own to one that it shares equally with "had"."""
    before = pd.DataFrame({"state": [0, 1, 2], "piece": ["-ed", "had", "the"], "count": 30})
    change = contrast.changed_company(before, before.assign(state=[1, 1, 0])).set_index("piece")[
        "change"
    ]
    assert change.to_dict() == {"-ed": 0.5, "had": 0.5, "the": 0}


def test_function_spread():
    states = pd.DataFrame(
        {"count": [100] * 60, "function": [50] * 10 + [0] * 40 + [100] * 5 + [0] * 5}
    )
    assert contrast.function_spread(states) == pytest.approx(
        {"in_head_states": 0.5, "states_for_90_percent": 13, "mixed_states": 1 / 6}
    )


def test_hubs_and_backbone():
    stars = [(hub, hub + leaf, 10) for hub in (0, 10) for leaf in range(1, 6)] + [(0, 10, 1)]
    hubs = network.hubs(pd.DataFrame(stars, columns=["source", "target", "count"]))
    assert hubs.set_index("state")["neighbours"][[0, 1]].tolist() == [6, 1]
    even = [(a, b, 100) for a in range(4) for b in range(4) if a != b]
    edges = pd.DataFrame(
        [*even, (7, 8, 9), (7, 0, 1), (1, 8, 1)], columns=["source", "target", "count"]
    )
    assert network.backbone(edges, 1).to_numpy().tolist() == [[7, 8, 9]]
