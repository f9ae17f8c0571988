"""Roles, what the words alone give, and the order of the picture, each against brute force."""

from collections import Counter, defaultdict
from itertools import pairwise, permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, mutual_info_score

from layerscope.analysis.states import roles, word_order, words_alone
from layerscope.analysis.states.counts import count_tables


def information(counts, role):
    members = np.eye(max(role) + 1)[list(role)]
    joint = members.T @ counts @ members / counts.sum()
    apart = np.outer(joint.sum(1), joint.sum(0))
    return (joint[joint > 0] * np.log2(joint[joint > 0] / apart[joint > 0])).sum()


def merit(counts, words, role):
    uses = np.eye(max(role) + 1)[list(role)].T @ words
    shares = uses / np.maximum(uses.sum(0), 1)
    split = -(uses[uses > 0] * np.log2(shares[uses > 0])).sum() / counts.sum()
    return information(counts, role) - split / 2


def search(counts, words, size):
    return roles.search(sparse.csr_array(counts), sparse.csr_array(words), size)


def vocabulary(seed, counts, size):
    """Each state's tokens, spread unevenly over the words."""
    random = np.random.default_rng(seed)
    shares = random.dirichlet(np.full(size, 0.5 / size), len(counts))
    return random.multinomial(counts.sum(1).astype(int), shares).astype(float)


def network(seed, states, mean=6):
    random = np.random.default_rng(seed)
    return random.poisson(random.gamma(0.5, 2 * mean, (states, states))).astype(float)


def test_bits_are_the_mutual_information():
    counts = network(0, 9)
    known = mutual_info_score(None, None, contingency=counts) / np.log(2)
    assert roles.bits(sparse.csr_array(counts)) == pytest.approx(known)


@pytest.mark.parametrize("listed", [0, 20])
def test_the_search_is_near_the_best_of_all_partitions_and_mostly_finds_it(listed):
    shares, partitions = [], [(0, *r) for r in product(range(3), repeat=6) if {1, 2} <= set(r)]
    for seed in range(20):
        counts = network(seed, 7)
        words = vocabulary(seed, counts, 20)[:, :listed]
        best = max(merit(counts, words, each) for each in partitions)
        shares.append(merit(counts, words, search(counts, words, 3)) / best)
    assert np.isclose(shares, 1).mean() > 0.5 and np.mean(shares) > 0.95


def test_each_merge_is_the_best_one():
    counts, role = network(0, 9), np.arange(9)
    words = vocabulary(0, counts, 6)
    for size in range(8, 1, -1):
        joined = (np.where(role == b, a, role) for a, b in permutations(set(role), 2))
        role = max(joined, key=lambda each: merit(counts, words, each))
        assert adjusted_rand_score(role, roles.merged(counts, words, size)) == 1


def test_no_move_of_one_state_gains_once_the_search_ends():
    counts = network(1, 130, mean=0.3)
    words = vocabulary(1, counts, 200)
    found = search(counts, words, 5)
    assert set(found) == set(range(5))
    moved = (np.where(np.arange(130) == s, r, found) for s, r in product(range(130), range(5)))
    best = max(merit(counts, words, each) for each in moved if len(set(each)) == 5)
    assert best <= merit(counts, words, found) + 1e-9


def test_every_role_keeps_a_state_though_all_share_one_word():
    counts = np.full((6, 6), 10.0)
    assert set(search(counts, counts.sum(1, keepdims=True), 4)) == set(range(4))


