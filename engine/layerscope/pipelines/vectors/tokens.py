"""A corpus as word pieces, and a vector for each piece: from a layer, or from a control."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from layerscope.data.dataset import Dataset
from layerscope.errors import InputError, NoPositionsError
from layerscope.induction.corpus import Corpus, ranges
from layerscope.models.identity import ModelSpec
from layerscope.pipelines.running import estimate
from layerscope.pipelines.running.tasks import run_tasks
from layerscope.pipelines.vectors import embed
from layerscope.store.arrays import Arrays, Shard
from layerscope.store.files import digest
from layerscope.store.workspace import Workspace
from layerscope.tensors import choose_device

_SHARD_CHARACTERS = {"text": 120_000, "protein": 30_000}
_WORD_STARTS = ("\u0120", "\u2581")  # on their own, these pieces stand for a space


@dataclass
class Pieces:
    """The word pieces of the sentences that have any, sentence after sentence."""

    sentences: Dataset
    rows: np.ndarray  # those sentences' places in the corpus as given
    lengths: np.ndarray  # [sentences]
    ids: np.ndarray  # [pieces] in the model's vocabulary
    places: np.ndarray  # [pieces] in the model's input
    spans: np.ndarray  # [pieces, 2] characters in the sentence; empty for a bare space
    facts: dict[str, Any]


@dataclass
class TokenSource:
    """One model on one corpus. Every layer and control shares its tokenisation."""

    spec: ModelSpec
    workspace: Workspace
    pieces: Pieces
    arrays: Arrays
    scheduler: str | None = None

    @classmethod
    def of(
        cls, spec: ModelSpec, corpus: Dataset, workspace: Workspace, scheduler: str | None = None
    ) -> "TokenSource":
        arrays = workspace.arrays(digest("tokens", embed.VERSION, spec.key, corpus.content_hash()))
        task = partial(arrays.ensure, "pieces", partial(tokenise, spec, corpus.kind, corpus.items))
        run_tasks([] if arrays.has("pieces") else [task], "Tokenising", scheduler)
        lengths, ids, places, spans = (
            arrays.read("pieces", n) for n in ("lengths", "ids", "places", "spans")
        )
        rows = np.flatnonzero(lengths)
        if not len(rows):
            raise InputError("The model finds no token in this text. Give ordinary sentences.")
        kept = corpus.select(rows.tolist())
        kept.notes += embed.model_notes(arrays, ["pieces"], corpus.kind)
        pieces = Pieces(kept, rows, lengths[rows], ids, places, spans, arrays.facts("pieces"))
        return cls(spec, workspace, pieces, arrays, scheduler)

    def _shards(self) -> list[np.ndarray]:
        """Each is a random mix, so that shuffling within a shard is enough for training."""
        sentences = self.pieces.sentences
        order = np.random.default_rng(0).permutation(len(sentences))
        ends = np.cumsum([len(sentences.items[row]) for row in order])
        count = -(-ends[-1] // _SHARD_CHARACTERS[sentences.kind])
        return np.array_split(order, min(count, len(order)))

    def _corpus(self, load: Callable[[int], np.ndarray]) -> Corpus:
        return Corpus(self.pieces.lengths, self._shards(), load, choose_device(self.spec.device))

    def layer(self, layer: int) -> Corpus:
        sentences, shards = self.pieces.sentences, self._shards()
        tasks = [
            partial(
                self.arrays.ensure,
                name,
                partial(
                    token_shard, self.spec, sentences.kind, sentences.select(rows).items, layer
                ),
            )
            for number, rows in enumerate(shards)
            if not self.arrays.has(name := f"layer-{layer}-{number}")
        ]
        if tasks:
            disk = 4 * self.pieces.facts["width"] * len(self.pieces.ids) * len(tasks) / len(shards)
            estimate.require(disk, 0, self.workspace.root)
        run_tasks(tasks, f"Embedding tokens at layer {layer}", self.scheduler)
        return self._corpus(lambda shard: self.arrays.read(f"layer-{layer}-{shard}", "vectors"))

    def _looked_up(self, table: np.ndarray, keys: np.ndarray) -> Corpus:
        corpus = self._corpus(lambda _: table)

        def load(shard: int) -> np.ndarray:
            rows = corpus.shards[shard]
            return table[keys[ranges(corpus.starts[rows], corpus.lengths[rows])]]

        return replace(corpus, load=load)

    def positional(self) -> Corpus:
        if "positions" not in self.arrays.names("pieces"):
            raise NoPositionsError(
                f"Model '{self.spec.name}' has no position embeddings, so there is no positional "
                "control. Use --control random."
            )
        return self._looked_up(self.arrays.read("pieces", "positions"), self.pieces.places)

    def random(self, mean: np.ndarray, spread: np.ndarray, seed: int) -> Corpus:
        """A fixed Gaussian vector for each vocabulary entry, the same on any corpus."""
        ids, keys = np.unique(self.pieces.ids, return_inverse=True)
        draws = [np.random.default_rng([seed, id]).standard_normal(len(mean), "f4") for id in ids]
        return self._looked_up(mean + spread * np.stack(draws), keys)


def tokenise(spec: ModelSpec, kind: str, items: list[str]) -> Shard:
    from layerscope.models.encoders import TextEncoder, position_table
    from layerscope.models.extraction import token_vectors
    from layerscope.models.loading import load

    model = load(spec, kind)
    encoder = model.encoder
    encoded = [
        e for at in range(0, len(items), 4096) for e in encoder.encode(items[at : at + 4096])
    ]
    if any(len(item.spans) != len(item.real) for item in encoded):
        raise InputError(f"The tokenizer of '{spec.name}' gives no offsets. Use a fast tokenizer.")
    ids = np.array([item.inputs[place] for item in encoded for place in item.real], np.int64)
    arrays = {
        "lengths": np.array([len(item.real) for item in encoded]),
        "ids": ids,
        "places": np.array([place for item in encoded for place in item.real], np.int64),
        "spans": np.array([span for item in encoded for span in item.spans], int).reshape(-1, 2),
    }
    if isinstance(encoder, TextEncoder):
        vocabulary = encoder.tokenizer.get_vocab()
        blank = np.isin(ids, [vocabulary[mark] for mark in _WORD_STARTS if mark in vocabulary])
        arrays["spans"][blank, 1] = arrays["spans"][blank, 0]
    if (positions := position_table(model.stack.module)) is not None:
        arrays["positions"] = positions.to("cpu", torch.float32).numpy()
    upper, lower = encoder.encode(["THE", "the"])
    facts = {
        "depth": model.stack.depth,
        "width": token_vectors(model, [upper], 0).shape[1],
        "uncased": upper.inputs == lower.inputs,
    }
    return arrays, facts | embed.encoding_facts(model, encoded)


def token_shard(spec: ModelSpec, kind: str, items: list[str], layer: int) -> Shard:
    from layerscope.models.extraction import token_vectors
    from layerscope.models.loading import load

    model = load(spec, kind)
    return {"vectors": token_vectors(model, model.encoder.encode(items), layer)}, {}
