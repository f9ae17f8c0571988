"""The distances within given pairs of points, by subtraction, which loses no digits."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from layerscope.lanes import side_by_side, stretches
from layerscope.tensors import sent

_GATHERED = 1 << 19  # floats subtracted at once on a CPU
_CACHED = 1 << 20  # floats of points that stay in its cache
_WIDE = 128  # from this width, reading a pair costs more than sorting it


def distances(points: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """[P], on the host, between the points [N, D] at two lists of indices [P]."""
    size, width = points.shape
    if not points.is_cpu or width < _WIDE or len(first) < size:
        return _subtracted(points, torch.stack([first, second], 1))
    pairs, places = _in_blocks(first, second, size, max(1, _CACHED // width))
    return _subtracted(points, pairs)[places]


def _in_blocks(first: Tensor, second: Tensor, size: int, block: int) -> tuple[Tensor, Tensor]:
    """Each pair once [U, 2], and where each given one went [P].

    Reading the points takes most of the time. Most neighbours are mutual, and in this order a
    block of earlier points stays in the cache while the later ones pass by.
    """
    early, late = first.minimum(second).numpy(), first.maximum(second).numpy()
    shape = (size // block + 1, size, block)
    keys = np.ravel_multi_index((early // block, late, early % block), shape)
    keys, places = np.unique(keys, return_inverse=True)
    blocks, late, within = np.unravel_index(keys, shape)
    return torch.from_numpy(np.stack([blocks * block + within, late], 1)), torch.from_numpy(places)


def _subtracted(points: Tensor, pairs: Tensor) -> Tensor:
    pairs = sent(pairs, points.device)
    step = max(1, (_GATHERED if points.is_cpu else _GATHERED << 7) // points.shape[1])
    signs = points.new_ones(pairs[:step].shape)
    signs[:, 1].neg_()
    # A bag of two with these signs gathers and subtracts in one pass over memory.
    bag = partial(functional.embedding_bag, weight=points, mode="sum")

    def lengths(part: slice) -> Tensor:
        chunks = pairs[part].split(step)
        gaps = (bag(some, per_sample_weights=signs[: len(some)]) for some in chunks)
        return torch.cat([torch.linalg.vector_norm(each, dim=1) for each in gaps])

    return torch.cat(side_by_side(lengths, stretches(len(pairs), 8 * step, points))).float().cpu()
