"""One vector for each word in its sentence, at every layer: the mean of its pieces'."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from layerscope.data.dataset import Dataset
from layerscope.data.shuffle import shuffled
from layerscope.data.words import WordSample, sample_words
from layerscope.models.corrections import vectors_key
from layerscope.models.identity import ModelSpec
from layerscope.options import ProfileOptions
from layerscope.pipelines.inputs.data import GivenData
from layerscope.pipelines.vectors import extract
from layerscope.pipelines.vectors.items import Embedded, ItemUnit, ItemVectors
from layerscope.pipelines.vectors.sentences import read_sentences
from layerscope.store.arrays import Shard
from layerscope.store.files import digest
from layerscope.store.workspace import Workspace

if TYPE_CHECKING:
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model

_TOKENS = 8192  # whose vectors of all layers are held at once


def read_words(data: GivenData, options: ProfileOptions) -> WordSample:
    """The options that count or label items apply to the words, not to their sentences."""
    whole = replace(options, limit=None, label=None, min_class_size=None)
    corpus = read_sentences(data, whole, Workspace.locate(options.workspace))
    return sample_words(shuffled(corpus, options.seed) if options.shuffle else corpus, options)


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
                parts.append(
                    [np.stack([x[own].mean(0) for own in pieces.values()]) for x in tokens]
                )
        vectors = [np.concatenate(each) for each in zip(*parts, strict=True)]
        return [self.shard(model, encoded, np.array(found, int), vectors)]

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
                own = first + np.flatnonzero((start < closes) & (end > opens) & (end > start))
                if len(own):
                    pieces[word] = own[-1:] if self.pool == "last" else own
            first += len(item.real)
        return pieces


@dataclass(frozen=True)
class WordVectors(ItemVectors):
    unit: WordUnit
    sentences: Dataset

    @classmethod
    def of(cls, spec: ModelSpec, sample: WordSample, tap: str, pool: str) -> "WordVectors":
        words = sample.sentences.words or []
        places = zip(sample.sentence, sample.place, strict=True)
        table = np.array([(row, *words[row].spans[place]) for row, place in places])
        return cls(spec, sample.items, WordUnit(tap, pool, table), sample.sentences)

    @property
    def key(self) -> str:
        unit, model = self.unit, vectors_key(self.spec, self.sentences)
        content = [self.sentences.content_hash(), unit.words.tolist()]
        return digest("words", extract.VERSION, model, content, unit.tap, unit.pool)

    @property
    def inputs(self) -> Dataset:
        return self.sentences

    def obtain(self, workspace: Workspace, scheduler: str | None = None) -> Embedded:
        embedded = super().obtain(workspace, scheduler)
        lost = len(self.dataset) - len(embedded.dataset)
        embedded.dataset.note(lost, "word", "Left out {} that the model cut off or ignores.")
        return embedded
