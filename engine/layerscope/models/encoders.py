"""Items to model inputs, for text, proteins and images."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from layerscope.errors import InputError

Span = tuple[int, int]

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_NO_LIMIT = 1_000_000
_CHARACTERS_PER_TOKEN = 100  # no token is longer, so a huge text need not be tokenised whole


@dataclass
class Encoded:
    """One item, ready for the model."""

    inputs: Any  # token ids, or an image file
    length: int  # tokens that the model sees
    real: list[int] = field(default_factory=list)  # places of the item's own tokens
    spans: list[Span] = field(default_factory=list)  # their characters
    cut: bool = False
    unknown: int = 0


class Batch(NamedTuple):
    inputs: dict[str, Tensor]
    real: Tensor  # [B, T] true at the items' own tokens, the last T if the model adds some


class Encoder(ABC):
    kind: str
    has_cls: bool
    limit: int | None = None

    @abstractmethod
    def encode(self, items: Sequence[Any]) -> list[Encoded]: ...

    @abstractmethod
    def collate(self, items: Sequence[Encoded]) -> Batch: ...

    @abstractmethod
    def probe(self) -> Batch:
        """Two small items, to find out how the model is built."""


class TokenEncoder(Encoder):
    pad: int

    def collate(self, items: Sequence[Encoded]) -> Batch:
        """Padding goes on the right: on the left it would shift absolute positions."""
        shape = (len(items), max(item.length for item in items))
        ids, mask, real = np.full(shape, self.pad), np.zeros(shape, int), np.zeros(shape, bool)
        for row, item in enumerate(items):
            ids[row, : item.length] = item.inputs
            mask[row, : item.length] = 1
            real[row, item.real] = True
        inputs = {"input_ids": torch.from_numpy(ids), "attention_mask": torch.from_numpy(mask)}
        return Batch(inputs, torch.from_numpy(real))


class TextEncoder(TokenEncoder):
    kind = "text"

    def __init__(self, tokenizer: Any, limit: int | None) -> None:
        self.tokenizer, self.limit = tokenizer, limit
        self.pad = tokenizer.pad_token_id or 0  # masked, so any id will do for GPT-2
        self.control = dict(
            zip(tokenizer.all_special_ids, tokenizer.all_special_tokens, strict=True)
        )
        self.has_cls = self.encode(["a"])[0].real[:1] != [0]

    def encode(self, items: Sequence[str]) -> list[Encoded]:
        most = (self.limit or _NO_LIMIT) * _CHARACTERS_PER_TOKEN
        out = self.tokenizer(
            [item[:most] for item in items],
            split_special_tokens=True,  # a literal [SEP] is text
            return_special_tokens_mask=True,
            return_offsets_mapping=self.tokenizer.is_fast,
            verbose=False,
        )
        encoded = []
        for row, ids in enumerate(out["input_ids"]):
            added = out["special_tokens_mask"][row]
            first, after = (
                (added.index(0), len(added) - added[::-1].index(0)) if 0 in added else (0, 0)
            )
            spans = out["offset_mapping"][row] if self.tokenizer.is_fast else [(0, 0)] * len(ids)
            own = list(self._as_text(items[row], ids[first:after], spans[first:after]))
            room = (self.limit or _NO_LIMIT) - sum(added)
            kept = [id for id, _ in own[:room]]  # a cut keeps the closing tokens
            inputs = ids[:first] + kept + ids[after:]
            encoded.append(
                Encoded(
                    inputs,
                    len(inputs),
                    real=list(range(first, first + len(kept))),
                    spans=[span for _, span in own[:room]] if self.tokenizer.is_fast else [],
                    cut=len(own) > room or len(items[row]) > most,
                    unknown=kept.count(self.tokenizer.unk_token_id),
                )
            )
        return encoded

    def _as_text(self, text: str, ids: list[int], spans: list[Span]) -> Iterator[tuple[int, Span]]:
        """Spell out typed control tokens, which a unigram model such as T5's finds even so."""
        for id, (start, end) in zip(ids, spans, strict=True):
            if id in self.control and text[start:end] == self.control[id]:
                letters = self.tokenizer.convert_tokens_to_ids(list(text[start:end]))
                yield from ((each, (at, at + 1)) for at, each in enumerate(letters, start))
            else:
                yield id, (start, end)

    def probe(self) -> Batch:
        return self.collate(self.encode(["a b c d e", "e d c b a"]))


