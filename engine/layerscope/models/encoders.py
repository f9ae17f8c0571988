"""Items to model inputs: what all encoders share, and those for text and proteins."""

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from layerscope.errors import InputError
from layerscope.models.identity import Window

Span = tuple[int, int]

_NO_LIMIT = 1_000_000
_CHARACTERS_PER_TOKEN = 100  # no token is longer, so a huge text need not be tokenised whole
_COMMON_MARKERS = ("<|im_start|>", "<|start_header_id|>", "<start_of_turn>", "[INST]", "<|user|>")


@dataclass
class Encoded:
    """One item, ready for the model."""

    inputs: Any  # token ids, or an image file
    length: int  # tokens that the model sees
    real: list[int] = field(default_factory=list)  # places of the item's own tokens
    spans: list[Span] = field(default_factory=list)  # their characters
    cut: bool = False
    unknown: int = 0
    last: int | None = None  # the place that --pool last reads, if not the last of `real`
    marks: set[str] = field(default_factory=set)  # what else the notes should count

    def reorder(self, order: Sequence[int]) -> None:
        """Put the item's own tokens in this order. Each keeps its span."""
        ids = [self.inputs[self.real[token]] for token in order]
        for place, id in zip(self.real, ids, strict=True):
            self.inputs[place] = id
        self.spans = [self.spans[token] for token in order] if self.spans else []


def marks(**facts: object) -> set[str]:
    return {name for name, holds in facts.items() if holds}


class Batch(NamedTuple):
    inputs: dict[str, Tensor]
    real: Tensor  # [B, T] true at the items' own tokens, the last T if the model adds some


class Encoder(ABC):
    kind: str
    has_cls = False
    limit: int | None = None
    window: Window | None = None

    @abstractmethod
    def encode(self, items: Sequence[Any]) -> list[Encoded]: ...

    def encode_whole(self, items: Sequence[Any]) -> list[Encoded]:
        """With no window taken."""
        plain = copy(self)
        plain.window = None
        return plain.encode(items)

    @abstractmethod
    def collate(self, items: Sequence[Encoded]) -> Batch: ...

    @abstractmethod
    def probe(self) -> Batch:
        """Two small items, to find out how the model is built."""


class TokenEncoder(Encoder):
    pad: int
    mask: int | None
    _SAMPLES: tuple[str, str]

    @abstractmethod
    def spell(self, ids: list[int]) -> str:
        """Tokens as text, as they would stand after a word."""

    def encode_masked(self, text: str, masks: list[Span]) -> Encoded:
        """With the mask token for these characters, which `encode` would spell out."""
        if not masks or self.mask is None:
            return self.encode_whole([text])[0]
        ids, spans, start, cut = list[int](), list[Span](), 0, False
        for mask in [*masks, None]:
            # A mask stands for a piece with the space before it.
            (part,) = self.encode_whole([text[start : mask[0]].rstrip() if mask else text[start:]])
            ids += [part.inputs[place] for place in part.real]
            spans += [(start + a, start + b) for a, b in part.spans]
            cut |= part.cut
            if mask:
                ids, spans, start = [*ids, self.mask], [*spans, mask], mask[1]
        sample = self.samples()[0]
        before, after = sample.inputs[: sample.real[0]], sample.inputs[sample.real[-1] + 1 :]
        room = (self.limit or _NO_LIMIT) - len(before) - len(after)
        inputs = before + ids[:room] + after
        real = list(range(len(before), len(inputs) - len(after)))
        return Encoded(inputs, len(inputs), real, spans[:room], cut or len(ids) > room)

    def samples(self) -> list[Encoded]:
        """A short item and a longer one."""
        return self.encode_whole(self._SAMPLES)

    def probe(self) -> Batch:
        return self.collate(self.samples())

    def _stretch(self, item: str, tokens: int, room: int) -> slice:
        """Which of an item's tokens the model sees. Copies of an item get the same window."""
        if self.window is None:
            return slice(0, min(tokens, room))
        size, seed = self.window
        if size > room:
            raise InputError(f"--window is {size:,}, but {room:,} tokens fit. Use a smaller one.")
        if tokens < size:
            return slice(0, 0)
        random = np.random.default_rng([seed, zlib.crc32(item.encode(errors="replace"))])
        start = int(random.integers(tokens - size + 1))
        return slice(start, start + size)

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
    _SAMPLES = ("a b c", "e d c b a e d c b a e d")

    def __init__(self, tokenizer: Any, limit: int | None) -> None:
        self.tokenizer, self.limit = tokenizer, limit
        self.pad = tokenizer.pad_token_id or 0  # masked, so any id will do for GPT-2
        self.mask = tokenizer.mask_token_id
        self.control = dict(
            zip(tokenizer.all_special_ids, tokenizer.all_special_tokens, strict=True)
        )
        added = tokenizer.added_tokens_decoder.items()
        self.markers = {id: token.content for id, token in added if token.special}
        self.markers.pop(tokenizer.unk_token_id, None)
        template = str(tokenizer.chat_template)
        used = [marker for marker in self.markers.values() if marker in template]
        self.is_templated = re.compile("|".join(map(re.escape, [*used, *_COMMON_MARKERS]))).search
        self.spells_controls = not _splits_at_its_words(tokenizer)
        self.has_cls = self.samples()[0].real[:1] != [0]

    def encode(self, items: Sequence[Any]) -> list[Encoded]:
        most = None if self.window else (self.limit or _NO_LIMIT) * _CHARACTERS_PER_TOKEN
        out = self.tokenizer(
            [item[:most] for item in items],
            split_special_tokens=self.spells_controls,  # a literal [SEP] is text
            return_special_tokens_mask=True,
            return_offsets_mapping=self.tokenizer.is_fast,
            verbose=False,
        )
        encoded = []
        for row, (item, ids) in enumerate(zip(items, out["input_ids"], strict=True)):
            first, after = own_tokens(out["special_tokens_mask"][row])
            spans = out["offset_mapping"][row] if self.tokenizer.is_fast else [(0, 0)] * len(ids)
            own = list(self._as_text(item, ids[first:after], spans[first:after]))
            room = (self.limit or _NO_LIMIT) - len(ids[:first] + ids[after:])
            kept = own[self._stretch(item, len(own), room)]
            inner = [id for id, _ in kept]
            inputs = ids[:first] + inner + ids[after:]  # a cut keeps the closing tokens
            encoded.append(
                Encoded(
                    inputs,
                    len(inputs),
                    real=list(range(first, first + len(kept))),
                    spans=[span for _, span in kept] if self.tokenizer.is_fast else [],
                    cut=most is not None and (len(own) > room or len(item) > most),
                    unknown=inner.count(self.tokenizer.unk_token_id),
                    marks=marks(short=own and not kept, templated=self.is_templated(item)),
                )
            )
        return encoded

    def spell(self, ids: list[int]) -> str:
        word = self.tokenizer("a", add_special_tokens=False)["input_ids"]
        decode = partial(self.tokenizer.decode, clean_up_tokenization_spaces=False)
        text = decode(word + ids).removeprefix(decode(word))
        if len(ids) == 1 and (not text or "\ufffd" in text):
            return f"<{ids[0]}>"  # a spare row of the head, or a part of a character
        return text.rstrip("\ufffd")  # the last character may be unfinished

    def _as_text(self, text: str, ids: list[int], spans: list[Span]) -> Iterator[tuple[int, Span]]:
        """Spell out typed control tokens, which a unigram model such as T5's finds even so."""
        for id, (start, end) in zip(ids, spans, strict=True):
            if id in self.control and text[start:end] == self.control[id]:
                letters = self.tokenizer.convert_tokens_to_ids(list(text[start:end]))
                yield from ((each, (at, at + 1)) for at, each in enumerate(letters, start))
            elif id in self.control and not self.spells_controls:
                yield self.tokenizer.unk_token_id, (start, end)  # k-mers have no such letters
            else:
                yield id, (start, end)


