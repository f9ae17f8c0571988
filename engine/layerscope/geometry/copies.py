"""Which points repeat an earlier one: exactly, to round-off, or more nearly than chance allows.

On a manifold of dimension d, 16 (r / r16)^d is the number of points that chance puts within r
of a point whose 16th neighbour lies at r16. A neighbour for which that is tiny is a near-copy.
A group too large for that test shows as a clump, far smaller than its distance to anything else.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from layerscope.geometry.estimators import FEWEST_POINTS, gride
from layerscope.geometry.neighbours import BLOCK, Neighbours, Points
from layerscope.tensors import count_to, full_precision

REACH = 32  # neighbours that the tests read
_RANK = 16
_PASSES = 3
_ROUND_OFF = 4e-6  # of a point's norm: what a float32 model may lose
_LAST_DIGITS = 4  # in units of the last place: what one sum may lose
_APART = 0.01  # of a short distance between random points
_SAMPLE = 128
_SKETCH = 8  # random projections
_CELLS = (1e-3, 8, 8, 8, 8, 8)  # sides of the grids over them, in copy radii
_FALSE = 0.02  # the expected share of near-copies that are so near by chance
_CLUMP = 0.05  # its radius over its distance to any other point
_FEWEST_IN_CLUMP = 9


class Copies(NamedTuple):
    """Pairs [n, 2] of a point and an earlier one that it repeats."""

    exact: Tensor
    near: Tensor  # closest first

    def firsts(self, size: int, *, near: bool) -> np.ndarray:
        """For each point [N], the first of its group."""
        return _firsts(size, (torch.cat(self) if near else self.exact).numpy())


def find(points: Points, known: Neighbours) -> Copies:
    sample, apart = _sample(points)
    exact = _within(points, known, points.everyone(), _round_off(points, sample, apart))
    kept, near = without(points.everyone(), exact), exact[:0]
    for test in (partial(_clumps, apart=apart), _unlikely):
        pairs = test(points, known, kept)
        # If only a handful of groups would be left, those are the data's clusters.
        if len(rest := without(kept, pairs)) >= FEWEST_POINTS:
            kept, near = rest, torch.cat([near, pairs])
    return Copies(exact, near[_gaps(points, near).argsort()])


def without(kept: Tensor, pairs: Tensor) -> Tensor:
    return kept[~torch.isin(kept, pairs[:, 0])]


def in_most(layers: Sequence[np.ndarray]) -> np.ndarray:
    """From each layer's firsts [N] to those of the items that are copies in most layers.

    One layer alone cannot say: it may have seen no context, or have merged a whole class.
    """
    firsts, size = np.stack(layers, 1), len(layers[0])
    rows = np.flatnonzero((firsts != np.arange(size)[:, None]).any(1))
    pairs = [np.empty((0, 2), int)]
    _, leaders, alike = np.unique(firsts[rows], return_index=True, return_inverse=True, axis=0)
    for others in (*firsts[rows].T, rows[leaders[alike]]):
        is_copy = (firsts[rows] == firsts[others]).mean(1) > 0.5
        pairs.append(np.column_stack([rows, others])[is_copy])
    return _firsts(size, np.concatenate(pairs))


def _firsts(size: int, pairs: np.ndarray) -> np.ndarray:
    graph = coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (size, size))
    group = connected_components(graph, directed=False)[1]
    return np.unique(group, return_index=True)[1][group]


def all_coincide(points: Points) -> bool:
    """Whether the points differ only in their last digits."""
    first = points.first()
    radius = _LAST_DIGITS * torch.finfo(first.dtype).eps * first.norm()
    blocks = map(points.rows, points.everyone().split(1024))
    return all(bool((block - first).norm(dim=1).max() <= radius) for block in blocks)


def _sample(points: Points) -> tuple[Tensor, Tensor]:
    """Some points, and the distances between those that differ."""
    drawn = np.random.default_rng(0).choice(points.size, min(_SAMPLE, points.size), replace=False)
    sample = points.gather(torch.from_numpy(drawn))
    local = sample.cpu()  # MPS may use a product whatever the mode, and lose the digits
    apart = torch.cdist(local, local, compute_mode="donot_use_mm_for_euclid_dist")
    return sample, apart[apart > _LAST_DIGITS * torch.finfo(local.dtype).eps * local.norm(dim=1)]


def _round_off(points: Points, sample: Tensor, apart: Tensor) -> Tensor:
    """A radius [N] within round-off of each point's norm, and far below random distances."""
    # Doubles lose next to nothing to an offset, so their norm is taken from their middle.
    middle = sample.median(0).values if (doubles := sample.dtype == torch.float64) else 0
    norms = torch.cat([block.sub_(middle).norm(dim=1) for block in points.blocks()])
    radius = _ROUND_OFF * norms.float().cpu()
    # The median would be a distance between clusters, where those lie far apart.
    short = 0.01 if doubles else 0.25
    return radius.clamp_max(_APART * float(apart.quantile(short))) if len(apart) else radius