class ProteinEncoder(TokenEncoder):
    """One residue is one token. Tokenizers would merge or split runs of odd letters."""

    kind = "protein"

    def __init__(
        self,
        residues: dict[str, int],
        *,
        before: list[int],
        after: list[int],
        pad: int,
        limit: int,
    ) -> None:
        self.residues, self.before, self.after, self.pad = residues, before, after, pad
        self.limit, self.has_cls = limit, bool(before)
        self.room = limit - len(before) - len(after)

    def encode(self, items: Sequence[str]) -> list[Encoded]:
        return [self._encode(item) for item in items]

    def _encode(self, sequence: str) -> Encoded:
        kept, any_residue = sequence[: self.room], self.residues["X"]
        ids = self.before + [self.residues.get(r, any_residue) for r in kept] + self.after
        return Encoded(
            ids,
            len(ids),
            real=list(range(len(self.before), len(self.before) + len(kept))),
            spans=[(place, place + 1) for place in range(len(kept))],
            cut=len(sequence) > self.room,
            unknown=sum(residue not in self.residues for residue in kept),
        )

    def probe(self) -> Batch:
        return self.collate(self.encode(["MKTAY", "YATKM"]))


def token_encoder(tokenizer: Any, module: Any, max_tokens: int | None) -> Encoder:
    """A vocabulary of hardly more than the amino acids marks a protein model."""
    config = module.config
    limit = min(tokenizer.model_max_length, _positions(module), max_tokens or _NO_LIMIT)
    words = set(tokenizer.get_vocab()) - set(tokenizer.all_special_tokens)
    vocabulary = {
        word.lstrip("▁"): tokenizer.convert_tokens_to_ids(word)
        for word in sorted(words)  # "▁A", which ProtT5 was trained on, sorts after "A" and wins
        if not word.startswith("<")
    }
    if len(vocabulary) > 60 or not set(AMINO_ACIDS + "X") <= set(vocabulary):
        return TextEncoder(tokenizer, limit if limit < _NO_LIMIT else None)
    if config.model_type == "esm":
        limit = min(limit, config.max_position_embeddings - 2)
    else:  # ProtBert and ProtT5 were trained with these as X, and take sequences of any length
        vocabulary = {word: id for word, id in vocabulary.items() if word not in set("UZOB")}
        limit = min(getattr(config, "max_position_embeddings", _NO_LIMIT), max_tokens or _NO_LIMIT)
    framed = tokenizer("A", return_special_tokens_mask=True)
    ids, added = framed["input_ids"], framed["special_tokens_mask"]
    before, after = ids[: added.index(0)], ids[len(added) - added[::-1].index(0) :]
    return ProteinEncoder(
        vocabulary, before=before, after=after, pad=tokenizer.pad_token_id, limit=limit
    )


def position_table(module: Any) -> Tensor | None:
    """Learned position embeddings [positions, D], from the first position that is used."""
    for name, part in module.named_modules():
        leaf = name.rpartition(".")[2]
        if leaf in ("position_embeddings", "wpe", "embed_positions") and hasattr(part, "weight"):
            padding = getattr(part, "padding_idx", None)
            first = getattr(part, "offset", 0 if padding is None else padding + 1)
            return part.weight.detach()[first:]
    return None


def _positions(module: Any) -> int:
    if (table := position_table(module)) is not None:
        return len(table)
    config = module.config
    stated = getattr(config, "max_position_embeddings", None) or getattr(config, "n_positions", 0)
    return int(stated) if stated > 0 else _NO_LIMIT


class ImageEncoder(Encoder):
    kind = "image"

    def __init__(self, processor: Any, config: Any) -> None:
        self.processor, self.config = processor, config
        self.has_cls = "siglip" not in config.model_type
        self.length = self.probe().real.shape[1]

    def encode(self, items: Sequence[Any]) -> list[Encoded]:
        return [Encoded(item, self.length, real=[0]) for item in items]

    def collate(self, items: Sequence[Encoded]) -> Batch:
        return self._prepare([item.inputs.open() for item in items])

    def probe(self) -> Batch:
        return self._prepare(
            [Image.effect_mandelbrot((64, 64), (-2, -2, 2, 2), 20).convert("RGB")] * 2
        )

    def _prepare(self, images: list[Image.Image]) -> Batch:
        with torch.device("cpu"):
            inputs = self.processor(images, return_tensors="pt")
        if "input_ids" in inputs:  # iGPT: a start token, then all pixels but the last
            ids = inputs["input_ids"].roll(1, dims=1)
            ids[:, 0] = self.config.vocab_size - 1
            return Batch({"input_ids": ids}, torch.ones_like(ids[:, 1:], dtype=torch.bool))
        pixels = inputs["pixel_values"]  # [B, 3, H, W]
        if not isinstance(patch := self.config.patch_size, int):
            raise InputError(f"Patches of size {patch} are not supported. Use square patches.")
        patches = (pixels.shape[2] // patch) * (pixels.shape[3] // patch)
        return Batch({"pixel_values": pixels}, pixels.new_ones(len(pixels), patches).bool())
