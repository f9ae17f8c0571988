"""What would be left of the transitions if each piece drew its states regardless of context.

With n(u, v) the count of piece u before piece v, and P(a | u) the share of u's tokens in state a,

    expected(a, b) = sum over u, v of n(u, v) P(a | u) P(b | v)

and likewise for longer paths. `pieces` has a row for each piece, in order: `sentence`, `piece`,
`state` and `validation`.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from layerscope.analysis.states import roles

SHUFFLES = 5
_PATHS_AT_ONCE = 256


def _shares(pieces: pd.DataFrame, states: int) -> tuple[np.ndarray, sparse.csr_array]:
    """Each token's piece as a number, and P(state | piece): [pieces, states]."""
    piece, known = pd.factorize(pieces["piece"])
    weights = 1 / np.bincount(piece)[piece]
    return piece, sparse.csr_array((weights, (piece, pieces["state"])), (len(known), states))


def _starts(pieces: pd.DataFrame, length: int) -> np.ndarray:
    return np.flatnonzero(pieces["sentence"] == pieces["sentence"].shift(1 - length))


def _consecutive(values: np.ndarray, starts: np.ndarray, size: int) -> sparse.csr_array:
    ends = (values[starts], values[starts + 1])
    return sparse.csr_array((np.ones(len(starts)), ends), (size, size))


def with_expected(transitions: pd.DataFrame, pieces: pd.DataFrame) -> pd.DataFrame:
    """Adds `expected`, and `validation_expected` from the validation sentences alone."""
    states, added = int(pieces["state"].max()) + 1, {}
    for name, own in (("expected", pieces), ("validation_expected", pieces[pieces["validation"]])):
        piece, shares = _shares(own, states)
        pairs = _consecutive(piece, _starts(own, 2), shares.shape[0])
        cells = (shares.T @ pairs @ shares).tocsr()
        cells.sort_indices()  # so that each is found by bisection
        rows, columns = transitions["source"].to_numpy(), transitions["target"].to_numpy()
        added[name] = cells[rows, columns] if len(rows) else np.empty(0)
    return transitions.assign(**added)


def expected(pieces: pd.DataFrame, paths: np.ndarray) -> np.ndarray:
    """For each of some paths of states: [paths, length]."""
    piece, shares = _shares(pieces, int(pieces["state"].max()) + 1)
    length = paths.shape[1]
    fillings = pd.DataFrame(piece[_starts(pieces, length)[:, None] + range(length)]).value_counts()
    places = [shares[fillings.index.get_level_values(at)].tocsc() for at in range(length)]
    found = []
    for some in np.split(paths, range(_PATHS_AT_ONCE, len(paths), _PATHS_AT_ONCE)):
        chance = places[0][:, some[:, 0]]  # [fillings, paths]
        for at in range(1, length):
            chance = chance * places[at][:, some[:, at]]
        found.append(fillings.to_numpy() @ chance)
    return np.concatenate(found)


def information(pieces: pd.DataFrame, seed: int) -> dict[str, float | None]:
    """The `bits` that a state tells of the next, and `bits_words_alone`: the same after shuffling
    the states among the tokens of each piece. Sparse counts bias both upward, and alike."""
    state, piece = pieces["state"].to_numpy(), pd.factorize(pieces["piece"])[0]
    starts, by_piece = _starts(pieces, 2), np.argsort(piece, kind="stable")
    random = np.random.default_rng(seed)

    def bits(states: np.ndarray) -> float:
        return roles.bits(_consecutive(states, starts, state.max() + 1))

    def shuffled() -> np.ndarray:
        drawn = np.empty_like(state)
        drawn[by_piece] = state[np.argsort(piece + random.random(len(piece)))]
        return drawn

    alone = np.mean([bits(shuffled()) for _ in range(SHUFFLES)])
    return {"bits": bits(state), "bits_words_alone": float(alone)}
