"""Token vectors that stream from shards, one shard in memory at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from layerscope.tensors import is_huge, sent

_BLOCK = 4096  # tokens


class Batch(NamedTuple):
    vectors: Tensor  # [B, T, D]
    tokens: Tensor  # [B, T] numbers in the corpus, which counts sentence after sentence
    real: Tensor  # [B, T] false at padding


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """start, start + 1, ... for each start and length, joined."""
    return np.arange(lengths.sum()) + np.repeat(starts - (lengths.cumsum() - lengths), lengths)


@dataclass
class Corpus:
    lengths: np.ndarray  # [sentences], in tokens
    shards: list[np.ndarray]  # the sentences of each shard
    load: Callable[[int], np.ndarray]  # a shard's vectors, sentence after sentence [tokens, D]
    device: torch.device
    mean: Tensor | None = None  # if given, vectors are centred on it and scaled to unit length
    huge_mean: Tensor | None = None  # the vectors that lie nearer to this are centred on it instead

    @classmethod
    def of(cls, vectors: Tensor) -> "Corpus":
        """Vectors [tokens, D] in memory, as one sentence."""
        array = vectors.cpu().numpy()
        return cls(np.array([len(array)]), [np.array([0])], lambda _: array, vectors.device)

    @cached_property
    def starts(self) -> np.ndarray:
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def width(self) -> int:
        return self.load(0).shape[1]

    def _vectors(self, shard: int) -> Tensor:
        return torch.from_numpy(self.load(shard)).to(self.device)

    def _seen(self, shard: Tensor, rows: Tensor) -> Tensor:
        """These rows [...] of a shard, as [..., D].

        A few at a time: the allocator reuses small blocks, and maps a shard's worth afresh.
        """
        x = functional.embedding(rows, shard)
        if self.mean is None:
            return x
        x -= self.mean
        if self.huge_mean is not None:
            gap = self.huge_mean - self.mean
            x -= (x @ gap > gap @ gap / 2)[..., None] * gap
        return functional.normalize(x, dim=-1, out=x)

    def blocks(
        self, wanted: np.ndarray, weights: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, Tensor]]:
        """The numbers and the weighted vectors of the wanted tokens. Both arrays are [tokens]."""
        for shard, sentences in enumerate(self.shards):
            tokens = ranges(self.starts[sentences], self.lengths[sentences])
            rows = np.flatnonzero(wanted[tokens])
            if len(rows):
                vectors = self._vectors(shard)
                for part in np.split(rows, range(_BLOCK, len(rows), _BLOCK)):
                    block = self._seen(vectors, torch.from_numpy(part).to(self.device))
                    if weights is not None:
                        block *= torch.from_numpy(weights[tokens[part], None]).to(block)
                    yield tokens[part], block

    def gather(self, tokens: np.ndarray) -> Tensor:
        """The vectors of these tokens, in this order."""
        wanted = np.zeros(self.lengths.sum(), bool)
        wanted[tokens] = True
        numbers, vectors = zip(*self.blocks(wanted), strict=True)
        found = np.concatenate(numbers)
        order = np.argsort(found)
        rows = order[np.searchsorted(found, tokens, sorter=order)]
        return torch.cat(vectors)[torch.from_numpy(rows).to(self.device)]

    def moments(self, wanted: np.ndarray) -> tuple[Tensor, Tensor]:
        """The mean and the standard deviation [D] of the wanted tokens that are usual."""
        wanted = self.usual(wanted)
        sums = [
            torch.stack([x.sum(0), x.square().sum(0)]).cpu().double()
            for _, x in self.blocks(wanted)
        ]
        mean, square = torch.stack(sums).sum(0) / int(wanted.sum())
        spread = (square - mean.square()).clamp_min(0).sqrt()
        return mean.float().to(self.device), spread.float().to(self.device)

    @cached_property
    def _all_norms(self) -> np.ndarray:
        norms = np.empty(self.lengths.sum(), np.float32)
        for tokens, vectors in self.blocks(np.ones(len(norms), bool)):
            norms[tokens] = vectors.norm(dim=1).cpu().numpy()
        return norms

    def _norms(self, wanted: np.ndarray) -> Tensor:
        """[tokens], and NaN where not wanted."""
        return torch.from_numpy(np.where(wanted, self._all_norms, np.nan))

    def usual(self, wanted: np.ndarray) -> np.ndarray:
        """Those of the wanted tokens whose vectors are not many times longer than most."""
        return wanted & ~is_huge(self._norms(wanted)).numpy()

    def mean_of_huge(self, wanted: np.ndarray) -> Tensor | None:
        """Of the wanted tokens that are not usual, if they share a direction.

        Seen from the others' mean they all but coincide, and no state could tell their words apart.
        """
        norms = self._norms(wanted)
        if not (huge := is_huge(norms).numpy()).any():
            return None
        mean = self.sums(huge, np.zeros(len(huge), int), 1)[0] / int(huge.sum())
        return mean if is_huge(torch.cat([norms, mean.norm()[None].cpu()]))[-1] else None

    def sums(self, wanted: np.ndarray, groups: np.ndarray, count: int) -> Tensor:
        """The sum [count, D] of the wanted tokens in each group. Both arrays are [tokens]."""
        total = torch.zeros(count, self.width, device=self.device)
        for tokens, vectors in self.blocks(wanted):
            total.index_add_(0, torch.from_numpy(groups[tokens]).long().to(self.device), vectors)
        return total

    def plan(
        self, wanted: np.ndarray, size: int, random: np.random.Generator | None = None
    ) -> list[tuple[int, np.ndarray]]:
        """Batches of about `size` tokens of like length, as (shard, places in the shard).

        wanted [sentences] picks the sentences. With `random`, shards and batches are shuffled.
        """
        shuffle = random.permutation if random else np.arange
        plan = []
        for shard in shuffle(len(self.shards)):
            lengths = self.lengths[self.shards[shard]]
            rows = shuffle(len(lengths))
            rows = rows[wanted[self.shards[shard][rows]]]
            rows, groups = rows[np.argsort(-lengths[rows], kind="stable")], []
            while len(rows):
                count = max(1, size // lengths[rows[0]])
                groups.append(rows[:count])
                rows = rows[count:]
            plan += [(int(shard), groups[group]) for group in shuffle(len(groups))]
        return plan

    def batches(self, plan: Iterable[tuple[int, np.ndarray]]) -> Iterator[Batch]:
        for shard, groups in groupby(plan, key=lambda step: step[0]):
            vectors, sentences = self._vectors(shard), self.shards[shard]
            lengths = self.lengths[sentences]
            starts = lengths.cumsum() - lengths
            for _, rows in groups:
                steps = np.arange(lengths[rows].max())
                real = steps < lengths[rows, None]
                steps = steps * real  # padding repeats the first token
                parts = (
                    starts[rows, None] + steps,
                    self.starts[sentences[rows], None] + steps,
                    real,
                )
                places, tokens, mask = (sent(part, self.device) for part in parts)
                yield Batch(self._seen(vectors, places), tokens, mask)