def _within(points: Points, known: Neighbours, kept: Tensor, radius: Tensor) -> Tensor:
    """Each kept point that has an earlier one within its radius [N], with that one [n, 2]."""
    if points.is_sampled:
        return _within_by_grids(points, kept.numpy(), radius)
    pairs = kept.new_empty(0, 2)
    while True:
        near = points.narrow(known, min(8, known.index.shape[1]), kept)
        if not len(new := _originals(kept, near, radius[kept])):
            return pairs
        pairs, kept = torch.cat([pairs, new]), without(kept, new)


def _within_by_grids(points: Points, kept: np.ndarray, radius: Tensor) -> Tensor:
    """Without everyone's neighbours: copies share a cell of a grid over random projections.

    Each point is compared with the first of its cell. A wall may part two, so the grid moves.
    """
    random, origin = np.random.default_rng(0), points.first()
    directions = torch.from_numpy(random.normal(size=(points.width, _SKETCH))).to(origin)
    parts = (block.sub_(origin) @ directions for block in points.blocks())
    sketch, found = torch.cat(list(parts)).cpu().double().numpy(), []
    usual = float(radius[radius > 0].median())
    for side in _CELLS:
        cells = np.floor(sketch[kept] / (side * usual) + random.random(_SKETCH))
        keys = (
            cells.view(np.uint64)
            % np.uint64(2**61 - 1)
            @ random.integers(2**63, size=_SKETCH, dtype="u8")
        )
        _, firsts, cell = np.unique(keys, return_index=True, return_inverse=True)
        pairs = torch.from_numpy(np.column_stack([kept, kept[firsts[cell]]]))
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        found.append(pairs[_gaps(points, pairs) <= radius[pairs[:, 0]]])
        kept = np.setdiff1d(kept, found[-1][:, 0].numpy(), assume_unique=True)
    return torch.cat(found)


def _clumps(points: Points, known: Neighbours, kept: Tensor, apart: Tensor) -> Tensor:
    """Each later point of a clump with its first [n, 2], however many they are."""
    radius = _CLUMP * float(apart.quantile(0.25)) if len(apart) else 0
    if not (points.narrow(known, _FEWEST_IN_CLUMP - 1, kept).distance[:, -1] < radius).any():
        return kept.new_empty(0, 2)
    close = _within(points, known, kept, known.distance.new_full([points.size], radius))
    firsts = torch.from_numpy(_firsts(points.size, close.numpy()))
    pairs = torch.stack([close[:, 0], firsts[close[:, 0]]], 1)
    pairs = pairs[firsts.bincount()[pairs[:, 1]] >= _FEWEST_IN_CLUMP]
    if not len(pairs):
        return pairs
    centres, own = pairs[:, 1].unique(return_inverse=True)
    clear = points.search(1, centres, without(kept, close)).distance[:, 0]
    is_loose = _gaps(points, pairs) > _CLUMP * clear[own]
    return pairs[~torch.isin(own, own[is_loose])]


