"""What training takes from the pieces: the word that the decoder sees, and each token's weight.

pieces [tokens] are vocabulary ids, or the numbers of `by_word`, and is_training [tokens] is false
for validation.
"""

import numpy as np
import torch
from torch.nn import functional

from layerscope.induction.corpus import Corpus
from layerscope.induction.kmeans import kmeans
from layerscope.induction.recipe import Recipe
from layerscope.tensors import linear

_ENDINGS = 64  # the commonest; some scripts have thousands
_PAIRS = 50_000  # each takes a vector's memory


def by_word(pieces: np.ndarray, words: np.ndarray) -> np.ndarray:
    """A number for each pair of a piece and its word [tokens], which is -1 outside words.

    A decoder that predicts the bare piece pulls its uses into one state, whatever words they are
    in, and so undoes what the model has learnt. Beyond the commonest pairs, the piece stands alone.
    """
    size = int(words.max()) + 2
    alone = pieces.astype(np.int64) * size
    _, places, counts = np.unique(alone + words + 1, return_inverse=True, return_counts=True)
    is_kept = np.isin(places, np.argsort(-counts, kind="stable")[:_PAIRS])
    return np.unique(alone + np.where(is_kept, words + 1, 0), return_inverse=True)[1]


def _counts(pieces: np.ndarray, is_training: np.ndarray) -> np.ndarray:
    return np.bincount(pieces[is_training], minlength=pieces.max() + 1)


def token_weights(pieces: np.ndarray, is_training: np.ndarray, tempering: float) -> np.ndarray:
    """count^-p [tokens], with a mean of 1 in training. An unseen piece counts as seen once."""
    weights = _counts(pieces, is_training).clip(min=1)[pieces] ** -float(tempering)
    return (weights / weights[is_training].mean()).astype(np.float32)


def decoder_words(
    corpus: Corpus,
    pieces: np.ndarray,
    is_training: np.ndarray,
    recipe: Recipe,
    seed: int,
    endings: np.ndarray | None = None,
) -> np.ndarray:
    """Each token's number for the decoder: first the classes of rare pieces, then common pieces.

    The classes are k-means on each rare piece's mean training vector, and on its ending [tokens],
    without which "walks" and "walked" fall together. A piece that only the validation data has
    joins the class nearest to its mean there.
    """
    counts = _counts(pieces, is_training)
    common = np.argsort(-counts, kind="stable")[: min((counts >= 2).sum(), recipe.vocabulary)]
    is_rare = ~np.isin(pieces, common)
    marked = np.where(is_rare, pieces, -1)
    rare, firsts, places = np.unique(marked, return_index=True, return_inverse=True)
    is_seen = (rare >= 0) & (counts[rare] > 0)
    classes = max(1, min(recipe.classes, is_seen.sum()))
    numbers = np.zeros_like(counts)
    numbers[common] = classes + np.arange(len(common))
    if classes == 1:
        return numbers[pieces]
    sums = corpus.sums(is_rare & (is_training | ~is_seen[places]), places, len(rare))
    means = functional.normalize(sums, dim=1)
    if endings is not None and recipe.ending:
        own = endings[firsts]
        usual = np.argsort(-np.bincount(own[is_seen]), kind="stable")[:_ENDINGS]
        flags = torch.from_numpy(own[:, None] == usual).to(means)
        means = functional.normalize(torch.cat([means, recipe.ending * flags], 1), dim=1)
    nearest = linear(means, kmeans(Corpus.of(means), is_seen, classes, seed)).argmax(1)
    return np.where(is_rare, nearest.cpu().numpy()[places], numbers[pieces])
