"""Roles: groups of states that keep the same company.

With M[i, j] the transitions from role i to role j, and W[u, i] the tokens of word u in role i,

    bits  = sum of p(i, j) log2(p(i, j) / (p(i, .) p(., j))),  p = M / sum(M)
    split = sum of W[u, i] log2(W[u, .] / W[u, i]) / sum(M)

The roles maximise bits - split / 2. Brown clustering maximises the bits and gives a word one
class. Here a word may take several, at a price: states know their context, so by the bits alone
"of" and "and" would share a role wherever they join nouns.

Many small groups are merged, the cheapest pair first, and the exchange algorithm (Kneser and Ney
1993) then moves single states. Nothing is drawn at random.
"""

import numpy as np
import pandas as pd
from scipy import sparse

_SMALL_GROUPS = 96
_SPLIT = 0.5  # the price of a bit of doubt about a word's role
_DIRECTIONS = 50
_MOST_LINKED = 1000  # states; Ward's method holds the distance of every pair
_BATCH = 64  # states whose moves are rated at once
_LEAST_GAIN = 1e-6  # in nats over all transitions: above the error of rounding


def matrix(transitions: pd.DataFrame, size: int) -> sparse.csr_array:
    """The `count` of each `source` and `target`: [size, size]."""
    ends = (transitions["source"].to_numpy(), transitions["target"].to_numpy())
    return sparse.csr_array((transitions["count"].to_numpy(float), ends), (size, size))


def bits(counts: sparse.csr_array) -> float:
    """The mutual information between the rows and the columns of a matrix of counts."""
    if not (total := counts.sum()):
        return 0.0
    margins = _xlogx(counts.sum(axis=0)).sum() + _xlogx(counts.sum(axis=1)).sum()
    nats = (_xlogx(counts.data).sum() - margins) / total + np.log(total)
    return max(0.0, float(nats / np.log(2)))


def grouped(counts: sparse.csr_array, role: np.ndarray) -> sparse.csr_array:
    """The transitions between roles: [roles, roles]."""
    members = sparse.csr_array((np.ones(len(role)), (np.arange(len(role)), role)))
    return sparse.csr_array(members.T @ counts @ members)


def search(counts: sparse.csr_array, words: sparse.csr_array, roles: int) -> np.ndarray:
    """Each state's role, from 0 to `roles` - 1. Fewer states than that have one each.

    `counts` is [states, states], and `words` [states, words].
    """
    largest = np.argsort(-counts.sum(axis=0) - counts.sum(axis=1), kind="stable")
    group = _small_groups(counts, largest, max(roles, _SMALL_GROUPS))
    words = words[:, np.flatnonzero(words.count_nonzero(axis=0) > 1)]  # no other can be split
    uses = np.eye(group.max() + 1)[group].T @ words
    start = merged(grouped(counts, group).toarray(), uses, roles)[group]
    exchange = _Exchange(counts, words, start)
    while True:
        before = exchange.role.copy()
        for batch in np.split(largest, range(_BATCH, len(largest), _BATCH)):
            for state in batch[exchange.best(batch) != exchange.role[batch]]:
                exchange.move(state, exchange.best(np.array([state]))[0])
        if (before == exchange.role).all():
            return exchange.role


def _xlogx(x: np.ndarray) -> np.ndarray:
    return np.asarray(x * np.log(np.maximum(x, 1)))  # counts are whole, so this spares only 0


