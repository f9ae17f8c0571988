"""Whether a run's states are any good: the figures beside their baselines, and the verdicts."""

from typing import Any

import pandas as pd

from layerscope.analysis.states import verdicts
from layerscope.analysis.states.verdicts import Verdict
from layerscope.results.library import all_series
from layerscope.results.states.run import StatesRun
from layerscope.results.states.seeds import SeedSeries


class Scorecard:
    def __init__(self, run: StatesRun) -> None:
        self.run = run
        among = (each for each in all_series(run.workspace.root) if isinstance(each, SeedSeries))
        own = (each for each in among if run.id in {member.id for member in each.runs})
        self.seeds = max(own, key=lambda each: len(each.runs), default=None)

    def verdicts(self) -> list[Verdict]:
        """For each question a `grade`, the `finding` in words, and `advice` if it is not good."""
        record, quality = self.run.record, self.run.quality()
        groundings = self.run.groundings()
        scores = groundings[0].scores if groundings else record.scores
        found = [
            verdicts.beyond_the_word(record, scores),
            verdicts.readable(record, quality),
            verdicts.beyond_kmeans(record, scores),
            verdicts.faithful(quality),
            verdicts.in_use(record),
            verdicts.recurring(self.seeds.stability() if self.seeds else None),
        ]
        return [each for each in found if each]

    def accuracies(self) -> pd.DataFrame:
        """For each `tagset` and `method`, the `accuracy` on words that have a tag."""
        rows = [
            (each.title(tagset), method, value)
            for each in self.run.groundings()
            for method, figures in (
                ("states", each.scores.grounding),
                ("kmeans", each.scores.baselines.kmeans),
                ("word", each.scores.baselines.word),
            )
            for tagset, value in verdicts.accuracies(figures).items()
        ]
        return pd.DataFrame(rows, columns=["tagset", "method", "accuracy"])

    def quality(self) -> pd.DataFrame:
        """The `value` of each `figure` that is known, for each `method`."""
        of_text = self.run.record.data.kind == "text"  # twenty residues make no word lists
        rows = [
            (figure, method, value)
            for method, own in self.run.quality().items()
            for figure, value in own.items()
            if value is not None and (of_text or figure in ("cosine", "loss_recovered"))
        ]
        return pd.DataFrame(rows, columns=["figure", "method", "value"])

    def recurrence(self) -> pd.DataFrame | None:
        """Each state with its `jaccard` index, if the run is in a series over seeds."""
        if not self.seeds:
            return None
        states = self.run.states()[["state", "name", "count"]]
        table = states.join(self.seeds.recurrence(self.run.id), on="state", how="inner")
        return table.sort_values("jaccard", ascending=False, kind="stable")

    def chart(self) -> Any:
        from layerscope.charts.states import scorecard

        accuracies = self.accuracies()
        return (
            scorecard.accuracies(accuracies)
            if len(accuracies)
            else scorecard.quality(self.quality())
        )

    def __repr__(self) -> str:
        return "\n".join(
            f"[{each.grade}] {each.question} {each.finding} {each.advice}".strip()
            for each in self.verdicts()
        )
