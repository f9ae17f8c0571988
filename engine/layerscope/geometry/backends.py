"""Candidate neighbours from a matrix product, by torch or by faiss.

A back end takes centred queries [Q, D] and points [M, D], a count C <= M and the groups of
both, [Q, G] and [M, G]. It returns the indices [Q, C] of the nearest-seeming points that share no
group with the query, and |y|^2 - 2 x.y for each [Q, C]; that is infinite where there are too few.
"""

import logging
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from layerscope.errors import import_extra
from layerscope.tensors import linear

Candidates = tuple[Tensor, Tensor]

STRIP = 1024  # queries at once, at least
_FOLD = 16
_BLOCK = 1 << 22  # distances held at once on a CPU
_FAISS_GPU_MOST = 2048


def by_torch(
    queries: Tensor, points: Tensor, count: int, own: Tensor, groups: Tensor
) -> Candidates:
    size = len(points)
    squares = torch.linalg.vector_norm(points, dim=1).square()
    groupings = [column.sort() for column in groups.T]
    step = max(STRIP, (_BLOCK if points.is_cpu else _BLOCK << 6) // size)
    found, rough = [], []
    for x, theirs in zip(queries.split(step), own.split(step), strict=True):
        scores = linear(-2 * x, points, squares)  # [block, M]
        for group, grouping in zip(theirs.T.contiguous(), groupings, strict=True):
            _bar(scores, group, *grouping)
        index, values = _smallest(scores, count)
        found.append(index)
        rough.append(values)
    return torch.cat(found), torch.cat(rough)


def _bar(scores: Tensor, own: Tensor, groups: Tensor, by_group: Tensor) -> None:
    """Among sorted groups [M], the points of each query's own [Q] are one stretch."""
    start, end = torch.searchsorted(groups, own), torch.searchsorted(groups, own, right=True)
    places = start[:, None] + torch.arange(int((end - start).max()), device=scores.device)
    bars = scores.new_zeros(places.shape).masked_fill(places < end[:, None], torch.inf)
    scores.scatter_add_(1, by_group[places.clamp_max(len(groups) - 1)], bars)


def merged(first: Candidates, second: Candidates) -> Candidates:
    """The best of two lists, as many as the first has."""
    found, rough = (torch.cat(both, 1) for both in zip(first, second, strict=True))
    rough, place = rough.topk(first[0].shape[1], largest=False, sorted=False)
    return found.gather(1, place), rough


def _smallest(scores: Tensor, count: int) -> Candidates:
    """`topk`, several times faster: the C smallest lie in the C folds with the smallest minima."""
    width = scores.shape[1] // _FOLD
    if width < 2 * count:
        values, index = scores.topk(count, largest=False, sorted=False)
        return index, values
    places = torch.arange(scores.shape[1], device=scores.device)
    folded = scores[:, : _FOLD * width].unflatten(1, (_FOLD, width))
    folds = folded.amin(1).topk(count, largest=False, sorted=False).indices  # [block, C]
    members = (folds[:, :, None] + places[: _FOLD * width : width]).flatten(1)
    finalists = torch.cat([members, places[_FOLD * width :].expand(len(scores), -1)], 1)
    values, place = scores.gather(1, finalists).topk(count, largest=False, sorted=False)
    return finalists.gather(1, place), values


def by_faiss(
    queries: Tensor, points: Tensor, count: int, own: Tensor, groups: Tensor
) -> Candidates:
    faiss = import_extra("faiss", "gpu", " (without a GPU: pip install faiss-cpu)")
    # faiss cannot leave a group out, so ask for enough to drop the largest.
    largest = sum(int(column.unique(return_counts=True)[1].max()) for column in groups.T)
    wanted = min(len(points), count + largest)
    flat = faiss.IndexFlatL2(points.shape[1])
    if points.is_cuda and wanted <= _FAISS_GPU_MOST and faiss.get_num_gpus():
        flat = faiss.index_cpu_to_gpu(faiss.StandardGpuResources(), points.device.index, flat)
    elif not points.is_cpu:
        _say_once(
            "faiss searches on the CPU: on a GPU it needs CUDA, the package faiss-gpu, and at most "
            f"{_FAISS_GPU_MOST:,} candidates a query. Drop --neighbors faiss to search on the GPU."
        )
    flat.add(points.cpu().numpy())
    found, rough = [], []
    step = max(1, (1 << 24) // wanted)
    for x, group in zip(queries.split(step), own.split(step), strict=True):
        answer = flat.search(x.cpu().numpy(), wanted)
        squares, index = (torch.from_numpy(array).to(x.device) for array in answer)
        scores = squares - x.square().sum(1, keepdim=True)
        scores[(groups[index] == group[:, None]).any(2)] = torch.inf
        values, place = scores.topk(count, largest=False)
        found.append(index.gather(1, place))
        rough.append(values)
    return torch.cat(found), torch.cat(rough)


@cache
def _say_once(text: str) -> None:
    logging.getLogger("layerscope").warning(text)


BACKENDS: dict[str, Callable[[Tensor, Tensor, int, Tensor, Tensor], Candidates]] = {
    "torch": by_torch,
    "faiss": by_faiss,
}
