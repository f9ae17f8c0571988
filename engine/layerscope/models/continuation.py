"""What a language model says when it goes on from a layer whose vectors were replaced."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from layerscope.models import probes
from layerscope.models.batches import in_batches
from layerscope.models.encoders import Batch, Encoded
from layerscope.models.identity import ModelSpec
from layerscope.models.kinds import architectures, is_masked
from layerscope.models.loading import Model, load
from layerscope.models.pretrained import NoHeadError


def claims_to_predict(spec: ModelSpec) -> bool:
    """Whether its config names a causal language model, and its weights are trained."""
    predicts = set(architectures(spec)) & set(MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values())
    return bool(predicts) and not is_masked(spec) and spec.untrained_seed is None


def language_model(spec: ModelSpec, kind: str = "text") -> Model | None:
    """The model with its head, if it is a trained causal language model."""
    if not claims_to_predict(spec) or kind == "image":
        return None
    try:
        model = load(spec, kind, head=True)
    except NoHeadError:
        return None
    return model if probes.is_causal(model.stack, model.tokens) else None


def next_token_loss(
    model: Model, items: Sequence[Encoded], layer: int, replacements: Sequence[np.ndarray | None]
) -> list[float] | None:
    """For each replacement, the mean cross-entropy of what follows the items' own tokens.

    A replacement is laid out as `token_layers` gives the layer [tokens, D], and None is the
    model as it is. Position 0 keeps its vector: later positions park their attention there.
    The result is None if no token follows another.
    """
    items, repeating = [item for item in items if item.real], _repeating(model, layer)
    ends = np.cumsum([len(item.real) for item in items])

    def run(rows: list[int]) -> list[Tensor]:
        batch = model.encoder.collate([items[row] for row in rows])
        own = np.concatenate([range(ends[row] - len(items[row].real), ends[row]) for row in rows])
        scored = batch.real & batch.inputs["attention_mask"].roll(-1, 1).bool()  # [B, T]
        scored[:, -1] = False
        following = batch.inputs["input_ids"].roll(-1, 1)[scored]

        def losses(replacement: np.ndarray | None) -> Tensor:
            def change(hidden: Tensor) -> Tensor:  # [B, T, D]
                new = hidden.clone()
                if replacement is not None:
                    new[batch.real.to(new.device)] = torch.from_numpy(replacement[own]).to(new)
                    new[:, 0] = hidden[:, 0]
                return new

            logits = model.stack.logits(model.whole, batch, layer, change, scored)
            return cross_entropy(logits, following.to(logits.device), reduction="none").cpu()

        with repeating():
            return [losses(replacement) for replacement in replacements]

    losses = [torch.cat(parts) for parts in zip(*in_batches(model, items, run)[1], strict=True)]
    return [each.double().mean().item() for each in losses] if losses and len(losses[0]) else None


def mean_outputs(
    model: Model,
    items: Sequence[Encoded],
    layer: int,
    vectors: np.ndarray,
    picks: np.ndarray,
    count: int,
) -> Tensor:
    """The mean next-token distribution [count, vocabulary] of each group; zero if it is empty.

    A row of `picks` is an item, the number of one of its own tokens, and a group of that token.
    The model goes on from the layer's `vectors` [tokens, D], unless it adds tokens of its own.
    """
    item, token, group = picks.T
    known = torch.from_numpy(vectors).split([len(each.real) for each in items])
    last = np.zeros(len(items), int)
    np.maximum.at(last, item, token)
    items = [up_to(each, each.real[n]) for each, n in zip(items, last, strict=True)]
    is_known = all(len(each.real) == each.length for each in items)
    sums: list[Tensor] = []  # the head's width is known only once it has run

    def run(rows: list[int]) -> list[Tensor]:
        batch, row_of = model.encoder.collate([items[row] for row in rows]), np.full(len(items), -1)
        row_of[rows] = range(len(rows))
        own = np.flatnonzero(row_of[item] >= 0)
        where = row_of[item[own]], np.array([items[item[n]].real[token[n]] for n in own])
        wanted = torch.zeros_like(batch.real)
        wanted[where] = True
        given = pad_sequence([known[row][: items[row].length] for row in rows], batch_first=True)
        logits = model.stack.logits(
            model.whole, batch, layer, given.to if is_known else torch.clone, wanted
        )
        outputs = logits.softmax(1).cpu()
        if not sums:
            sums.append(outputs.new_zeros(count, outputs.shape[1]))
        numbers = wanted.flatten().cumsum(0).view_as(wanted)[where] - 1
        for number, each in zip(numbers.tolist(), group[own], strict=True):
            sums[0][each] += outputs[number]
        return []

    with _repeating(model, layer)() if is_known else nullcontext():
        small = model.tokens.probe()  # the one batch that the blocks below the layer have to run
        model.stack.logits(model.whole, small, layer, torch.clone, small.real)
        in_batches(model, items, run)
    return sums[0].div_(torch.from_numpy(np.bincount(group, minlength=count).clip(min=1))[:, None])


def outputs_after(
    model: Model, items: Sequence[Encoded], layer: int, vectors: np.ndarray
) -> Tensor:
    """The next-token distributions [ways, items, vocabulary], with each item's last token given
    the vector that `vectors` [ways, items, D] has for it."""
    repeating = _repeating(model, layer)

    def run(rows: list[int]) -> list[Tensor]:
        batch = model.encoder.collate([items[row] for row in rows])
        last = [items[row].length - 1 for row in rows]
        with repeating():
            return [swapped(model, batch, layer, last, way[rows], last) for way in vectors]

    order, batches = in_batches(model, items, run)
    return torch.cat([torch.stack(ways) for ways in batches], 1)[:, np.argsort(order)]


def swapped(
    model: Model, batch: Batch, layer: int, places: list[int], vectors: np.ndarray, read: list[int]
) -> Tensor:
    """Each item's distribution [B, vocabulary] at its place in `read`, once its vector [B, D]
    stands at its place in `places`."""
    rows, wanted = list(range(len(places))), torch.zeros_like(batch.real)
    wanted[rows, read] = True

    def change(hidden: Tensor) -> Tensor:  # [B, T, D]
        new = hidden.clone()
        new[rows, places] = torch.from_numpy(vectors).to(new)
        return new

    return model.stack.logits(model.whole, batch, layer, change, wanted).softmax(1).cpu()


def continued(
    model: Model, item: Encoded, layer: int, place: int, vectors: np.ndarray, most: int
) -> tuple[Tensor, list[list[int]]]:
    """For each of `vectors` [ways, D] at one place of an item: the next token's distribution
    [ways, vocabulary], and up to `most` tokens that follow if the likeliest is always taken."""
    room, ways = (model.tokens.limit or item.length + most) - item.length + 1, len(vectors)
    texts, outputs = [list(item.inputs) for _ in vectors], []
    for length in range(item.length, item.length + min(most, room)):
        batch = model.encoder.collate([Encoded(ids, length) for ids in texts])
        outputs.append(swapped(model, batch, layer, [place] * ways, vectors, [length - 1] * ways))
        for ids, likeliest in zip(texts, outputs[-1].argmax(1).tolist(), strict=True):
            ids.append(likeliest)
    return outputs[0], [ids[item.length :] for ids in texts]


def up_to(item: Encoded, place: int) -> Encoded:
    """Without what follows a place, which a causal model does not read there."""
    real = [each for each in item.real if each <= place]
    return replace(item, inputs=item.inputs[: place + 1], length=place + 1, real=real)


def _repeating(model: Model, layer: int) -> Callable[[], AbstractContextManager[None]]:
    """`Stack.repeating`, if the model allows it."""
    shares = probes.can_repeat(model.stack, model.whole, model.tokens, layer)
    return partial(model.stack.repeating, layer if shares else 0)
