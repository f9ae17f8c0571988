"""Puts new text through a finished states run: another tagged corpus, or one typed sentence."""

from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd

from layerscope.analysis.function_words import is_function
from layerscope.analysis.states import grounding, verdicts
from layerscope.data.dataset import Dataset
from layerscope.data.sentences import plain_words
from layerscope.errors import InputError
from layerscope.induction.recipe import Recipe
from layerscope.models.identity import ModelSpec
from layerscope.models.notes import encoding_facts, encoding_notes
from layerscope.options import GroundOptions, ReuseOptions
from layerscope.pipelines.inputs.data import GivenData, source_name
from layerscope.pipelines.runs.plan import once
from layerscope.pipelines.runs.record import Record
from layerscope.pipelines.runs.reuse import model_of
from layerscope.pipelines.states.plan import VERSION
from layerscope.pipelines.states.split import unseen
from layerscope.pipelines.vectors.piece_tables import in_function_words, word_tables
from layerscope.pipelines.vectors.sentences import annotation_hash, read_sentences, tag_source
from layerscope.store import typed
from layerscope.store.files import digest
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import GroundingManifest, Scores, SentenceManifest, StatesManifest
from layerscope.store.workspace import Workspace

if TYPE_CHECKING:
    from layerscope.induction.corpus import Corpus
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model
    from layerscope.pipelines.vectors.tokens import Pieces

_SAME_SCHEME = 0.9  # share of the new tags that the training tags must include


def ground(run: Folder, workspace: Workspace, data: Any, chosen: GroundOptions) -> Folder:
    """The grounding, which is stored with the run."""
    corpus = read_sentences(GivenData(data), chosen, workspace)
    if not corpus.tagsets():
        raise InputError(
            f"'{corpus.name}' has no tags. Give a tagged corpus, --spacy or --tags-from."
        )
    if run.has("sentences"):
        corpus = unseen(corpus, run.table("sentences").query("not validation")["text"])
    content = VERSION, corpus.content_hash(), annotation_hash(corpus)
    path = run.side_path(f"grounding-{digest(*content, chosen.seed)}")

    def compute() -> Folder:
        from layerscope.pipelines.states.compute import grounding_notes
        from layerscope.tensors import choose_device

        record = Record(chosen, chosen.command("ground", run.path.name, source_name(data, "DATA")))
        _, words, notes = decode_corpus(run, workspace, corpus, model_of(run, chosen))
        both = pd.concat([_training_words(run, words, tag_source(chosen)), words])
        tables, scores = grounding.ground(both, chosen.seed)
        manifest = GroundingManifest(
            active_states=words["state"].nunique(),
            tags=tag_source(chosen),
            scores=msgspec.convert(scores, Scores),
            notes=notes + grounding_notes(scores, chosen),
            **record.facts(corpus, choose_device(chosen.device)),
        )
        manifest.notes += verdicts.warnings(run.record_of(StatesManifest), manifest.scores)
        return write_folder(path, manifest, tables)

    return once(workspace, path, compute)


def decode_sentence(run: Folder, workspace: Workspace, text: str, chosen: ReuseOptions) -> Folder:
    """The pieces of one sentence and their states, which are stored with the run."""
    record, item, path = run.record_of(StatesManifest), typed.item(run, text), typed.path(run, text)
    if not item:
        raise InputError("The sentence is empty. Type some text.")

    def compute() -> Folder:
        from layerscope.models.loading import load

        spec, kind = model_of(run, chosen), record.data.kind
        if record.layer is None:  # a control makes its own vectors
            pieces, words, notes = decode_corpus(run, workspace, _alone(kind, item), spec)
        else:
            _, _, pieces, words, notes = decode_typed(run, load(spec, kind), item)
        pieces["function"] = in_function_words(pieces, words, _as_in_the_run(run, words))
        return write_folder(path, SentenceManifest(notes=notes), {"pieces": pieces})

    return once(workspace, path, compute)


