"""Two-dimensional maps of vectors: PCA, t-SNE and UMAP."""

import warnings

import numpy as np
import torch
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import csr_matrix
from torch import Tensor

from layerscope.geometry.neighbours import Space
from layerscope.tensors import full_precision

_FILL = 0.8  # a cloud's radius over the root of its share of the tokens, on a map of unit spread


def pca(points: Tensor) -> tuple[np.ndarray, float]:
    """The map [N, 2], and the share of the variance that it shows."""
    x = points - points.mean(0)
    wide = x.shape[1] > len(x)
    with full_precision():
        moments = (x @ x.T if wide else x.T @ x).cpu().double()
        values, vectors = torch.linalg.eigh(moments)
        values, axes = values.flip(0)[:2].clamp_min(0), vectors.flip(1)[:, :2]
        flat = axes * values.sqrt() if wide else x @ axes.float().to(x.device)
    xy = np.zeros((len(x), 2), np.float32)
    xy[:, : flat.shape[1]] = flat.cpu().numpy()
    return xy, float(values.sum() / moments.trace().clamp_min(1e-30))


def aligned(xy: np.ndarray, anchor: np.ndarray | None = None) -> np.ndarray:
    """Centre a map, scale it to unit spread, and turn or mirror it to face `anchor`."""
    xy = xy - xy.mean(0)
    xy = xy / (np.sqrt((xy**2).sum(1).mean()) or 1)
    if anchor is not None:
        xy = xy @ orthogonal_procrustes(xy, anchor)[0]
    return xy.astype(np.float32)


def embed(points: Tensor, method: str, seed: int, start: np.ndarray | None = None) -> np.ndarray:
    """A t-SNE or UMAP map [N, 2] on our exact neighbours, from and aligned to `start`."""
    size = len(points)
    start = aligned(pca(points)[0]) if start is None else start
    if size < 10:
        return start
    perplexity = min(30, (size - 3) // 3)
    k = 3 * perplexity + 1 if method == "tsne" else min(14, size - 2)
    found = Space(points).search(k)
    # Both libraries expect each point as its own first neighbour.
    index = np.column_stack([np.arange(size), found.index.numpy()])
    distance = np.column_stack([np.zeros(size, np.float32), found.distance.numpy()])
    first = start + np.random.default_rng(seed).normal(0, 1e-3, start.shape).astype(np.float32)
    if method == "umap":
        return aligned(_umap(points.cpu().numpy(), index, distance, first, seed), start)
    from sklearn.manifold import TSNE

    # With a precomputed graph scikit-learn squares the distances itself.
    graph = csr_matrix((distance.ravel(), index.ravel(), np.arange(0, index.size + 1, k + 1)))
    tsne = TSNE(
        perplexity=perplexity,
        metric="precomputed",
        init=first * 1e-4,
        max_iter=600,
        random_state=seed,
    )
    return aligned(tsne.fit_transform(graph), start)


def _umap(
    points: np.ndarray, index: np.ndarray, distance: np.ndarray, start: np.ndarray, seed: int
) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of features that we do not use: transform, TensorFlow
        from umap import UMAP

        model = UMAP(
            n_neighbors=index.shape[1],
            precomputed_knn=(index, distance),
            init=start,
            random_state=seed,
        )
        return np.asarray(model.fit_transform(points))


def compasses(states: Tensor, places: np.ndarray, nearest: np.ndarray) -> Tensor:
    """For each state, a matrix [D, 2] that takes a vector to its lean on the map.

    The lean of v is the sum of (v . s) u over the `nearest` [S, k] states s, where u is the way to
    s on the map. The ways are centred and spread evenly, or near states that all lie to one side
    would draw the tokens out into a line.
    """
    ways = places[nearest] - places[:, None]  # [S, k, 2]
    ways /= np.linalg.norm(ways, axis=2, keepdims=True) + 1e-12
    left, sizes, right = np.linalg.svd(ways - ways.mean(1, keepdims=True), full_matrices=False)
    ways = (left * (sizes > 1e-4)[:, None]) @ right
    near = states[torch.from_numpy(nearest).to(states.device)]  # [S, k, D]
    return near.mT @ torch.from_numpy(ways).to(states)


def clouds(leans: np.ndarray, own: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Tokens [N, 2] about their `own` states' places, in clouds whose areas follow their counts."""
    counts = np.bincount(own, minlength=len(places)).clip(1)

    def mean(values: np.ndarray) -> np.ndarray:
        return (np.bincount(own, values, len(places)) / counts)[own]

    leans = leans - np.column_stack([mean(axis) for axis in leans.T])
    squares = np.square(leans).sum(1)
    # Tokens that hardly differ stay together: their rounding errors are not blown up.
    spread = np.sqrt(mean(squares) + 0.01 * squares.mean() + 1e-10)
    radius = _FILL * np.sqrt(counts / len(own))[own]
    return (places[own] + leans * (radius / spread)[:, None]).astype(np.float32)
