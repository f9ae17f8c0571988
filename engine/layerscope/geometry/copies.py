"""Which points repeat an earlier one: exactly, to round-off, or more nearly than chance allows.

On a manifold of dimension d, 16 (r / r16)^d is the number of points that chance puts within r
of a point whose 16th neighbour lies at r16. A neighbour for which that is tiny is a near-copy.
"""

import torch
from torch import Tensor

from layerscope.geometry.neighbours import Neighbours, Space
from layerscope.tensors import generator

REACH = 16
_ROUND_OFF = 4e-6  # of a point's norm: what a float32 model may lose
_LAST_DIGITS = 4  # in units of the last place: what one sum may lose
_APART = 0.01  # of a short distance between random points
_SAMPLE = 128
_FALSE = 0.02  # the expected share of near-copies that are so near by chance


def all_coincide(points: Tensor) -> bool:
    """Whether the points [N, D] differ only in their last digits."""
    first = points[0]
    radius = _LAST_DIGITS * torch.finfo(points.dtype).eps * first.norm()
    return all(bool((block - first).norm(dim=1).max() <= radius) for block in points.split(1024))


def copy_radius(space: Space) -> Tensor:
    """For each point [N]: within round-off of its norm, and far nearer than random points are."""
    drawn = torch.randperm(len(space.points), generator=generator(0, torch.device("cpu")))
    sample = space.exact[drawn[:_SAMPLE].to(space.exact.device)].cpu()
    apart = torch.cdist(sample, sample, compute_mode="donot_use_mm_for_euclid_dist")
    apart = apart[apart > _LAST_DIGITS * torch.finfo(sample.dtype).eps * sample.norm(dim=1)]
    radius = _ROUND_OFF * space.points.norm(dim=1)
    # The median would be a distance between clusters, where those lie far apart.
    short = 0.01 if sample.dtype == torch.float64 else 0.25
    return radius.clamp_max(_APART * float(apart.quantile(short))) if len(apart) else radius


def distinct(space: Space, known: Neighbours) -> Tensor:
    """The points [M] that are no copy of an earlier one."""
    kept, radius = space.everyone(), copy_radius(space)
    while True:
        near = space.narrow(known, min(8, known.index.shape[1]), kept)
        copies = originals(kept, near, radius[kept]) >= 0
        if not copies.any():
            return kept
        kept = kept[~copies]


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
