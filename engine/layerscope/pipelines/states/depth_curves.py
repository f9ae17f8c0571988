"""The table `depth` of a chained series: the geometry of its own words, from the cached pieces."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from layerscope import progress
from layerscope.analysis.states import depth, grounding
from layerscope.geometry import dimension, overlap
from layerscope.geometry.copies import all_coincide
from layerscope.geometry.neighbours import Space
from layerscope.induction.corpus import Corpus, ranges
from layerscope.pipelines.states.plan import StatesPlan
from layerscope.pipelines.vectors.tokens import TokenSource
from layerscope.store.folder import Folder
from layerscope.tensors import full_precision

_MOST = 10_000  # words, and sentences
_FEWEST = 20  # for an ID
_K, _REACH = 10, 50


def depth_table(plan: StatesPlan, runs: dict[int, Folder]) -> pd.DataFrame:
    """By `layer`: `id` of words, `id_items` of sentences, `kept`, and each `overlap:TAGSET`."""
    source = TokenSource.of(plan.spec, plan.corpus, plan.workspace, plan.options.scheduler)
    source.extract(list(runs))
    first, seed = next(iter(runs.values())), plan.options.seed
    pieces, words, lengths = first.table("pieces"), first.table("words"), source.pieces.lengths
    tagsets = grounding.tagsets(words)
    sizes = np.diff(words["first"], append=len(pieces)).clip(min=1)  # two words may share a piece
    words = words.assign(size=sizes).iloc[_sample(len(words), seed)]
    is_solid, sentences = (pieces["end"] > pieces["start"]).to_numpy(), _sample(len(lengths), seed)

    rows = []
    for layer in progress.track(list(runs), "Measuring the words"):
        corpus = source.layer(layer)
        usual = corpus.usual(np.ones(len(pieces), bool))
        of_words, counted = _pooled(
            corpus, words["first"].to_numpy(), words["size"].to_numpy(), is_solid & usual
        )
        of_items, _ = _pooled(corpus, corpus.starts[sentences], lengths[sentences], usual)
        with full_precision():
            row = _measured(of_words, words[counted], tagsets, seed)
            rows.append(
                {"layer": layer, "id_items": _measured(of_items, words, [], seed)["id"]} | row
            )
    states = (run.table("pieces")["state"].to_numpy() for run in runs.values())
    return pd.DataFrame(rows).assign(
        kept=[math.nan, *(depth.kept(*pair) for pair in pairwise(states))]
    )


def _sample(size: int, seed: int) -> np.ndarray:
    return np.sort(np.random.default_rng(seed).permutation(size)[:_MOST])


def _pooled(
    corpus: Corpus, starts: np.ndarray, sizes: np.ndarray, only: np.ndarray
) -> tuple[Tensor, np.ndarray]:
    """Each stretch's mean over the tokens where only [tokens] holds, and which have any."""
    tokens, owner = ranges(starts, sizes), np.repeat(np.arange(len(starts)), sizes)
    tokens, owner = tokens[only[tokens]], owner[only[tokens]]
    # One token may serve several stretches, so those that it serves later are summed later.
    turn = pd.Series(tokens).groupby(tokens).cumcount().to_numpy()
    sums = torch.zeros(len(starts), corpus.width, device=corpus.device)
    for now in (turn == each for each in range(turn.max(initial=0) + 1)):
        groups = np.full(corpus.lengths.sum(), -1)
        groups[tokens[now]] = owner[now]
        sums += corpus.sums(groups >= 0, groups, len(starts))
    counts = np.bincount(owner, minlength=len(starts))
    means = sums / torch.from_numpy(counts[:, None]).to(sums)
    return means[np.flatnonzero(counts).tolist()], counts > 0


def _measured(
    vectors: Tensor, words: pd.DataFrame, tagsets: list[str], seed: int
) -> dict[str, float]:
    """An overlap counts only neighbours that are other words."""
    space = Space(vectors)
    if len(vectors) < _FEWEST or all_coincide(space):
        return {"id": math.nan}
    known = space.search(min(_REACH, len(vectors) - 1))
    found = {"id": dimension.estimate(space, known, seed=seed).id or math.nan}

    def numbered(column: str) -> Tensor:
        codes = pd.factorize(words[column].mask(words[column] == ""))[0]
        return torch.from_numpy(codes)

    nearest = type(known)(*(part[:, :_K] for part in known))
    for tagset in tagsets:
        shared = overlap.with_labels(space, nearest, numbered(f"tag:{tagset}"), numbered("word"))
        found[f"overlap:{tagset}"] = float(shared.shares[:, -1].mean()) if shared else math.nan
    return found