class Typed(NamedTuple):
    encoded: "Encoded"
    vectors: np.ndarray  # [pieces, D] raw, at the run's layer
    pieces: pd.DataFrame
    words: pd.DataFrame
    notes: list[str]


def decode_typed(run: Folder, model: "Model", item: str) -> Typed:
    """Unlike in a corpus, a mask in a typed text is the model's mask."""
    import torch

    from layerscope.induction.corpus import Corpus
    from layerscope.models.extraction import token_vectors
    from layerscope.pipelines.vectors.tokens import Pieces, is_uncased, piece_spans

    record = run.record_of(StatesManifest)
    encoded = model.tokens.encode_masked(item, typed.masks(item) if record.head == "masked" else [])
    if not encoded.real:
        raise InputError("The model finds no token in this text. Give an ordinary sentence.")
    corpus, places = _alone(record.data.kind, item), np.array(encoded.real)
    corpus.notes += encoding_notes([encoding_facts(model, [encoded])], corpus.kind)
    ids, spans = np.array(encoded.inputs)[places], piece_spans(model, [encoded])
    facts = {"uncased": is_uncased(model)}
    pieces = Pieces(corpus, np.array([0]), np.array([len(ids)]), ids, places, spans, facts)
    vectors = token_vectors(model, [encoded], record.layer or 0)
    tables = _decoded(run, pieces, Corpus.of(torch.from_numpy(vectors)))
    return Typed(encoded, vectors, *tables, corpus.notes)


def _alone(kind: str, item: str) -> Dataset:
    return Dataset(kind, [item], ["typed"], words=plain_words(kind, [item]))


def _as_in_the_run(run: Folder, words: pd.DataFrame) -> pd.Series | None:
    """Whether each word is mostly a function word in the run's corpus, by whatever told it."""
    if not run.record_of(StatesManifest).has_function_words:
        return None
    known = run.table("words")
    function = run.table("pieces")["function"].to_numpy()[known["first"]]
    shares = pd.Series(function).groupby(known["word"]).mean()
    return is_function(words, frozenset(shares.index[shares > 0.5]))


def decode_corpus(
    run: Folder,
    workspace: Workspace,
    corpus: Dataset,
    spec: ModelSpec,
    scheduler: str | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Its pieces and its words, each with their `state`, and notes on the reading."""
    from layerscope.pipelines.vectors.tokens import TokenSource

    stored, record = run.arrays("state_model"), run.record_of(StatesManifest)
    settings = record.options
    source = TokenSource.of(spec, corpus, workspace, scheduler)
    if settings.control == "random":
        vectors = source.random(stored["layer_mean"], stored["layer_spread"], settings.seed)
    else:
        vectors = source.positional() if record.layer is None else source.layer(record.layer)
    return *_decoded(run, source.pieces, vectors), source.pieces.sentences.notes


def _decoded(run: Folder, read: "Pieces", vectors: "Corpus") -> tuple[pd.DataFrame, pd.DataFrame]:
    from layerscope.pipelines.states.fit import StateModel
    from layerscope.tensors import full_precision

    model = StateModel.of(run.arrays("state_model"), Recipe(**run.record_of(StatesManifest).recipe))
    pieces, words = word_tables(read, np.ones(len(read.rows), bool))
    with full_precision():
        pieces["state"] = model.decode(vectors)
        words["kmeans"] = model.cluster(vectors)[words["first"]]
    words["state"] = pieces["state"].to_numpy()[words["first"]]
    return pieces, words


def _training_words(run: Folder, new: pd.DataFrame, source: str) -> pd.DataFrame:
    """The run's training words, with the tag sets that follow the new corpus's scheme."""
    if not run.has("words") or run.record_of(StatesManifest).tags != source:
        return new.iloc[:0]
    words = run.table("words")
    words = words[~words["validation"]]

    def is_other_scheme(column: str) -> bool:
        if column not in new:
            return True
        return bool(new[column][new[column] != ""].isin(set(words[column])).mean() < _SAME_SCHEME)

    return words.drop(columns=[c for c in words if c.startswith("tag:") and is_other_scheme(c)])
