"""A states run's scores, with what a run of 0.1.0 can gain from the tables that it stored."""

import msgspec

from layerscope.analysis.states import grounding
from layerscope.analysis.states.quality import word_lists
from layerscope.store.folder import Folder
from layerscope.store.manifest import Baselines, Figures, GroundingManifest, Scores, StatesManifest

QUALITY = ("one_word", "catch_all", "cosine", "loss_recovered")


def scores(folder: Folder, record: StatesManifest | GroundingManifest) -> Scores:
    stored = record.scores
    if all("accuracy_tagged" in own for own in stored.grounding.values()):
        return stored
    if folder.has("words"):
        found = grounding.ground(folder.table("words"), record.options.seed)[1]
        return msgspec.convert(found, Scores)

    def padded(figures: Figures) -> Figures:
        return {tags: own | {"accuracy_tagged": None} for tags, own in figures.items()}

    baselines = Baselines(padded(stored.baselines.kmeans), padded(stored.baselines.word))
    return Scores(padded(stored.grounding), baselines, stored.halved)


def quality(folder: Folder, record: StatesManifest) -> Figures:
    if record.quality:
        return record.quality
    found: Figures = {method: dict.fromkeys(QUALITY) for method in ("states", "kmeans")}
    if not folder.is_slim:  # which lacks the rare words
        words = folder.table("state_words")
        found["states"] |= word_lists(
            words.assign(count=words["count"] - words["validation_count"])
        )
    return found | {"word": {"loss_recovered": None}}
