"""What the states do in the model: their raw means, what they predict, and whether they steer."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from layerscope.induction.corpus import Corpus, ranges
from layerscope.models.identity import ModelSpec
from layerscope.models.kinds import is_masked
from layerscope.pipelines.machine.tasks import run_tasks
from layerscope.pipelines.vectors.piece_tables import shown_after_a_word
from layerscope.pipelines.vectors.tokens import TokenSource
from layerscope.store.thinning import text_numbers

_SAMPLE = 12  # tokens of a state, each from another sentence
_READ_TOKENS, _READ_SHARE = 12_000, 0.1  # the model reads this many for them, or this share
_PIECES = 20  # that are kept for a state
_SWAPS = 200
_LONGEST_PREFIX = 10  # tokens before the swapped one
_LEAST_TARGET = 20  # tokens


class Means(NamedTuple):
    """Of the raw vectors of training tokens. Huge ones are left out: one would swamp the rest."""

    vectors: np.ndarray  # [groups, D]; NaN without tokens
    tokens: np.ndarray  # [groups]
    overall: np.ndarray  # [D]


class Effects(NamedTuple):
    predictions: pd.DataFrame
    steering: dict[str, float]  # for states, kmeans and random; empty if no swap can be drawn


def raw_means(corpus: Corpus, is_training: np.ndarray, groups: np.ndarray, count: int) -> Means:
    """Both arrays are [tokens]."""
    usual = corpus.usual(is_training)
    sums = corpus.sums(usual, groups, count).cpu()
    tokens = np.bincount(groups[usual], minlength=count)
    overall = sums.sum(0) / int(tokens.sum())
    return Means((sums / torch.from_numpy(tokens)[:, None]).numpy(), tokens, overall.numpy())


def random_step(own: np.ndarray, target: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The control: as far from `own` as `target` is [..., D], in a random direction."""
    step = random.standard_normal(own.shape, np.float32)
    length = partial(np.linalg.norm, axis=-1, keepdims=True)
    return own + step * length(target - own) / length(step)


@dataclass(frozen=True)
class Trial:
    """All that the model is asked. Groups are the states, and then the k-means clusters."""

    texts: list[str]
    known: np.ndarray  # [tokens, D] the vectors of `texts`
    picks: np.ndarray  # [picks, 3]: one of `texts`, a token of it, and a group of that token
    sizes: np.ndarray  # [2, count] training tokens
    prefixes: list[tuple[str, int]]  # for each swap, a text and the token to replace
    targets: np.ndarray  # [2, swaps]
    vectors: np.ndarray  # [3, swaps, D]: of the state, of the cluster, and the control


def may_predict(spec: ModelSpec) -> bool:
    """As far as its config tells. Loading the model settles it."""
    if is_masked(spec):  # this spares importing transformers, where the vectors are cached
        return False
    from layerscope.models.continuation import claims_to_predict

    return claims_to_predict(spec)


def trial_memory(vocabulary: int, count: int) -> int:
    """Bytes of distributions: one for each state and cluster, and two copies of each swap's."""
    return 4 * vocabulary * (2 * count + 2 * 3 * _SWAPS)


def effects(
    source: TokenSource,
    layer: int,
    corpus: Corpus,
    pieces: pd.DataFrame,
    clusters: np.ndarray,
    own: Means,
    seed: int,
) -> Effects | None:
    """None unless the model is a causal language model. `own` are the states' means."""
    trial = plan_trial(corpus, source.pieces.sentences.items, pieces, clusters, own, seed)
    task = partial(_carry_out, source.spec, source.pieces.sentences.kind, layer, trial)
    return run_tasks([task], "Trying the states in the model", source.scheduler)[0]


def plan_trial(
    corpus: Corpus,
    texts: list[str],
    pieces: pd.DataFrame,
    clusters: np.ndarray,
    own: Means,
    seed: int,
) -> Trial:
    count = len(own.tokens)
    random, is_training = np.random.default_rng(seed), ~pieces["validation"].to_numpy()
    groups = np.stack([pieces["state"].to_numpy(), clusters])  # [2, tokens]
    sentence, token = (
        pieces["sentence"].to_numpy(),
        pieces.groupby("sentence").cumcount().to_numpy(),
    )

    # A copy of a sentence would count its words twice, and a slim copy relies on the count.
    tokens = pd.DataFrame({"sentence": sentence, "token": token})[is_training]
    copies = tokens["sentence"].groupby(text_numbers(pd.Series(texts))[tokens["sentence"]])
    tokens = tokens[tokens["sentence"] == copies.transform("first")]
    both = pd.concat([tokens.assign(group=groups[n][tokens.index] + n * count) for n in (0, 1)])
    picks = _sample(both, corpus.lengths, max(_READ_TOKENS, _READ_SHARE * len(tokens)), random)
    picks["sentence"], read = pd.factorize(picks["sentence"])

    means = [own, raw_means(corpus, is_training, clusters, count)]
    predicting = np.bincount(picks["group"], minlength=2 * count).reshape(2, count) > 0
    able = [np.flatnonzero((means[n].tokens >= _LEAST_TARGET) & predicting[n]) for n in (0, 1)]
    movable = corpus.usual(~is_training) & (token > 0) & (token <= _LONGEST_PREFIX)
    moved = random.permutation(np.flatnonzero(movable))[: _SWAPS if min(map(len, able)) > 1 else 0]
    targets = np.zeros((2, len(moved)), int)
    for n, swap in np.ndindex(*targets.shape):
        targets[n, swap] = random.choice(able[n][able[n] != groups[n, moved[swap]]])
    new = [means[n].vectors[targets[n]] for n in (0, 1)]
    old = corpus.gather(moved).cpu().numpy() if len(moved) else new[0]
    return Trial(
        texts=[texts[row] for row in read],
        known=corpus.gather(ranges(corpus.starts[read], corpus.lengths[read])).cpu().numpy(),
        picks=picks.to_numpy(),
        sizes=np.stack([np.bincount(each[is_training], minlength=count) for each in groups]),
        prefixes=[(texts[sentence[each]], int(token[each])) for each in moved],
        targets=targets,
        vectors=np.stack([*new, random_step(old, new[0], random)]),
    )


