"""A states run from top to bottom: vectors, training, decoding, counts, grounding and the map."""

import hashlib
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from layerscope import progress
from layerscope.analysis.function_words import is_english, is_function
from layerscope.analysis.states import grounding, network, verdicts, whole_words, words_alone
from layerscope.analysis.states.counts import count_tables
from layerscope.data.sentences import language_code
from layerscope.errors import InputError, listing
from layerscope.induction.corpus import Corpus
from layerscope.models.kinds import is_masked
from layerscope.options import StatesOptions, TaggingOptions
from layerscope.pipelines.machine import estimate
from layerscope.pipelines.runs.record import Record
from layerscope.pipelines.states.effects import effects, may_predict, raw_means, trial_memory
from layerscope.pipelines.states.fit import fit
from layerscope.pipelines.states.plan import StatesPlan, condition, title
from layerscope.pipelines.states.quality import loss_recovered, quality
from layerscope.pipelines.states.state_map import map_tables
from layerscope.pipelines.vectors.piece_tables import in_function_words, word_numbers, word_tables
from layerscope.pipelines.vectors.sentences import tag_source
from layerscope.pipelines.vectors.tokens import TokenSource
from layerscope.store.folder import Folder, finished, write_folder
from layerscope.store.manifest import ModelFacts, Scores, StatesManifest, TokenCounts
from layerscope.tensors import full_precision

_NO_FUNCTION_WORDS = (
    "Function words are not told from content words: the text has no UPOS tags, and no list of "
    "them is known to fit it. Use --language, or --function-words."
)
_MOST_BY_DEFAULT = 2000
_USUAL_TOKENS_PER_STATE = 40
_FEWEST_TOKENS_PER_STATE = 5
_COLLAPSED = 0.25  # of the states that k-means keeps active


def compute_states(plan: StatesPlan) -> Folder:
    options, workspace, record = plan.options, plan.workspace, Record(plan.options, plan.command)
    with record.timing("embed"):
        source = TokenSource.of(plan.spec, plan.corpus, workspace, options.scheduler)
        sentences, held_out = source.pieces.sentences, plan.validation[source.pieces.rows]
        if held_out.all() or not held_out.any():
            raise InputError("The model finds no token in the training or the validation data.")
        pieces, words = word_tables(source.pieces, held_out)
        is_text, language = sentences.kind == "text", language_code(options.language)
        function = is_function(words, plan.function_words, language) if is_text else None
        pieces["function"] = in_function_words(pieces, words, function)
        if is_text and function is None:
            sentences.notes.append(_NO_FUNCTION_WORDS)
        is_training = ~pieces["validation"].to_numpy()
        count = _state_count(options, int(is_training.sum()))
        if options.select == "aligned" and not grounding.tagsets(words):
            raise InputError(
                "--select aligned needs tagged validation data. Use CoNLL-U or --spacy."
            )
        if predicts := options.control == "none" and may_predict(plan.spec):
            _require_memory(plan, count)
        layer = _layer_number(plan.layer, source)
        previous = _states_of(plan.previous) if plan.previous else None
        if plan.further_layers:
            source.extract([layer, *plan.further_layers])
        corpus, control = _vectors(source, layer, is_training, options)

    with record.timing("train"), full_precision():
        model, curves = fit(
            corpus,
            source.pieces.ids,
            ~held_out,
            count,
            plan.recipe,
            options.seed,
            arrays=workspace.arrays(plan.training_key),
            assess=lambda states: _assess(words, states),
            select=options.select,
            endings=pd.factorize(pieces["piece"].str[-1:].str.lower())[0],
            words=word_numbers(pieces, words),
            previous=previous,
        )
    with record.timing("decode"), progress.step("Decoding and counting"), full_precision():
        pieces["state"] = model.decode(corpus).astype(np.int32)
        words["state"] = pieces["state"].to_numpy()[words["first"]]
        clusters = model.cluster(corpus).astype(np.int32)
        words["kmeans"] = clusters[words["first"]]
        tables, scores = grounding.ground(words, options.seed)
        tables |= count_tables(pieces, count)
        tables["transitions"] = words_alone.with_expected(tables["transitions"], pieces)
        tables["roles"] = network.hubs(tables["transitions"])
    with record.timing("score"), full_precision():
        figures = quality(model, corpus, pieces, clusters)
        if predicts:
            groups = {"states": pieces["state"].to_numpy(), "kmeans": clusters}
            groups["word"] = source.pieces.ids
            for method, share in loss_recovered(source, layer, corpus, held_out, groups).items():
                figures[method]["loss_recovered"] = share
    arrays, tried = {"state_model": model.matrices() | control}, None
    if options.control == "none":
        with record.timing("predict"), full_precision():
            means = raw_means(corpus, is_training, pieces["state"].to_numpy(), count)
            arrays["raw_means"] = means._asdict()
            if predicts:
                tried = effects(source, layer, corpus, pieces, clusters, means, options.seed)
    if tried:
        tables["predictions"] = tried.predictions
        for method, share in tried.steering.items():
            figures[method]["steering"] = share
    with record.timing("map"), progress.step("Drawing the state map"):
        tables |= map_tables(model, corpus, pieces, options.map, options.seed)
    tables |= {"pieces": pieces, "words": words, "training": curves}
    tables["sentences"] = pd.DataFrame({"text": sentences.items, "validation": held_out})
    if is_text:
        tables["whole_words"] = whole_words.counted(pieces, words, tables["sentences"])
    else:
        about = {"id": sentences.ids, "description": sentences.descriptions or ""}
        tables["sentences"] = tables["sentences"].assign(**about)

    active = words.loc[words["validation"], ["state", "kmeans"]].nunique()
    manifest = StatesManifest(
        title=title(plan.spec, sentences, condition(options, layer)),
        model=ModelFacts(**plan.spec.describe()),
        items_hash=sentences.content_hash(),
        cut=source.pieces.cut,
        layer=layer if options.control == "none" else None,
        depth=source.pieces.facts["depth"],
        numbered_after=plan.previous.layer if plan.previous else None,
        is_english=is_text and is_english(words, language),
        knows_function_words=function is not None,
        head="causal" if tried else "masked" if is_masked(plan.spec) else "none",
        centred_apart=model.huge_mean is not None,
        condition=condition(options, layer),
        states=count,
        states_hash=hashlib.sha256(model.states.tobytes()).hexdigest()[:16],
        active_states=int(active["state"]),
        tokens=TokenCounts(int(is_training.sum()), int((~is_training).sum())),
        recipe=asdict(plan.recipe),
        tags=tag_source(options) if scores["grounding"] else None,
        scores=msgspec.convert(scores, Scores),
        quality=figures,
        grammar=words_alone.information(pieces, options.seed),
        notes=sentences.notes + _notes(active, count, scores, options),
        **record.facts(sentences, _device(str(corpus.device), source.devices(layer))),
    )
    manifest.notes += verdicts.warnings(manifest, manifest.scores)
    return write_folder(plan.path, manifest, tables, arrays)


