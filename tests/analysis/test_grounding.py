"""A worked example, by hand."""

import pandas as pd
import pytest

from layerscope.analysis.function_words import is_function
from layerscope.analysis.states import grounding

# state, word, tag, times
VALIDATION = [
    (0, "the", "DET", 9),
    (0, "that", "PRON", 1),
    (1, "run", "VERB", 4),
    (1, "run", "NOUN", 4),
    (2, "dog", "NOUN", 3),
    (3, "uh", "", 6),
    (4, "dog", "NOUN", 9),
    (4, "go", "VERB", 4),
]
TRAINING = [
    (0, "the", "DET", 5),
    (1, "run", "NOUN", 2),
    (1, "run", "VERB", 1),
    (2, "dog", "VERB", 1),
    (3, "uh", "", 1),
]


def words(rows, validation):
    table = pd.DataFrame(
        [row[:3] for row in rows for _ in range(row[3])], columns=["state", "word", "tag"]
    )
    return table.assign(
        **{"tag:pos": table["tag"]}, validation=validation, sentence=range(len(table)), kmeans=0
    )


def tags_of(rule, rows=VALIDATION, **limits):
    table = grounding.aligned(grounding.alignment(words(rows, True), rule), rule, **limits)
    return dict(zip(table["state"], table["tag"], strict=True))


def test_occurrence_rule():
    """State 0 is 9/10 DET, 1 is half and half, 2 is all NOUN, 3 has no label, 4 is 9/13 NOUN."""
    assert tags_of("occurrence") == {0: "DET", 2: "NOUN"}
    assert tags_of("occurrence", min_count=5) == {0: "DET"}
    assert tags_of("occurrence", threshold=0.65) == {0: "DET", 2: "NOUN", 4: "NOUN"}


def test_word_rule():
    """Typical words: DET the; NOUN dog, run; VERB go, run; state 0 the; state 4 dog, go.

    State 1 now aligns, since "run" is typical of NOUN. State 4 has 9 of 13 among NOUN's words.
    """
    assert tags_of("word") == {0: "DET", 1: "NOUN", 2: "NOUN"}
    exactly_90 = [
        (0, "a", "X", 45),
        (0, "b", "X", 36),
        (0, "c", "Y", 9),
        (0, "d", "Y", 5),
        (0, "e", "Y", 4),
    ]
    assert tags_of("word", exactly_90) == {}


def test_scores_and_baselines():
    """Training maps states 0 to DET, 1 to NOUN, 2 to VERB, 3 to no label, and unseen 4 to DET."""
    _, found = grounding.ground(pd.concat([words(TRAINING, False), words(VALIDATION, True)]), 0)
    expected = {"aligned": 2, "aligned_min5": 1, "coverage": 13 / 40, "accuracy": (9 + 4 + 6) / 40}
    expected["accuracy_tagged"] = (9 + 4) / 34  # state 3's six words have no label
    assert found["grounding"]["pos"] == pytest.approx(expected)
    assert found["baselines"]["word"]["pos"]["accuracy"] == pytest.approx((9 + 4 + 6) / 40)
    assert found["baselines"]["kmeans"]["pos"]["accuracy"] == pytest.approx(9 / 40)


def test_tagged_accuracy_gives_nothing_for_saying_no_label():
    """One state for all: it says no label, which is right for 90%, or PER, for 6 of 10 names."""
    rows = [(0, "the", "", 90), (0, "ann", "PER", 6), (0, "rome", "LOC", 4)]
    _, found = grounding.ground(pd.concat([words(rows, False), words(rows, True)]), 0)
    assert found["grounding"]["pos"]["accuracy"] == 0.9
    assert found["grounding"]["pos"]["accuracy_tagged"] == 0.6
    assert found["baselines"]["word"]["pos"]["accuracy_tagged"] == 1


def test_without_training_tags_no_word_is_scored_on_itself():
    rows = [(n, f"w{n}", f"T{n}", 1) for n in range(20)] * 3  # nor on a copy of its sentence
    _, found = grounding.ground(words(rows, True), 0)
    assert (found["halved"], found["grounding"]["pos"]["accuracy"]) == (["pos"], 0)


def test_a_word_with_several_tags_carries_each():
    assert tags_of("occurrence", [(0, "x", "a\tb", 5), (0, "y", "b", 5)]) == {0: "b"}


def test_function_words():
    table = pd.DataFrame({"word": ["of", "system", "fire", "?!", "don’t", "up", "42"]})
    assert is_function(table, language="en").tolist() == [
        True,
        False,
        False,
        True,
        True,
        True,
        False,
    ]
    table["tag:upos"] = ["ADP", "NOUN", "NOUN", "SYM", None, "ADV", "NUM"]
    assert is_function(table, language="en").tolist() == [
        True,
        False,
        False,
        False,
        True,
        False,
        False,
    ]
    assert is_function(table, frozenset({"fire"})).tolist() == [
        False,
        False,
        True,
        True,
        False,
        False,
        False,
    ]
