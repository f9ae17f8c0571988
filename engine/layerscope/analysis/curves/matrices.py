"""Layer-by-layer matrices, as tables of `layer`, `other` and a value."""

import numpy as np
import pandas as pd


def mirrored(half: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A symmetric matrix with ones on its diagonal, from its upper half."""
    half = half.loc[half["layer"] < half["other"], ["layer", "other", measure]]
    layers = sorted({*half["layer"], *half["other"]})
    diagonal = pd.DataFrame({"layer": layers, "other": layers, measure: 1.0})
    return pd.concat([half, transposed(half), diagonal], ignore_index=True)


def transposed(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(layer=table["other"], other=table["layer"])


def cross_overlap(ours: dict[int, np.ndarray], theirs: dict[int, np.ndarray]) -> pd.DataFrame:
    """From two runs' stored neighbours [N, k], by layer."""
    by_rank = {other: np.ascontiguousarray(b.T) for other, b in theirs.items()}
    rows = []
    for layer, a in ours.items():
        ranks = np.ascontiguousarray(a.T)[:, None]  # [k, 1, N]
        rows += [(layer, o, np.count_nonzero(ranks == b) / a.size) for o, b in by_rank.items()]
    return pd.DataFrame(rows, columns=["layer", "other", "overlap"])


def linear_cka(x: np.ndarray, y: np.ndarray) -> float:
    """Of two sets of vectors of the same items, [N, D] and [N, E]."""
    x, y = (each - each.mean(0, np.float64) for each in (x, y))
    if len(x) < max(x.shape[1], y.shape[1]):
        xx, yy = x @ x.T, y @ y.T
        both = np.vdot(xx, yy)
    else:
        xx, yy, both = x.T @ x, y.T @ y, np.square(x.T @ y).sum()
    return float(both / (np.linalg.norm(xx) * np.linalg.norm(yy) or np.nan))
