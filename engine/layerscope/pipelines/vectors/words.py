"""One vector for each word in its sentence, at every layer: the mean of its pieces'."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from layerscope.data.dataset import Dataset
from layerscope.data.words import WordSample, sample_words
from layerscope.models.identity import ModelSpec, identify
from layerscope.options import ProfileOptions
from layerscope.pipelines.inputs.data import GivenData
from layerscope.pipelines.vectors.items import ONLY_HUGE, ItemUnit, ItemVectors
from layerscope.pipelines.vectors.sentences import are_conversations, read_sentences
from layerscope.store.arrays import Shard
from layerscope.store.workspace import Workspace

if TYPE_CHECKING:
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model

_TOKENS = 8192  # whose vectors of all layers are held at once


def read_words(data: GivenData, options: ProfileOptions) -> WordSample:
    corpus = read_sentences(data, _of_sentences(options), Workspace.locate(options.workspace))
    return sample_words(corpus, options)


def identify_for_words(model: Any, data: GivenData, options: ProfileOptions) -> ModelSpec:
    return identify(model, options, conversations=are_conversations(data, _of_sentences(options)))


def _of_sentences(options: ProfileOptions) -> ProfileOptions:
    """The options that count or label items apply to the words, not to their sentences."""
    return replace(options, limit=None, label=None, min_class_size=None)


@dataclass(frozen=True)
class WordUnit(ItemUnit):
    words: np.ndarray  # [words, 3]: the sentence's row, ascending, and the word's start and end

    def take(self, model: "Model", encoded: list["Encoded"], rows: Any) -> list[Shard]:
        from layerscope.models.extraction import token_layers

        layers, parts = range(model.stack.depth + 1), []
        found: list[int] = []
        filled = np.flatnonzero([len(item.real) for item in encoded])
        group = np.cumsum([len(encoded[place].real) for place in filled]) // _TOKENS
        for places in (filled[group == number] for number in np.unique(group)):
            some = [encoded[place] for place in places]
            pieces = self._pieces(model, some, np.array(rows)[places])
            if pieces:
                tokens = token_layers(model, some, layers, self.tap)  # each [tokens, D]
                found += pieces
                parts.append([self._means(model, some, x, pieces.values()) for x in tokens])
        vectors = [np.concatenate(each) for each in zip(*parts, strict=True)]
        return [self.shard(model, encoded, np.array(found, int), vectors)]

    def _means(
        self, model: "Model", encoded: list["Encoded"], x: np.ndarray, words: Iterable[np.ndarray]
    ) -> np.ndarray:
        """[words, D] from one layer x [tokens, D], without the pieces that are huge."""
        import torch

        from layerscope.tensors import is_huge

        sizes, huge = [len(item.real) for item in encoded], np.zeros(len(x), bool)
        if model.stack.tap(self.tap) == "output":
            lengths = torch.from_numpy(x).norm(dim=1).split(sizes)
            huge = torch.cat([is_huge(each) for each in lengths]).numpy()
            if model.first_is_huge:  # at every layer alike, as for items
                huge |= np.concatenate([item.real for item in encoded]) == 0
        sentence, means = np.repeat(np.arange(len(encoded)), sizes), []
        for own in words:
            if 0 < huge[own].sum() < len(own):
                encoded[sentence[own[0]]].marks.add("huge")
                own = own[~huge[own]]
            means.append(x[own].mean(0))
        return np.stack(means)

    def _pieces(
        self, model: "Model", encoded: list["Encoded"], rows: np.ndarray
    ) -> dict[int, np.ndarray]:
        """For each word that has any, the numbers of its pieces among those of `encoded`."""
        from layerscope.pipelines.vectors.tokens import piece_spans

        spans, first, pieces = piece_spans(model, encoded), 0, {}
        for item, row in zip(encoded, rows, strict=True):
            start, end = spans[first : first + len(item.real)].T
            for word in range(*np.searchsorted(self.words[:, 0], [row, row + 1])):
                _, opens, closes = self.words[word]
                own = np.flatnonzero((start < closes) & (end > opens) & (end > start))
                places = [item.real[piece] for piece in own]
                if places and not self.is_only_huge(model, item, places):
                    pieces[word] = first + (own[-1:] if self.pool == "last" else own)
            first += len(item.real)
        return pieces


@dataclass(frozen=True)
class WordVectors(ItemVectors):
    unit: WordUnit
    sentences: Dataset

    @classmethod
    def of_sample(cls, spec: ModelSpec, sample: WordSample, options: ProfileOptions) -> Self:
        words = sample.sentences.words or []
        places = zip(sample.sentence, sample.place, strict=True)
        table = np.array([(row, *words[row].spans[place]) for row, place in places])
        unit = WordUnit(options.tap, "mean" if options.pool == "auto" else options.pool, table)
        seed = options.seed if options.shuffle else None
        return cls(spec, sample.items, unit, sample.sentences, shuffle_seed=seed)

    def _content(self) -> Any:
        return [super()._content(), self.unit.words.tolist()]

    @property
    def inputs(self) -> Dataset:
        return self.sentences

    def _note_items(self, kept: Dataset, only_huge: int) -> None:
        kept.note(only_huge, "word", ONLY_HUGE)
        lost = len(self.dataset) - len(kept) - only_huge
        kept.note(lost, "word", "Left out {} that the model cut off or ignores.")
        if self.shuffle_seed is not None:
            kept.notes.append("Shuffled each sentence. The words are shown in their own order.")
