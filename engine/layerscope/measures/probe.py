"""A linear probe: logistic regression on standardised vectors, scored on held-out folds."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from layerscope.measures.entry import Measure

if TYPE_CHECKING:
    from layerscope.measures.layer import Layer

_FOLDS = 5
_STEPS = 500  # of L-BFGS; the accuracy settles long before the weights do


def folds(labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """A fold for each item [N]. Whole groups are dealt out in turn, class by class.

    scikit-learn's splitters refuse data whose classes are all smaller than the number of folds.
    """
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), labels[firsts]))
    return order.argsort()[group] % _FOLDS


def _predict(x: np.ndarray, labels: np.ndarray, fitted: np.ndarray, held: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    if len(seen := np.unique(labels[fitted])) < 2:
        return np.full(held.sum(), seen[0] if len(seen) else -1)
    spread = x[fitted].std(0, dtype=float)
    x = ((x - x[fitted].mean(0, dtype=float)) / np.where(spread > 0, spread, 1)).astype(np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the step limit, and of having many classes
        return LogisticRegression(max_iter=_STEPS).fit(x[fitted], labels[fitted]).predict(x[held])


def probe_accuracy(layer: "Layer") -> float | None:
    """As for `nn_accuracy`, an item is scored only if another group has its label."""
    stack = layer.stack
    if not stack.options.probe or stack.label is None:
        return None
    rows = stack.queries[stack.classes[stack.label][0][stack.queries] >= 0]
    labels = stack.classes[stack.label][0][rows]
    originals = stack.originals[rows]
    groups = originals if stack.families is None else stack.families[rows]
    scored = pd.Series(groups).groupby(labels).transform("nunique").to_numpy() > 1
    if not scored.any() or len(np.unique(labels)) < 2:
        return None
    x, fold = stack.vectors.layer(layer.place, rows), folds(labels, groups, stack.options.seed)
    predicted = np.empty_like(labels)
    for held in (fold == each for each in np.unique(fold)):
        # Copies in several families would tie those into one fold, so they sit out instead.
        fitted = ~np.isin(originals, originals[held])
        predicted[held] = _predict(x, labels, fitted, held)
    return float(np.mean((predicted == labels)[scored]))


MEASURES = [
    Measure(
        "probe_accuracy",
        "Probe accuracy",
        "The held-out accuracy of logistic regression from the standardised vectors to the "
        "labels, over 5 folds.",
        probe_accuracy,
        "labels",
        is_across=True,
    )
]
