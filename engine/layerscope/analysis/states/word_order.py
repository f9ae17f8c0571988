"""Roles as a picture: the steps from word to word, the main ones, and a place for each role.

`steps` counts [roles + 2, roles + 2]. Its last two rows and columns are the start and the end of
a sentence.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

START, END = -2, -1
_MOST_COLUMNS = 8
_LEAST_BAND = 0.008  # of all steps, unless it is a role's main way in or out
_LEAST_OPENING = 0.1  # of the sentences
_TRIES = 300
# What a step costs, beside 0 for one to the next column
_BACK, _LEVEL, _A_COLUMN, _A_ROW = 1.0, 0.9, 0.2, 0.06
_HOLD = 1.5  # what a role's tokens pay for leaving their place in another picture


def with_ends(counts: sparse.csr_array, sizes: np.ndarray) -> sparse.csr_array:
    """A token that follows none starts a sentence, and one that precedes none ends it."""
    starts, ends = sizes - counts.sum(axis=0), sizes - counts.sum(axis=1)
    inner = [counts, np.c_[np.zeros(len(sizes)), ends]]
    outer = [np.array([starts, np.zeros(len(sizes))]), None]
    return sparse.csr_array(sparse.block_array([inner, outer]))


def bridged(steps: sparse.csr_array, is_skipped: np.ndarray) -> sparse.csr_array:
    """Without some states: a step into one goes on as that state's own steps do, on average."""
    onward = sparse.diags_array(is_skipped / np.maximum(steps.sum(axis=1), 1)) @ steps
    kept = sparse.diags_array(1.0 - is_skipped)
    reach = spsolve(sparse.csc_array(sparse.eye_array(len(is_skipped)) - onward), kept.tocsc())
    return sparse.csr_array(kept @ steps @ reach)


def main(steps: np.ndarray) -> np.ndarray:
    """The steps to draw: each role's commonest way in and out, and common ones above chance."""
    others = steps * (1 - np.eye(len(steps)))
    chance = np.outer(steps.sum(axis=1), steps.sum(axis=0)) / steps.sum()
    leading = (others == others.max(axis=0)) | (others == others.max(axis=1, keepdims=True))
    leading[START] |= steps[START] >= _LEAST_OPENING * steps[START].sum()
    return (others > 0) & (leading | ((others > chance) & (others >= _LEAST_BAND * steps.sum())))


def grid(roles: int) -> tuple[int, int]:
    """Columns and rows, with some places to spare."""
    return min(_MOST_COLUMNS, 2 + roles // 2), max(3, 2 + roles // 9)


def placed(steps: np.ndarray, shape: tuple[int, int], held: np.ndarray | None = None) -> np.ndarray:
    """A column and a row for each role, so that common steps are short and lead to the right.

    `held` counts the tokens of each role that stand at each place elsewhere: [roles, *shape].
    """
    roles, (column, row) = len(steps) - 2, np.indices(shape).reshape(2, -1)
    chance = np.outer(steps.sum(axis=1), steps.sum(axis=0)) / steps.sum()
    weight = (np.maximum(steps - chance, 0) + steps * main(steps)) / 2
    across, down = column - column[:, None], abs(row - row[:, None])  # [places, places]
    cost = np.select([across < 0, across == 0], [_BACK, _LEVEL], _A_COLUMN * (across - 1))
    cost = (cost + _A_ROW * down) * (1 - np.eye(len(row)))
    flow, own = np.zeros_like(cost), np.zeros_like(cost)  # roles beyond the last are empty places
    flow[:roles, :roles] = weight[:roles, :roles] * (1 - np.eye(roles))
    own[:roles] = np.outer(weight[START, :roles], 2 * _A_COLUMN * column)
    own[:roles] += np.outer(weight[:roles, END], 2 * _A_COLUMN * (shape[0] - 1 - column))
    own[:roles] += np.outer(steps.sum(axis=1)[:roles], _A_ROW / 4 * abs(row - (shape[1] - 1) / 2))
    if held is not None:
        own[:roles] += _HOLD * held.reshape(roles, -1) @ np.tanh(abs(across) + down / 2)
    best = _cheapest(flow, cost, own, shape)[:roles]
    return np.c_[column[best], row[best]]


def _cheapest(
    flow: np.ndarray, cost: np.ndarray, own: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """Quadratic assignment: swap pairs while that helps, then disturb the best and try again."""
    random, everyone = np.random.default_rng(0), np.arange(len(flow))
    best, lowest = everyone, np.inf
    for _ in range(_TRIES):
        # Whole columns turn, or a chain of roles could never move as one; and a few places mix.
        moved, (a, b) = everyone.reshape(shape).copy(), np.sort(random.choice(shape[0] + 1, 2))
        moved[a:b] = np.roll(moved[a:b], random.integers(shape[0]), axis=0)
        place, some = moved.ravel()[best], random.permutation(len(flow))[: len(flow) // 4]
        place[some] = place[np.roll(some, 1)]
        while True:
            apart = cost[place][:, place]
            there = flow @ apart.T + flow.T @ apart + own[:, place]  # of i, at the place of j
            change = there - there.diagonal()[:, None]
            change = change + change.T + (flow + flow.T) * (apart + apart.T)
            i, j = divmod(int(change.argmin()), len(flow))
            if change[i, j] > -1e-6:
                break
            place[[i, j]] = place[[j, i]]
        if (total := (flow * apart).sum() + own[everyone, place].sum()) < lowest:
            best, lowest = place, total
    return best


def busiest(steps: np.ndarray, column: np.ndarray) -> list[int]:
    """A path from a sentence's start that never turns left, whose main steps are taken most."""
    weight = steps * main(steps)
    best = {role: (weight[START, role], [role]) for role in np.flatnonzero(weight[START]).tolist()}
    onward = np.argwhere((weight[:START, :START] > 0) & (column[:, None] <= column)).tolist()
    for _ in column:  # no path is longer
        for source, target in onward:
            if source in best and target not in best[source][1]:
                total, path = best[source]
                longer = total + weight[source, target], [*path, target]
                best[target] = max(longer, best.get(target, longer))
    return max((total + weight[role, END], path) for role, (total, path) in best.items())[1]
