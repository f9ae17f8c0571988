"""Whether a run's states are any good: the figures beside their baselines, and the verdicts."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from layerscope.analysis.states import verdicts as judged
from layerscope.analysis.states.stability import RECURS
from layerscope.charts import matrices
from layerscope.charts.states import scorecard as charts
from layerscope.results.library import all_series
from layerscope.results.states.grounding import by_method
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import is_text
from layerscope.results.states.series import SeedSeries, grounding_table
from layerscope.results.view import View
from layerscope.store import upgrade


def verdicts(run: StatesRun) -> list[judged.Verdict]:
    """For each question a `grade`, the `finding` in words, and `advice` if it is not good."""
    record, groundings, seeds = run.record, run.groundings(), _seeds(run)
    tagged = groundings[0].scores if groundings else record.scores
    figures = upgrade.quality(run.folder, record)
    found = [
        judged.beyond_the_word(record, tagged),
        judged.readable(record, figures),
        judged.beyond_kmeans(record, tagged),
        judged.in_context(record, run.information()),
        judged.faithful(record, figures),
        judged.steers(figures),
        judged.in_use(record),
        judged.recurring(seeds.stability() if seeds else None),
    ]
    return [each for each in found if each]


def finding(run: StatesRun) -> str:
    """The scorecard in a sentence, with the first tag set's accuracy if there is one."""
    grades = [each.grade for each in verdicts(run) if each.grade != "unknown"]
    passed = f"{grades.count('good')} of {len(grades)} checks are good."
    table, word = accuracies(run).table, run.record.nouns.word
    if table.empty:
        return f"Without tags, the states have no accuracy. {passed}"
    tagset = table["tagset"][0]
    own = table[table["tagset"] == tagset].set_index("method")["accuracy"]
    return (
        f"The states give the {tagset} tag of {own['states']:.1%} of held-out {word}s, and the "
        f"{word} alone gives {own['word']:.1%}. {passed}"
    )


def accuracies(run: StatesRun) -> View:
    """For each `tagset` and `method`, the `accuracy` on words that have a tag."""
    rows = [
        (each.title(tagset), method, value)
        for each in run.groundings()
        for method, figures in by_method(each.scores).items()
        for tagset, value in judged.accuracies(figures).items()
    ]
    table = pd.DataFrame(rows, columns=["tagset", "method", "accuracy"])
    return View(table, partial(charts.accuracies, table, run.record.nouns))


def quality(run: StatesRun) -> View:
    """The `value` of each `figure` that is known, for each `method`."""
    rows = [
        (figure, method, value)
        for method, own in upgrade.quality(run.folder, run.record).items()
        for figure, value in own.items()
        # Twenty residues make no word lists.
        if value is not None and (is_text(run) or figure not in ("one_word", "catch_all"))
    ]
    table = pd.DataFrame(rows, columns=["figure", "method", "value"])
    return View(table, partial(charts.quality, table, run.record.nouns))


def training(run: StatesRun) -> dict[str, View]:
    table = run.table("training")
    draw = partial(charts.training, table, run.record.nouns)
    return {each: View(table, partial(draw, each)) for each in charts.TRAINING}


def grounding(runs: Sequence[StatesRun], rule: str, threshold: float, min_count: int) -> View:
    """The paper's Table 1."""
    table = grounding_table(runs, rule, threshold, min_count)
    return View(table, partial(matrices.grounding, table))


def recurrence(run: StatesRun) -> View | None:
    """The states that recur best first, if the run is in a series over seeds."""
    table = with_recurrence(run, run.states()[["state", "name", "count"]])
    if "recurrence" not in table:
        return None
    table = table.dropna().rename(columns={"recurrence": "jaccard"})
    table = table.sort_values("jaccard", ascending=False, kind="stable")
    return View(table, partial(charts.recurrence, table))


def with_recurrence(run: StatesRun, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, with each `state`'s `recurrence`, and whether it `recurs`, if that is known."""
    if not (seeds := _seeds(run)):
        return rows
    table = seeds.table("recurrence")
    jaccard = rows["state"].map(table[table["run"] == run.id].set_index("state")["jaccard"])
    return rows.assign(recurrence=jaccard, recurs=jaccard >= RECURS)


def _seeds(run: StatesRun) -> SeedSeries | None:
    """The largest series over seeds that holds the run."""
    among = (each for each in all_series(run.workspace.root) if isinstance(each, SeedSeries))
    own = (each for each in among if run.id in {member.id for member in each.runs})
    return max(own, key=lambda each: len(each.runs), default=None)
