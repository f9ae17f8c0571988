"""Which sentences are held out. No sentence lies on both sides, whatever its case and spacing."""

from collections.abc import Iterable

import numpy as np

from layerscope import script
from layerscope.data.dataset import Dataset
from layerscope.errors import InputError

_HELD_OUT = 0.2
_FEWEST_SENTENCES = 10


def _plain(sentence: str) -> str:
    return " ".join(script.plain(sentence).split())


def require_enough(corpus: Dataset) -> None:
    if (count := len(set(map(_plain, corpus.items)))) < _FEWEST_SENTENCES:
        raise InputError(
            f"Too few sentences: '{corpus.name}' gives {count} that differ, and training needs at "
            f"least {_FEWEST_SENTENCES}. Use more; some thousands are best."
        )


def held_out(corpus: Dataset, seed: int) -> np.ndarray:
    """True [sentences] for a seeded fifth of the distinct sentences, and for all their copies."""
    numbers: dict[str, int] = {}
    own = [numbers.setdefault(_plain(item), len(numbers)) for item in corpus.items]
    rank = np.random.default_rng([seed, 1]).permutation(len(numbers))
    return rank[own] < round(_HELD_OUT * len(numbers))


def unseen(corpus: Dataset, training: Iterable[str]) -> Dataset:
    """The corpus without the sentences that repeat a training sentence."""
    seen = set(map(_plain, training))
    kept = corpus.select(row for row, item in enumerate(corpus.items) if _plain(item) not in seen)
    if not len(kept):
        raise InputError(
            f"Every sentence of '{corpus.name}' is also in the training data, so none is held "
            "out. Give other sentences."
        )
    kept.note(len(corpus) - len(kept), "sentence", "Left out {} that the training data also holds.")
    return kept
