"""BERT-base's states on English EWT: the recipes' scorecards, and all layers beside one.

The runs stay in the workspace. Times are true only if it starts without them.
"""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import layerscope as ls
from benchmarks.timing import command, data, main
from layerscope.analysis.states import grounding
from layerscope.options import GroundOptions
from layerscope.pipelines.inputs.data import GivenData
from layerscope.pipelines.runs.reuse import model_of
from layerscope.pipelines.states.ground import decode_corpus
from layerscope.pipelines.vectors.sentences import read_sentences
from layerscope.results.states.run import StatesRun
from layerscope.store.workspace import Workspace

_TAGSETS = ["upos", "xpos", "deprel"]
_SENSES = GroundOptions(tag=["upos=2", "supersense=3"])


def _ewt(part: str) -> Path:
    if part == "train":
        return data("reference/ewt-train-5000.conllu.gz")
    return data(f"data/ud/en_ewt-ud-{part}.conllu.gz")


def train(model: str = "bert-base-uncased", **options: Any) -> StatesRun:
    held_out = [_ewt("dev"), _ewt("test")]
    options = {"layer": "last", "states": 2000, "max_words": 60, "validation": held_out, **options}
    return ls.induce_states(model, _ewt("train"), **options)


def _senses(run: StatesRun, part: str) -> pd.DataFrame:
    """The words of one part of DiMSUM that have a supersense, with their states."""
    source = GivenData(data(f"data/supersenses/dimsum-{part}.conll.gz"))
    corpus = read_sentences(source, _SENSES, run.workspace)
    _, words, _ = decode_corpus(run.folder, run.workspace, corpus, model_of(run.folder, _SENSES))
    return words.rename(columns={"tag:supersense": "tag"}).query("tag != ''")


def _scorecard(run: StatesRun) -> pd.DataFrame:
    """Tags on EWT test. Supersenses are fitted on DiMSUM's training part and scored on its test."""
    tested = ls.ground(run, _ewt("test"), max_words=60).summary()
    scores = {"states": tested["grounding"]} | tested["baselines"]
    table = pd.DataFrame(
        {tags: {name: own[tags]["accuracy"] for name, own in scores.items()} for tags in _TAGSETS}
    )
    fitted, scored = _senses(run, "train"), _senses(run, "test")
    keys = {"states": "state", "kmeans": "kmeans", "word": "word"}
    table["supersense"] = {n: grounding.accuracy(fitted, scored, key) for n, key in keys.items()}
    return table.join(pd.DataFrame(run.summary()["quality"], dtype=float).T)


def balanced() -> None:
    cards = []
    for seed in range(3):
        cards.append(_scorecard(run := train(seed=seed)))
        print(f"Seed {seed}", run.record.timings, cards[-1].round(4), sep="\n", flush=True)
    print(f"Mean\n{pd.concat(cards).groupby(level=0).mean().round(4)}")


def tuned() -> None:
    run = train(recipe="tuned")
    print(run.record.timings, _scorecard(run).round(4), sep="\n")


def depth() -> None:
    words = ("states", "bert-base-uncased", _ewt("train"), "--limit", 4000, "--max-words", 60)
    same = partial(command, *words, "--states", 2000, "--layer")
    every, one = same("all", workspace=Workspace.locate().root), same("last")
    print(f"One layer: {one}. All: {every}, {every.seconds / one.seconds:.1f} times as long")
    for tags in _TAGSETS:
        lag = max(
            run["baselines"]["kmeans"][tags]["accuracy"] - run["grounding"][tags]["accuracy"]
            for run in every.result["runs"]
        )
        print(f"No layer's {tags} is more than {lag:.3f} below k-means")
        ends = (every.result["runs"][-1], one.result)
        chained, alone = (each["grounding"][tags]["accuracy"] for each in ends)
        print(f"The last layer's {tags}: {chained:.3f} chained, {alone:.3f} alone")
    print(pd.DataFrame(every.result["depth"]).round(3))


if __name__ == "__main__":
    pd.set_option("display.width", 200, "display.max_columns", None)
    main(balanced, tuned, depth)
