"""Reads a corpus for the state pipelines: sentences, their words, and tags from spaCy."""

import hashlib
import json
from dataclasses import replace
from functools import lru_cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from layerscope import progress
from layerscope.data import sentences
from layerscope.data.dataset import NO_TAG, Dataset, Words
from layerscope.data.tags import with_tags
from layerscope.errors import InputError, first_line, import_extra
from layerscope.nouns import nouns
from layerscope.options import TaggingOptions
from layerscope.pipelines.inputs.data import GivenData
from layerscope.store.arrays import Shard
from layerscope.store.files import digest
from layerscope.store.workspace import Workspace

SPACY_TAGS = {"upos": "pos_", "xpos": "tag_", "deprel": "dep_", "entity": "ent_type_"}
_SPACY_SENTENCES = 2000  # in a cached shard
_SPACY_CHARACTERS = 20_000  # of a sentence; the model reads fewer


def read_sentences(data: GivenData, options: TaggingOptions, workspace: Workspace) -> Dataset:
    """`--limit` counts sentences here, so it applies after documents are split."""
    dataset = data.read(replace(options, limit=None), verify=False)
    if dataset.kind not in ("text", "protein"):
        what = "images" if dataset.kind == "image" else "DNA or RNA (see --kind)"
        raise InputError(f"Words and states need text or proteins, and this data is {what}.")
    if options.spacy and (dataset.words is not None or dataset.kind != "text"):
        raise InputError(f"--spacy tags raw text, and '{dataset.name}' is not that. Drop --spacy.")
    corpus = sentences.as_sentences(dataset, sentences.language_code(options.language))
    corpus = corpus.sample(options.limit, options.seed, f"{nouns(corpus.kind).sentence}s")
    if options.spacy:
        corpus.words = _tagged(corpus, options.spacy, workspace)
    elif corpus.words is None:
        corpus.words = sentences.plain_words(corpus.kind, corpus.items)
    if options.tags_from:
        corpus = with_tags(corpus, options.tags_from, options, workspace.downloads)
    if options.max_words:
        sentences.shorten(corpus, options.max_words)
    return corpus


def are_conversations(data: GivenData, options: TaggingOptions) -> bool:
    """Of the items whose sentences `read_sentences` gives."""
    return data.read(replace(options, limit=None), verify=False).turns is not None


def annotation_hash(corpus: Dataset) -> str:
    return digest([[each.spans, each.tags, [*each.fused.items()]] for each in corpus.words or []])


def tag_source(options: TaggingOptions) -> str:
    if not options.spacy:
        return "from the data"
    return f"model-labelled by spaCy {_pipeline_name(options.spacy)}"


def _pipeline_name(pipeline: str) -> str:
    """Its name and version, without importing spaCy."""
    try:
        if (Path(pipeline) / "meta.json").is_file():
            meta = json.loads((Path(pipeline) / "meta.json").read_bytes())
            return f"{meta['lang']}_{meta['name']} {meta['version']}"
        return f"{pipeline} {metadata.version(pipeline)}"
    except (metadata.PackageNotFoundError, ValueError, KeyError) as error:
        import_extra("spacy", "spacy")
        raise InputError(
            f"spaCy pipeline '{pipeline}' is neither installed nor a folder. "
            f"Install it with: python -m spacy download {pipeline}"
        ) from error


def _tagged(corpus: Dataset, pipeline: str, workspace: Workspace) -> list[Words]:
    files = sorted(path for path in Path(pipeline).rglob("*") if path.is_file())
    retrained = [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
    key = digest("spacy", _pipeline_name(pipeline), retrained, corpus.content_hash())
    arrays, words = workspace.arrays(key), []
    for start in progress.track(range(0, len(corpus), _SPACY_SENTENCES), "Tagging with spaCy"):
        shard, items = f"tags-{start}", corpus.items[start : start + _SPACY_SENTENCES]
        arrays.ensure(shard, partial(_tag, pipeline, items))
        for spans, tags in json.loads(arrays.read(shard, "json").tobytes()):
            words.append(Words([tuple(span) for span in spans], tags))
    return words


@lru_cache(maxsize=1)
def _load(pipeline: str) -> Any:
    try:
        return import_extra("spacy", "spacy").load(pipeline, exclude=["lemmatizer"])
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load spaCy pipeline '{pipeline}' ({first_line(error)}). Install it again."
        ) from error


def _tag(pipeline: str, items: list[str]) -> Shard:
    documents = _load(pipeline).pipe(item[:_SPACY_CHARACTERS] for item in items)
    tagged = [
        (
            [(token.idx, token.idx + len(token)) for token in words],
            {n: [getattr(t, part) or NO_TAG for t in words] for n, part in SPACY_TAGS.items()},
        )
        for words in ([token for token in each if not token.is_space] for each in documents)
    ]
    return {"json": np.frombuffer(json.dumps(tagged).encode(), np.uint8)}, {}