def _require_memory(plan: StatesPlan, count: int) -> None:
    """For the predictions, which come last: a refusal must come before the training."""
    if not plan.options.scheduler:
        memory = estimate.needs(plan.spec, plan.corpus, training_epochs=1).memory
        memory += trial_memory(plan.spec.sizes(plan.corpus.kind).vocabulary, count)
        estimate.require(0, memory, plan.path, lighter="fewer --states")


def _states_of(plan: StatesPlan) -> np.ndarray:
    if not (folder := finished(plan.path)):
        raise InputError(f"It follows layer {plan.layer}, which was not computed.")
    return folder.table("pieces")["state"].to_numpy()


def _layer_number(layer: int | None, source: TokenSource) -> int:
    depth = int(source.pieces.facts["depth"])
    if layer is not None and layer > depth:
        raise InputError(f"There is no layer '{layer}'. Use 0 to {depth}, or last.")
    return depth if layer is None else layer


def _device(training: str, embedding: set[str]) -> str:
    if embedding <= {training}:
        return training
    return f"{training}, with vectors from {', '.join(sorted(embedding))}"


def _state_count(options: StatesOptions, tokens: int) -> int:
    usual = min(_MOST_BY_DEFAULT, max(2, tokens // _USUAL_TOKENS_PER_STATE))
    usual = round(usual, -1) if usual > 50 else usual
    most = max(2, tokens // _FEWEST_TOKENS_PER_STATE)
    if options.states and options.states > most and options.control == "none":
        raise InputError(
            f"{tokens:,} training tokens cannot fill {options.states:,} states. "
            f"Use --states {usual} (at most {most}), or more text."
        )
    return options.states or usual


def _vectors(
    source: TokenSource, layer: int, is_training: np.ndarray, options: StatesOptions
) -> tuple[Corpus, dict[str, np.ndarray]]:
    """The token vectors, and what the random control needs to make the same ones again."""
    if options.control == "positional":
        return source.positional(), {}
    corpus = source.layer(layer)
    if options.control == "none":
        return corpus, {}
    mean, spread = (moment.cpu().numpy() for moment in corpus.moments(is_training))
    return source.random(mean, spread, options.seed), {"layer_mean": mean, "layer_spread": spread}


def _assess(words: pd.DataFrame, states: np.ndarray) -> dict[str, float]:
    """Active states, and states that align with a tag of any set, on the validation words."""
    held_out = words.assign(state=states[words["first"]])[words["validation"]]
    aligned: set[int] = set()
    for tagset in grounding.tagsets(words):
        tagged = held_out.assign(tag=held_out[f"tag:{tagset}"]).dropna(subset="tag")
        table = grounding.alignment(tagged, "occurrence")
        aligned |= set(grounding.aligned(table, "occurrence")["state"])
    return {"active_states": held_out["state"].nunique(), "aligned": len(aligned)}


def _notes(
    active: pd.Series, count: int, scores: dict[str, Any], options: StatesOptions
) -> list[str]:
    notes = grounding_notes(scores, options)
    if options.control != "none":
        return notes
    if active["state"] < max(2, _COLLAPSED * active["kmeans"]) <= active["kmeans"]:
        notes.append(
            f"Training collapsed: {active['state']:,} of {count:,} states are active, against "
            f"{active['kmeans']:,} for k-means. Use --recipe balanced, a higher --kappa, or a "
            "lower --prior-weight or --gamma."
        )
    elif active["state"] < _COLLAPSED * count:
        notes.append(
            f"Only {active['state']:,} of {count:,} states are active, and k-means does little "
            "better: the validation data has few distinct vectors. Use fewer --states."
        )
    return notes


def grounding_notes(scores: dict[str, Any], options: TaggingOptions) -> list[str]:
    notes = [f"The tags are {tag_source(options)}."] if options.spacy else []
    if scores["halved"]:
        notes.append(
            f"The training text lacks the tags {listing(scores['halved'])}, so their accuracy is "
            "fitted on one half of the tagged sentences and scored on the other."
        )
    return notes