def test_a_planted_grammar_is_found_whatever_the_order_of_its_states():
    random = np.random.default_rng(0)
    planted = random.integers(8, size=300)
    rules = 0.03 + np.roll(np.eye(8), 1, 1) + 0.5 * np.roll(np.eye(8), 3, 1)
    sizes = 0.3 + random.pareto(2, 300)
    counts = random.poisson(rules[planted][:, planted] * np.outer(sizes, sizes)).astype(float)
    # A role has ten words of its own, and a tenth of its tokens are any word at all.
    shares = 0.09 * (planted[:, None] == np.arange(80) // 10) + 0.1 / 80
    words = random.multinomial(counts.sum(1).astype(int), shares).astype(float)
    for order in (np.arange(300), random.permutation(300)):
        found = search(counts[order][:, order], words[order], 8)
        assert adjusted_rand_score(planted[order], found) == 1


def corpus(sentences, state):
    rows = [(n, piece) for n, sentence in enumerate(sentences) for piece in sentence]
    table = pd.DataFrame(rows, columns=["sentence", "piece"])
    return table.assign(state=state(table), function=False, validation=table["sentence"] % 2 == 0)


def drawn(sentences, length=6):
    return np.random.default_rng(0).choice(list("abcd"), (sentences, length))


def by_every_draw(pieces, length):
    """Each token takes the state of any token of its piece, all equally likely."""
    states, found = pieces.groupby("piece")["state"].agg(list), defaultdict(float)
    for _, own in pieces.groupby("sentence")["piece"]:
        for at in range(len(own) - length + 1):
            draws = list(product(*states[own.iloc[at : at + length]]))
            for path, count in Counter(draws).items():
                found[path] += count / len(draws)
    return found


def test_expected_counts_are_those_of_every_draw():
    pieces = corpus(drawn(6), lambda table: np.random.default_rng(1).integers(5, size=len(table)))
    table = words_alone.with_expected(count_tables(pieces, 5)["transitions"], pieces)
    ends = list(zip(table["source"], table["target"], strict=True))
    for column, own in (("expected", pieces), ("validation_expected", pieces.query("validation"))):
        known = by_every_draw(own, 2)
        assert table[column].tolist() == pytest.approx([known[each] for each in ends])
    known = by_every_draw(pieces, 3)
    assert words_alone.expected(pieces, np.array(list(known))) == pytest.approx([*known.values()])


def test_only_context_adds_bits_to_the_words():
    def letter(table):
        return table["piece"].map("abcd".index)

    plain = words_alone.information(corpus(drawn(2000), letter), 0)
    assert plain["bits"] == pytest.approx(plain["bits_words_alone"])
    # A state that also knows the next of four equally likely letters tells 2 bits of its state.
    seeing = corpus(drawn(2000), lambda t: 4 * letter(t) + letter(t).shift(-1, fill_value=0))
    found = words_alone.information(seeing, 0)
    assert found["bits"] == pytest.approx(2, abs=0.03)
    assert 0 < found["bits_words_alone"] < 0.03


def steps_of(sentences, size):
    steps = np.zeros((size + 2, size + 2))
    for sentence in sentences:
        for a, b in pairwise([word_order.START, *sentence, word_order.END]):
            steps[a, b] += 1
    return steps


def test_starts_and_ends_follow_from_the_counts_and_a_skipped_role_is_bridged():
    sentences = [[0, 1, 2, 3], [0, 1, 2, 2, 3], [0, 3], [1, 2, 3]]
    steps = steps_of(sentences, 4)
    found = word_order.with_ends(sparse.csr_array(steps[:4, :4]), steps.sum(axis=1)[:4])
    assert (found.toarray() == steps).all()
    without = steps_of([[role for role in each if role != 2] for each in sentences], 4)
    assert word_order.bridged(found, np.arange(6) == 2).toarray() == pytest.approx(without)


def test_the_busiest_way_starts_where_sentences_do_and_may_stay_in_a_column():
    steps = steps_of([[0, 1, 2, 3, 4, *[2, 3, 4] * 3]] * 10, 5)
    assert word_order.busiest(steps, np.array([0, 1, 1, 2, 3])) == [0, 1, 2, 3, 4]
    assert word_order.busiest(steps, np.array([0, 2, 1, 2, 3])) == [0, 1]


def test_roles_stand_in_the_order_of_a_sentence():
    order = [3, 5, 0, 7, 2, 6, 1, 4]
    looping = [*order[:7], *order[4:]]
    steps = steps_of([order] * 20 + [looping] * 6 + [order[:2] + order[4:]] * 5, 8)
    places = word_order.placed(steps, (8, 3))
    assert np.argsort(places[:, 0]).tolist() == word_order.busiest(steps, places[:, 0]) == order
