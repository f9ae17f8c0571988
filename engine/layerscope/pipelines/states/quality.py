"""The scorecard's figures, for the states and for their k-means baseline."""

from functools import partial

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from layerscope.analysis.states.quality import word_lists
from layerscope.induction.corpus import Corpus, ranges
from layerscope.models.identity import ModelSpec
from layerscope.pipelines.machine.tasks import run_tasks
from layerscope.pipelines.states.fit import StateModel
from layerscope.pipelines.vectors.tokens import TokenSource
from layerscope.store.manifest import Figures

_LOSS_TOKENS = 2000
_LEAST_GAP = 0.05  # nats; a share of less than this would be noise


def quality(
    model: StateModel, corpus: Corpus, pieces: pd.DataFrame, clusters: np.ndarray
) -> Figures:
    """`pieces` have their `state`, and clusters [tokens] their k-means centre."""
    held_out = pieces["validation"].to_numpy()
    found: Figures = {}
    for method, groups, directions in (
        ("states", pieces["state"].to_numpy(), model.states),
        ("kmeans", clusters, model.centres),
    ):
        sums = model.on_sphere(corpus).sums(held_out, groups, len(directions)).cpu()
        cosine = (sums * functional.normalize(torch.from_numpy(directions), dim=1)).sum()
        lists = word_lists(pieces.assign(state=groups, count=1)[~held_out])
        found[method] = {**lists, "cosine": float(cosine / held_out.sum())}
        found[method] |= dict.fromkeys(["loss_recovered", "steering"])  # these need a head
    return {**found, "word": {"loss_recovered": None}, "random": {"steering": None}}


def loss_recovered(
    source: TokenSource,
    layer: int,
    corpus: Corpus,
    held_out: np.ndarray,
    groups: dict[str, np.ndarray],
) -> dict[str, float]:
    """For each grouping [tokens]: how much of the next-token loss its means recover.

    held_out is [sentences]. The result is empty unless the model is a causal language model.
    """
    pieces = source.pieces
    rows = np.random.default_rng(0).permutation(np.flatnonzero(held_out))
    rows = rows[: np.searchsorted(pieces.lengths[rows].cumsum(), _LOSS_TOKENS) + 1]
    tokens = ranges(corpus.starts[rows], pieces.lengths[rows])
    fitted = np.repeat(~held_out, pieces.lengths) & (pieces.places > 0)  # 0 is never replaced
    if not fitted.any():
        return {}
    fitted = corpus.usual(fitted)
    overall = corpus.moments(fitted)[0].cpu().numpy()
    means = [_means(corpus, fitted, own, tokens, overall) for own in groups.values()]
    replacements = [None, np.tile(overall, (len(tokens), 1)), *means]
    items = [pieces.sentences.items[row] for row in rows]
    task = partial(_losses, source.spec, pieces.sentences.kind, items, layer, replacements)
    (losses,) = run_tasks([task], "Scoring the states", source.scheduler)
    if not losses or losses[1] - losses[0] < _LEAST_GAP:
        return {}
    clean, worst, *own = losses
    return {name: (worst - loss) / (worst - clean) for name, loss in zip(groups, own, strict=True)}


def _means(
    corpus: Corpus, fitted: np.ndarray, groups: np.ndarray, tokens: np.ndarray, overall: np.ndarray
) -> np.ndarray:
    """For each of `tokens`, the mean of its group's fitted tokens, or else `overall`."""
    needed = pd.Index(np.unique(groups[tokens]))
    place = needed.get_indexer(groups)
    wanted = fitted & (place >= 0)
    counts = np.bincount(place[wanted], minlength=len(needed))[:, None].astype(np.float32)
    sums = corpus.sums(wanted, place, len(needed)).cpu().numpy()
    return np.where(counts > 0, sums / counts.clip(min=1), overall)[place[tokens]]


def _losses(
    spec: ModelSpec, kind: str, items: list[str], layer: int, replacements: list[np.ndarray | None]
) -> list[float] | None:
    from layerscope.models.continuation import language_model, next_token_loss

    if (model := language_model(spec, kind)) is None:
        return None
    return next_token_loss(model, model.encoder.encode(items), layer, replacements)