def _unlikely(points: Points, known: Neighbours, kept: Tensor) -> Tensor:
    """Each point that is nearer to an earlier one than chance allows, with that one [n, 2]."""
    pairs, radii = kept.new_empty(0, 2), known.distance.new_zeros(points.size)
    for _ in range(_PASSES):  # dropping some shows others
        if len(asked := points.asked(kept)) < FEWEST_POINTS:
            break
        near = widest(points, known, kept)
        usual, wider = gride(near.distance, 8), gride(near.distance, 16)
        usual = 1 if math.isnan(usual) else usual
        # Groups of over 8 collapse rank 8.
        radius = _near_radius(near.distance, wider if usual < wider / 2 else usual)
        new = _originals(asked, near, radius)
        if points.is_sampled:
            # Once the queries are clean they pass the test, but their lists refill untested.
            radii[asked] = torch.maximum(radii[asked], radius)
            new = torch.cat([new, _within_lists(points, asked, near, radii[asked])])
        if not len(new):
            break
        pairs, kept = torch.cat([pairs, new]), without(kept, new)
    return pairs


def widest(points: Points, known: Neighbours, kept: Tensor) -> Neighbours:
    """Lists for the near-copy test, and for Gride's rank 16 if that needs no new search."""
    reach = REACH if known.index.shape[1] >= REACH else _RANK
    return points.narrow(known, min(reach, len(kept) - 1), kept)


def _gaps(points: Points, pairs: Tensor) -> Tensor:
    """The distances [n] within pairs [n, 2]."""
    both = map(points.gather, pairs.split(max(1, BLOCK // 4 // points.width)))
    return torch.cat([(x[:, 0] - x[:, 1]).norm(dim=1) for x in both]).float().cpu()


def _near_radius(distance: Tensor, dimension: float) -> Tensor:
    """From distances [Q, 16+] to the radius [Q] within which a neighbour is a near-copy.

    The level is Benjamini and Hochberg's: it rises with the share of points that pass it. So
    clean data loses next to nothing, and near-copies are found even in two dimensions.
    """
    reach = distance[:, _RANK - 1]
    chances = (_RANK * (distance[:, 0] / reach) ** dimension).sort().values
    passed = chances <= _FALSE * (count_to(len(reach)) + 1) / len(reach)
    level = _FALSE * (int(passed.nonzero().max()) + 1 if passed.any() else 0) / len(reach)
    return reach * (level / _RANK) ** (1 / dimension)


def _originals(queries: Tensor, near: Neighbours, radius: Tensor) -> Tensor:
    """Each query that has an earlier point within its radius [Q], with the nearest such [n, 2]."""
    repeated = (near.distance <= radius[:, None]) & (near.index < queries[:, None])
    nearest = near.index.gather(1, repeated.byte().argmax(1, keepdim=True))[:, 0]
    return torch.stack([queries, nearest], 1)[repeated.any(1)]


def _within_lists(points: Points, queries: Tensor, near: Neighbours, radius: Tensor) -> Tensor:
    """Each point that is no query and nearly repeats one in a list, with that one [n, 2].

    This serves where only the queries [Q] have lists. A query's radius [Q] holds for its list,
    but no more than the usual one: an outlying query's neighbours lie in denser places.
    """
    if not radius.any():
        return queries.new_empty(0, 2)
    radius = radius.clamp_max(radius.median())
    lists, pairs = torch.cat([queries[:, None], near.index], 1), []
    step = max(1, BLOCK // 2 // (lists.shape[1] * max(points.width, lists.shape[1])))
    for some, reach in zip(lists.split(step), radius.split(step), strict=True):
        x = points.gather(some)  # [queries, list, D]
        x = (x - x[:, :1]).float().to(points.device)  # about the query, a product keeps its digits
        with full_precision():
            close = torch.cdist(x, x).cpu() <= reach[:, None, None]
        query, copy, original = (close & (some[:, :, None] > some[:, None])).nonzero(as_tuple=True)
        pairs.append(torch.stack([some[query, copy], some[query, original]], 1))
    found = torch.cat(pairs)
    found = found[~torch.isin(found[:, 0], queries)]
    return found[np.unique(found[:, 0].numpy(), return_index=True)[1]]