def _gain(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """What the sum of x log x gains when two counts become one."""
    return np.asarray(_xlogx(x + y) - _xlogx(x) - _xlogx(y))


def _small_groups(counts: sparse.csr_array, largest: np.ndarray, groups: int) -> np.ndarray:
    """Ward's clusters of the square roots of each state's outgoing and incoming shares."""
    from scipy.cluster import hierarchy, vq  # slow to import
    from scipy.sparse.linalg import svds

    if len(largest) <= groups:
        return np.arange(len(largest))
    sides = [sparse.diags_array(1 / np.maximum(c.sum(axis=1), 1)) @ c for c in (counts, counts.T)]
    vectors, values, _ = svds(sparse.hstack(sides).sqrt(), _DIRECTIONS, v0=np.ones(len(largest)))
    company = vectors * values  # [states, directions]
    company /= np.maximum(np.linalg.norm(company, axis=1, keepdims=True), 1e-9)
    linked = company[largest[:_MOST_LINKED]]
    group = hierarchy.fcluster(hierarchy.ward(linked), groups, "maxclust")
    return np.unique(group[vq.vq(company, linked)[0]], return_inverse=True)[1]


def merged(table: np.ndarray, uses: np.ndarray, roles: int) -> np.ndarray:
    """Each group's role, after joining the cheapest pair again and again.

    `table` is [groups, groups], and `uses` [groups, words].
    """
    role, table, uses = np.arange(len(table)), table.copy(), uses.copy()
    alike = _paired(*table, *table.T)  # [groups, groups]: what two rows and two columns would gain
    alike += _SPLIT * np.array([_shared(uses, own) for own in uses])
    while len(table) > roles:
        # The four counts among the two become one, where their rows and columns made two each.
        ii, ij, ji, jj = table.diagonal()[:, None], table, table.T, table.diagonal()
        gain = alike + _gain(ii + ij, ji + jj) - _gain(ii, ji) - _gain(ij, jj)
        gain -= _paired(table.sum(axis=0), table.sum(axis=1))
        gain[np.tril_indices(len(table))] = -np.inf
        i, j = divmod(int(gain.argmax()), len(table))
        alike -= _paired(table[i], table[j], table[:, i], table[:, j])
        rest = np.arange(len(table)) != j
        table[i] += table[j]
        table[:, i] += table[:, j]
        uses[i] += uses[j]
        table, alike, uses = table[rest][:, rest], alike[rest][:, rest], uses[rest]
        alike += _paired(table[i], table[:, i])
        lines = _shared(table, table[i]) + _shared(table.T, table[:, i])
        alike[i] = alike[:, i] = lines + _SPLIT * _shared(uses, uses[i])
        role = np.where(role == j, i, role - (role > j))
    return role


def _shared(rows: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The gain of joining each row of counts with this one."""
    used = own > 0
    return np.asarray(_gain(rows[:, used], own[used]).sum(axis=1))


def _paired(*lines: np.ndarray) -> np.ndarray:
    """The gain of each two counts of a line, summed over the lines."""
    return np.asarray(sum(_gain(line[:, None], line) for line in lines))


class _Exchange:
    """A move's gain needs only the state's row, column and words by role, so those are kept."""

    def __init__(self, counts: sparse.csr_array, words: sparse.csr_array, role: np.ndarray) -> None:
        self.role, self.words, self.loops = role, words, counts.diagonal()
        self.table = grouped(counts, role).toarray()  # [roles, roles]
        self.identity = np.eye(len(self.table))
        self.forth = sparse.csr_array(counts - sparse.diags_array(self.loops))
        self.back = sparse.csr_array(self.forth.T)
        self.after = self.forth @ self.identity[role]  # [states, roles]
        self.before = self.back @ self.identity[role]
        self.uses = words.T @ self.identity[role]  # [words, roles]

    def best(self, states: np.ndarray) -> np.ndarray:
        """The best role of each of these states, were it the only one to move."""
        own, loops = self.identity[self.role[states]], self.loops[states, None]
        after, before = self.after[states], self.before[states]  # [states, roles]
        # The table without each state: [states, roles, roles]
        rest = self.table - own[:, :, None] * (after + loops * own)[:, None]
        rest -= before[:, :, None] * own[:, None]
        plain, inner = _xlogx(rest), rest.diagonal(0, 1, 2)
        gain = (_xlogx(rest + after[:, None]) - plain).sum(axis=2)
        gain += (_xlogx(rest + before[:, :, None]) - plain).sum(axis=1)
        gain += _xlogx(inner + after + before + loops) + _xlogx(inner)
        gain -= _xlogx(inner + after) + _xlogx(inner + before)
        for axis, ends in ((1, after), (0, before)):
            total = ends.sum(axis=1, keepdims=True) + loops
            gain -= _gain(self.table.sum(axis=axis) - own * total, total)
        gain += _SPLIT * self._joined(states) + _LEAST_GAIN * own
        is_last = np.bincount(self.role)[self.role[states]] == 1
        return np.where(is_last, self.role[states], gain.argmax(axis=1))

    def _joined(self, states: np.ndarray) -> np.ndarray:
        """What each state's words gain by joining their other tokens: [states, roles]."""
        gain = np.zeros((len(states), len(self.table)))
        for place, state in enumerate(states):
            row = slice(*self.words.indptr[state : state + 2])
            own, others = self.words.data[row], self.uses[self.words.indices[row]]
            others[:, self.role[state]] -= own
            gain[place] = _shared(others.T, own)
        return gain

    def move(self, state: int, to: int) -> None:
        for role, sign in ((self.role[state], -1), (to, 1)):
            self.table[role] += sign * self.after[state]
            self.table[:, role] += sign * self.before[state]
            self.table[role, role] += sign * self.loops[state]
            kept = (self.after, self.back), (self.before, self.forth), (self.uses, self.words)
            for sums, edges in kept:
                row = slice(*edges.indptr[state : state + 2])
                sums[edges.indices[row], role] += sign * edges.data[row]
        self.role[state] = to