def _sample(
    tokens: pd.DataFrame, lengths: np.ndarray, budget: float, random: np.random.Generator
) -> pd.DataFrame:
    """Some `tokens` (sentence, token, group) of every group, from sentences of `budget` tokens.

    In turn, each group that is behind brings a random sentence, which then serves all its groups.
    """
    tokens = tokens.iloc[random.permutation(len(tokens))].drop_duplicates(["sentence", "group"])
    sentence, group = tokens["sentence"].to_numpy(), tokens["group"].to_numpy()
    held, holding = (tokens.groupby(key).indices for key in ("sentence", "group"))
    taken, found, spent = np.zeros(len(lengths), bool), np.zeros(group.max() + 1, int), 0
    for turn in range(_SAMPLE):
        for each in random.permutation(list(holding)):
            if found[each] <= turn and (turn == 0 or spent < budget):
                own = sentence[holding[each]]
                for new in own[~taken[own]][:1]:
                    taken[new], spent = True, spent + lengths[new]
                    found[group[held[new]]] += 1
    return tokens[taken[sentence]].groupby("group").head(_SAMPLE)


def _carry_out(spec: ModelSpec, kind: str, layer: int, trial: Trial) -> Effects | None:
    from layerscope.models.continuation import language_model, mean_outputs, outputs_after, up_to

    if (model := language_model(spec, kind)) is None:
        return None
    encoder, count = model.tokens, trial.sizes.shape[1]
    outputs = mean_outputs(
        model, encoder.encode(trial.texts), layer, trial.known, trial.picks, 2 * count
    )
    outputs = outputs.view(2, count, -1)
    table = _promoted(outputs[0], torch.from_numpy(trial.sizes[0]))
    names = {id: shown_after_a_word(encoder.spell([id]), kind) for id in set(table["id"].tolist())}
    table = _by_name(table.assign(piece=table["id"].map(names)))
    table["tokens"] = np.bincount(trial.picks[:, 2])[table["state"]]
    if not trial.prefixes:
        return Effects(table, {})
    texts, tokens = zip(*trial.prefixes, strict=True)
    items = [up_to(e, e.real[n]) for e, n in zip(encoder.encode(texts), tokens, strict=True)]
    after, roots = outputs_after(model, items, layer, trial.vectors).sqrt_(), outputs.sqrt_()
    # The nearest by Hellinger distance has the largest sum of sqrt(p q).
    steering = {
        method: float(np.mean((after[way] @ roots[n].T).argmax(1).numpy() == trial.targets[n]))
        for way, (method, n) in enumerate([("states", 0), ("kmeans", 1), ("random", 0)])
    }
    return Effects(table, steering)


def _promoted(outputs: Tensor, sizes: Tensor) -> pd.DataFrame:
    """Each state's first pieces by p log(p / q), from outputs [states, vocabulary]."""
    weights = sizes.float() * (outputs.sum(1) > 0)
    usual, parts = weights @ outputs / weights.sum(), []  # q [vocabulary]
    for state in weights.nonzero()[:, 0].tolist():
        own = outputs[state]
        ids = torch.xlogy(own, own / usual).nan_to_num(0).topk(min(_PIECES, len(own))).indices
        ids = ids[own[ids] > usual[ids]]
        parts.append([torch.full_like(ids, state), ids, own[ids].double(), usual[ids].double()])
    columns = (torch.cat(each).numpy() for each in zip(*parts, strict=True))
    return pd.DataFrame(dict(zip(["state", "id", "probability", "usual"], columns, strict=True)))


def _by_name(table: pd.DataFrame) -> pd.DataFrame:
    """Pieces that read alike, as a bracket does with a space before it and without, are one."""
    table = table.groupby(["state", "piece"], as_index=False)[["probability", "usual"]].sum()
    table["lift"] = table["probability"] / table.pop("usual")
    rank = -table["probability"] * np.log(table["lift"])
    return table.iloc[np.lexsort([rank, table["state"]])].reset_index(drop=True)
