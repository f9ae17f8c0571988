"""Which points repeat an earlier one: exactly, to round-off, or more nearly than chance allows.

On a manifold of dimension d, 16 (r / r16)^d is the number of points that chance puts within r
of a point whose 16th neighbour lies at r16. A neighbour for which that is tiny is a near-copy.
"""

import numpy as np
import torch
from torch import Tensor

from layerscope.geometry.neighbours import BLOCK, Neighbours, Points
from layerscope.tensors import full_precision

REACH = 16
_ROUND_OFF = 4e-6  # of a point's norm: what a float32 model may lose
_LAST_DIGITS = 4  # in units of the last place: what one sum may lose
_APART = 0.01  # of a short distance between random points
_SAMPLE = 128
_SKETCH = 8  # random projections
_CELLS = (1e-3, 8, 8, 8, 8, 8)  # sides of the grids over them, in copy radii
_FALSE = 0.02  # the expected share of near-copies that are so near by chance


def all_coincide(points: Points) -> bool:
    """Whether the points differ only in their last digits."""
    first = points.first()
    radius = _LAST_DIGITS * torch.finfo(first.dtype).eps * first.norm()
    blocks = map(points.rows, points.everyone().split(1024))
    return all(bool((block - first).norm(dim=1).max() <= radius) for block in blocks)


def copy_radius(points: Points) -> Tensor:
    """For each point [N]: within round-off of its norm, and far nearer than random points are."""
    drawn = np.random.default_rng(0).choice(points.size, min(_SAMPLE, points.size), replace=False)
    sample = points.gather(torch.from_numpy(drawn))
    local = sample.cpu()  # MPS may use a product whatever the mode, and lose the digits
    apart = torch.cdist(local, local, compute_mode="donot_use_mm_for_euclid_dist")
    apart = apart[apart > _LAST_DIGITS * torch.finfo(local.dtype).eps * local.norm(dim=1)]
    # Doubles lose next to nothing to an offset, so their norm is taken from their middle.
    middle = sample.median(0).values if (doubles := sample.dtype == torch.float64) else 0
    norms = torch.cat([block.sub_(middle).norm(dim=1) for block in points.blocks()])
    radius = _ROUND_OFF * norms.float().to(points.device)
    # The median would be a distance between clusters, where those lie far apart.
    short = 0.01 if doubles else 0.25
    return radius.clamp_max(_APART * float(apart.quantile(short))) if len(apart) else radius


def distinct(points: Points, known: Neighbours) -> Tensor:
    """The points [M] that are no copy of an earlier one."""
    kept, radius = points.everyone(), copy_radius(points)
    if points.is_sampled:
        return _distinct_by_grids(points, radius)
    while True:
        near = points.narrow(known, min(8, known.index.shape[1]), kept)
        copies = originals(kept, near, radius[kept]) >= 0
        if not copies.any():
            return kept
        kept = kept[~copies]


def _distinct_by_grids(points: Points, radius: Tensor) -> Tensor:
    """Without everyone's neighbours: copies share a cell of a grid over random projections.

    Each point is compared with the first of its cell. A wall may part two, so the grid moves.
    """
    random, origin = np.random.default_rng(0), points.first()
    directions = torch.from_numpy(random.normal(size=(points.width, _SKETCH))).to(origin)
    parts = (block.sub_(origin) @ directions for block in points.blocks())
    sketch, kept = torch.cat(list(parts)).cpu().double().numpy(), np.arange(points.size)
    usual = float(radius[radius > 0].median())
    for side in _CELLS:
        cells = np.floor(sketch[kept] / (side * usual) + random.random(_SKETCH))
        keys = (
            cells.view(np.uint64)
            % np.uint64(2**61 - 1)
            @ random.integers(2**63, size=_SKETCH, dtype="u8")
        )
        _, firsts, cell = np.unique(keys, return_index=True, return_inverse=True)
        pairs = torch.from_numpy(np.column_stack([kept, kept[firsts[cell]]])).to(points.device)
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        copies = pairs[gaps(points, pairs) <= radius[pairs[:, 0]], 0]
        kept = np.setdiff1d(kept, copies.cpu().numpy(), assume_unique=True)
    return torch.from_numpy(kept).to(points.device)


def gaps(points: Points, pairs: Tensor) -> Tensor:
    """The distances [n] within pairs [n, 2]."""
    both = map(points.gather, pairs.split(max(1, BLOCK // 4 // points.width)))
    return torch.cat([(x[:, 0] - x[:, 1]).norm(dim=1) for x in both]).float().to(points.device)


def near_radius(distance: Tensor, dimension: float) -> Tensor:
    """From distances [Q, 16+] to the radius [Q] within which a neighbour is a near-copy.

    The level is Benjamini and Hochberg's: it rises with the share of points that pass it. So
    clean data loses next to nothing, and near-copies are found even in two dimensions.
    """
    reach = distance[:, REACH - 1]
    chances = (REACH * (distance[:, 0] / reach) ** dimension).sort().values
    passed = chances <= _FALSE * torch.arange(1, len(reach) + 1, device=reach.device) / len(reach)
    level = _FALSE * (int(passed.nonzero().max()) + 1 if passed.any() else 0) / len(reach)
    return reach * (level / REACH) ** (1 / dimension)


def originals(queries: Tensor, near: Neighbours, radius: Tensor) -> Tensor:
    """For each query [Q], its nearest earlier point within its radius [Q], or -1."""
    repeated = (near.distance <= radius[:, None]) & (near.index < queries[:, None])
    nearest = near.index.gather(1, repeated.byte().argmax(1, keepdim=True))[:, 0]
    return nearest.masked_fill(~repeated.any(1), -1)


def within_lists(points: Points, queries: Tensor, near: Neighbours, radius: Tensor) -> Tensor:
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
            close = torch.cdist(x, x) <= reach[:, None, None]
        query, copy, original = (close & (some[:, :, None] > some[:, None])).nonzero(as_tuple=True)
        pairs.append(torch.stack([some[query, copy], some[query, original]], 1))
    found = torch.cat(pairs)
    found = found[~torch.isin(found[:, 0], queries)]
    return found[np.unique(found[:, 0].cpu().numpy(), return_index=True)[1]]
