"""The table of docs/states.md: BERT-base's states on EWT, one setting changed at a time."""

import os
import sys
from pathlib import Path
from typing import Any

from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import layerscope as ls
from layerscope.analysis import grounding
from layerscope.analysis.contrast import function_spread
from layerscope.results.states import StatesRun

DATA = Path(os.environ["LAYERSCOPE_TEST_DATA"])
DEV, TEST = (DATA / f"data/ud/en_ewt-ud-{part}.conllu.gz" for part in ("dev", "test"))
_CHANGES: dict[str, dict[str, Any]] = {
    "3 epochs": {},
    "layer 0": {"layer": 0},
    "random control": {"control": "random"},
    "positional control": {"control": "positional"},
    "seed 1": {"seed": 1},
    "gamma 0": {"gamma": 0},
    "beta 0.2": {"beta": 0.2},
    "100 states": {"states": 100},
    "10,000 states": {"states": 10_000},
    "layer 0, kappa 40, lambda 0.1": {"layer": 0, "kappa": 40, "prior_weight": 0.1},
    "layer 0, whole vocabulary": {"layer": 0, "vocabulary": 50_000},
}
VARIANTS: dict[str, dict[str, Any]] = {"default": {}} | {
    name: {"epochs": 3} | each for name, each in _CHANGES.items()
}


def train(variant: str) -> StatesRun:
    options = {"states": 2000, "max_words": 60, "name": f"EWT, {variant}"} | VARIANTS[variant]
    data = DATA / "reference/ewt-train-5000.conllu.gz"
    return ls.induce_states("bert-base-uncased", data, validation=[DEV, TEST], **options)


def row(name: str, scores: dict[str, Any], active: object = "") -> None:
    accuracies = [f"{scores[tags]['accuracy']:.3f}" for tags in ("upos", "xpos", "deprel")]
    aligned = [scores[tags].get("aligned_min5", "") for tags in ("upos", "xpos", "deprel")]
    print("|", " | ".join(map(str, [name, active, *accuracies, *aligned])), "|", flush=True)


def leading_words(run: StatesRun, column: str) -> str:
    """The commonest word of each state that aligns with UPOS at 5 or more occurrences."""
    words = run.table("words").query("validation")
    words = words.assign(state=words[column], tag=words["tag:upos"])
    table = grounding.aligned(grounding.alignment(words, "occurrence"), "occurrence", min_count=5)
    members = words[words["state"].isin(table["state"])].groupby("state")["word"]
    leading = members.agg(lambda each: each.mode().iloc[0])
    return f"{len(leading)} states, {leading.nunique()} words, 'the' in {sum(leading == 'the')}"


def main(variants: list[str]) -> None:
    for variant in variants:
        run = train(variant)
        found = [(variant, run.summary())]
        if variant == "default":
            found.append(("test alone", ls.ground(run, TEST, max_words=60).summary()))
        for name, summary in found:
            row(name, summary["grounding"], summary["active_states"])
            for baseline, scores in summary["baselines"].items():
                row(f"{name}: {baseline} baseline", scores)
        print("function words:", function_spread(run.states()), run.manifest["timings"])
        print("aligned:", leading_words(run, "state"), "| k-means:", leading_words(run, "kmeans"))
        if variant == "seed 1":
            both = [
                each.table("words").query("validation")["state"]
                for each in (run, train("3 epochs"))
            ]
            print("agreement:", adjusted_rand_score(*both), adjusted_mutual_info_score(*both))


if __name__ == "__main__":
    main(sys.argv[1:] or list(VARIANTS))