def own_tokens(added: list[int]) -> Span:
    """Where an item's tokens start and end, given the mask of those that the tokenizer added."""
    return (added.index(0), len(added) - added[::-1].index(0)) if 0 in added else (0, 0)


def _splits_at_its_words(tokenizer: Any) -> bool:
    """A k-mer tokenizer finds its words as it finds control tokens, so that must stay on."""
    if tokenizer.is_fast:
        return False
    word = max(sorted(filter(str.isalpha, tokenizer.get_vocab())), key=len, default="")
    found, spelt = (tokenizer.tokenize(word * 2, split_special_tokens=x) for x in (False, True))
    unknown = tokenizer.convert_tokens_to_ids(spelt) == [tokenizer.unk_token_id]
    return unknown and found == [word, word]


class ProteinEncoder(TokenEncoder):
    """One residue is one token. Tokenizers would merge or split runs of odd letters."""

    kind = "protein"
    _SAMPLES = ("MKT", "YATKMYATKMYA")

    def __init__(
        self,
        residues: dict[str, int],
        *,
        before: list[int],
        after: list[int],
        pad: int,
        mask: int | None,
        limit: int,
    ) -> None:
        self.residues, self.before, self.after, self.pad = residues, before, after, pad
        self.mask, self.limit, self.has_cls = mask, limit, bool(before)
        self.room = limit - len(before) - len(after)

    def encode(self, items: Sequence[str]) -> list[Encoded]:
        return [self._encode(item) for item in items]

    def spell(self, ids: list[int]) -> str:
        letters = {id: residue for residue, id in self.residues.items()}
        return "".join(letters.get(id, f"<{id}>") for id in ids)

    def _encode(self, sequence: str) -> Encoded:
        stretch = self._stretch(sequence, len(sequence), self.room)
        kept, any_residue = sequence[stretch], self.residues["X"]
        ids = self.before + [self.residues.get(r, any_residue) for r in kept] + self.after
        return Encoded(
            ids,
            len(ids),
            real=list(range(len(self.before), len(self.before) + len(kept))),
            spans=[(place, place + 1) for place in range(stretch.start, stretch.stop)],
            cut=len(sequence) > self.room and not self.window,
            unknown=sum(residue not in self.residues for residue in kept),
            marks=marks(short=sequence and not kept),
        )


def position_table(module: Any) -> Tensor | None:
    """Learned position embeddings [positions, D], from the first position that is used."""
    for name, part in module.named_modules():
        leaf = name.rpartition(".")[2]
        if leaf in ("position_embeddings", "wpe", "embed_positions") and hasattr(part, "weight"):
            table, plain = part.weight.detach(), getattr(part, "base_layer", part)
            for adapter in getattr(part, "lora_embedding_A", ()):
                table = table + part.get_delta_weight(adapter).detach()
            padding = getattr(plain, "padding_idx", None)
            return table[getattr(plain, "offset", 0 if padding is None else padding + 1) :]
    return None
