"""Information imbalance from space A to space B (Glielmo et al. 2022).

It is the mean rank in B of a point's nearest neighbour in A, over N / 2. Points that tie share
the lowest of their ranks.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from layerscope.geometry.neighbours import Points
from layerscope.geometry.search import rounding
from layerscope.tensors import full_precision, linear

_READ = 1 << 20  # floats at once
_FEW = 1e-3  # of the points: so many in doubt move no rank that matters
_DOUBLES = 1e-14  # bound on a product's error in them, relative to its terms


def imbalances(points: Points, queries: Tensor, nearest: Tensor) -> np.ndarray:
    """To these points from each of L spaces, where the queries [Q] have the nearest [Q, L]."""
    own, ranks = points.rows(queries), np.zeros(nearest.shape, int)
    reach = torch.stack([(each - own).norm(dim=1) for each in _targets(points, nearest)], 1)
    for block in points.blocks(len(queries)):
        nearer, doubtful = _roughly_nearer(own, block, reach.float())
        if len(again := np.flatnonzero((doubtful > 1 + _FEW * len(block)).any(1))):
            nearer[again] = _nearer(own[again], block, _targets(points, nearest[again]))
        ranks += nearer  # the query itself is among them, so ranks count from 1
    return np.maximum(ranks, 1).mean(0) / (points.size / 2)


def _targets(points: Points, nearest: Tensor) -> Iterator[Tensor]:
    """The points [Q, D] of each column of nearest [Q, L]. Small ones are read together."""
    for columns in nearest.T.split(max(1, _READ // (len(nearest) * points.width))):
        yield from points.gather(columns)


def _roughly_nearer(own: Tensor, block: Tensor, reach: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """How many of the points [M, D] are within reach [Q, L] of the queries, and how many may be."""
    centre = own[:: 1 + len(own) // 33].median(0).values
    x, y = (own - centre).float(), (block - centre).float()
    length = x.norm(dim=1, keepdim=True)
    with full_precision():
        scores = linear(-2 * x, y, y.norm(dim=1).square())
    error, limit = rounding(length, reach), reach.square() - length.square()
    surely, perhaps = np.hsplit(_below(scores, torch.cat([limit - error, limit + error], 1)), 2)
    return surely, perhaps - surely


def _nearer(own: Tensor, block: Tensor, targets: Iterable[Tensor]) -> np.ndarray:
    """The same in doubles, for far clusters and ties. Each of the L targets is [Q, D]."""
    x, y = _doubles(own), _doubles(block)
    reach = torch.stack([(_doubles(target) - x).norm(dim=1) for target in targets], 1).square()
    error = _DOUBLES * (x.square().sum(1, keepdim=True) + reach)
    if ((error > 1e-4 * reach) & (reach > 0)).any():  # even these lose their digits in a product
        squares = torch.cdist(x, y, compute_mode="donot_use_mm_for_euclid_dist").square_()
        return _below(squares, reach * (1 - _DOUBLES))
    return _below(torch.cdist(x, y).square_(), reach - error)


def _doubles(x: Tensor) -> Tensor:
    return (x.cpu() if x.is_mps else x).double()


def _below(values: Tensor, limits: Tensor) -> np.ndarray:
    """Row by row. NumPy sorts ten times faster than torch does on a CPU."""
    ordered = values.cpu().numpy()
    ordered.sort()
    return torch.searchsorted(torch.from_numpy(ordered), limits.cpu()).numpy()
