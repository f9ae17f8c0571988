"""States runs side by side, by their scores."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from layerscope.analysis.states.verdicts import accuracies
from layerscope.errors import InputError
from layerscope.results import comparison
from layerscope.results.run import cached, records
from layerscope.results.series import Series
from layerscope.results.states.grounding import by_method
from layerscope.results.states.run import StatesRun

_ACCURACIES = {"states": "accuracy", "kmeans": "kmeans_accuracy", "word": "word_accuracy"}


class StatesSeries(Series):
    runs: list[StatesRun]

    def chart(self) -> Any:
        """The states' scores side by side."""
        from layerscope.charts import matrices  # Altair is slow to import

        self._present()
        table = grounding_table(self.runs)
        if table.empty:
            raise InputError("These states have no tags to score. Chart one of `runs`.")
        return matrices.grounding(table.assign(run=table["run_id"].map(self.labels())))

    def _main_table(self, run: StatesRun) -> pd.DataFrame:
        by_tags = run.record.scores.grounding
        scores = {f"{tags}_accuracy": own["accuracy"] for tags, own in by_tags.items()}
        return pd.DataFrame([{"active_states": run.record.active_states, **scores}])


class SeedSeries(StatesSeries):
    def stability(self) -> dict[str, float]:
        """`ami`, between the seeds, and `matched`, the share of tokens whose state recurs."""
        return records(self.table("stability"))[0]

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"stability": self.stability()}


def grounding_table(
    runs: Sequence[StatesRun], rule: str = "occurrence", threshold: float = 0.9, min_count: int = 1
) -> pd.DataFrame:
    """The paper's Table 1: a row for each run, grounding corpus and tag set.

    Accuracies are on the words that have a tag, as the scorecard's are.
    """
    names, tables = comparison.display_names(runs), []
    for run in runs:
        for place, grounding in enumerate(run.groundings()):
            make = partial(grounding.table, rule, threshold, min_count)
            table = cached(run, ("Table 1", grounding.folder.path, *make.args), make)
            tags = table["tagset"].map(grounding.title)
            about = {"run": names[run.id], "run_id": run.id, "grounding": place, "tags": tags}
            source, active = grounding.record.tags, grounding.record.active_states
            about |= {"accuracy_all_words": table["accuracy"]} | {
                _ACCURACIES[method]: table["tagset"].map(accuracies(figures))
                for method, figures in by_method(grounding.scores).items()
            }
            tables.append(table.assign(**about, source=source, active_states=active))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
