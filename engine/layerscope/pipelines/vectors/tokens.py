"""A corpus as word pieces, and a vector for each piece: from a layer, or from a control."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from layerscope.data.dataset import Dataset
from layerscope.errors import InputError
from layerscope.induction.corpus import Corpus, ranges
from layerscope.models.identity import ModelSpec
from layerscope.models.notes import cut_items, encoding_facts, encoding_notes
from layerscope.pipelines.machine import estimate
from layerscope.pipelines.machine.tasks import run_tasks
from layerscope.pipelines.vectors import extract
from layerscope.store.arrays import Arrays, Shard
from layerscope.store.files import digest
from layerscope.store.manifest import Cut
from layerscope.store.workspace import Workspace
from layerscope.tensors import choose_device

if TYPE_CHECKING:
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model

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

    @property
    def cut(self) -> Cut:
        return cut_items([self.facts])


@dataclass(frozen=True)
class PieceUnit:
    """A vector for each piece. Each layer has its own files, so others can be added later."""

    layers: tuple[int, ...]

    def split(self, dataset: Dataset) -> list[np.ndarray]:
        """Each shard is a random mix, so that shuffling within one is enough for training."""
        order = np.random.default_rng(0).permutation(len(dataset))
        count = -(-sum(map(len, dataset.items)) // _SHARD_CHARACTERS[dataset.kind])
        return np.array_split(order, min(count, len(order)))

    def files(self, shard: int) -> list[str]:
        return [f"layer-{layer}-{shard}" for layer in self.layers]

    def take(self, model: "Model", encoded: list["Encoded"], rows: Any) -> list[Shard]:
        from layerscope.models.extraction import token_layers

        return [({"vectors": x}, {}) for x in token_layers(model, encoded, self.layers)]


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
        arrays = workspace.arrays(
            digest("tokens", extract.VERSION, spec.key, corpus.content_hash())
        )
        task = partial(arrays.ensure, "pieces", partial(tokenise, spec, corpus.kind, corpus.items))
        run_tasks([] if arrays.has("pieces") else [task], "Tokenising", scheduler)
        lengths, ids, places, spans = (
            arrays.read("pieces", n) for n in ("lengths", "ids", "places", "spans")
        )
        rows, notes = np.flatnonzero(lengths), encoding_notes([arrays.facts("pieces")], corpus.kind)
        if not len(rows):
            raise InputError("The model finds no token in this text. Give ordinary sentences.")
        kept = corpus.select(rows.tolist())
        kept.notes += notes
        pieces = Pieces(kept, rows, lengths[rows], ids, places, spans, arrays.facts("pieces"))
        return cls(spec, workspace, pieces, arrays, scheduler)

    def _corpus(self, load: Callable[[int], np.ndarray]) -> Corpus:
        shards = PieceUnit(()).split(self.pieces.sentences)
        return Corpus(self.pieces.lengths, shards, load, choose_device(self.spec.device))

    def extract(self, layers: Sequence[int]) -> None:
        """Cache the vectors of these layers, in one pass of the model."""
        unit = PieceUnit(tuple(layers))
        disk = 4 * self.pieces.facts["width"] * len(self.pieces.ids) * len(layers)
        extraction = extract.Extraction(self.spec, self.pieces.sentences, unit, self.arrays)
        less = "fewer layers (as in --layer 0,4,8) or --limit" if len(layers) > 1 else "--limit"
        extraction.complete(disk, estimate.model_memory(self.spec), self.scheduler, less)

    def layer(self, layer: int) -> Corpus:
        self.extract([layer])
        unit = PieceUnit((layer,))
        return self._corpus(lambda shard: self.arrays.read(unit.files(shard)[0], "vectors"))

    def devices(self, layer: int) -> set[str]:
        """Those that computed a layer's vectors, here or on a cluster."""
        unit = PieceUnit((layer,))
        files = (unit.files(shard)[0] for shard in range(len(unit.split(self.pieces.sentences))))
        facts = map(self.arrays.facts, filter(self.arrays.has, files))  # a control may need none
        return {each["device"] for each in facts if "device" in each}

    def _looked_up(self, table: np.ndarray, keys: np.ndarray) -> Corpus:
        corpus = self._corpus(lambda _: table)

        def load(shard: int) -> np.ndarray:
            rows = corpus.shards[shard]
            return table[keys[ranges(corpus.starts[rows], corpus.lengths[rows])]]

        return replace(corpus, load=load)

    def positional(self) -> Corpus:
        if "positions" not in self.arrays.names("pieces"):
            raise InputError(
                f"Model '{self.spec.name}' has no position embeddings, so there is no positional "
                "control. Use --control random."
            )
        return self._looked_up(self.arrays.read("pieces", "positions"), self.pieces.places)

    def random(self, mean: np.ndarray, spread: np.ndarray, seed: int) -> Corpus:
        """A fixed Gaussian vector for each vocabulary entry, the same on any corpus."""
        ids, keys = np.unique(self.pieces.ids, return_inverse=True)
        draws = [np.random.default_rng([seed, id]).standard_normal(len(mean), "f4") for id in ids]
        return self._looked_up(mean + spread * np.stack(draws), keys)


def piece_spans(model: "Model", encoded: list["Encoded"]) -> np.ndarray:
    """[pieces, 2]: the characters of each in its item. A bare space has none."""
    from layerscope.models.encoders import TextEncoder

    if any(len(item.spans) != len(item.real) for item in encoded):
        raise InputError("This model's tokenizer gives no offsets. Use a fast tokenizer.")
    spans = np.array([span for item in encoded for span in item.spans], int).reshape(-1, 2)
    if isinstance(model.encoder, TextEncoder):
        ids = [item.inputs[place] for item in encoded for place in item.real]
        blank = np.isin(model.encoder.tokenizer.convert_ids_to_tokens(ids), _WORD_STARTS)
        spans[blank, 1] = spans[blank, 0]
    return spans


def is_uncased(model: "Model") -> bool:
    upper, lower = model.encoder.encode_whole(["THE", "the"])
    return bool(upper.inputs == lower.inputs)


def tokenise(spec: ModelSpec, kind: str, items: list[str]) -> Shard:
    from layerscope.models.encoders import position_table
    from layerscope.models.extraction import token_vectors
    from layerscope.models.loading import load

    model = load(spec, kind)
    encoder = model.encoder
    encoded = [
        e for at in range(0, len(items), 4096) for e in encoder.encode(items[at : at + 4096])
    ]
    ids = np.array([item.inputs[place] for item in encoded for place in item.real], np.int64)
    arrays = {
        "lengths": np.array([len(item.real) for item in encoded]),
        "ids": ids,
        "places": np.array([place for item in encoded for place in item.real], np.int64),
        "spans": piece_spans(model, encoded),
    }
    if (positions := position_table(model.stack.module)) is not None:
        arrays["positions"] = positions.to("cpu", torch.float32).numpy()
    facts = {
        "depth": model.stack.depth,
        "width": token_vectors(model, model.tokens.samples()[:1], 0).shape[1],
        "uncased": is_uncased(model),
    }
    return arrays, facts | encoding_facts(model, encoded)
