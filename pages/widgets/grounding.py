"""The paper's Table 1: how many states align with a tag, in a run and in others beside it."""

from layerscope.results import scorecard
from layerscope.results.states.run import StatesRun
from pages.widgets import bar, figures, literal, pickers, shell, state_parts, view

_RULES = {"occurrence": "Occurrences (the paper's text)", "word": "Typical words (its code)"}
_SCORES = {
    "aligned": "aligned",
    "kmeans_aligned": "k-means aligned",
    "coverage": "coverage",
    "accuracy": "accuracy",
    "kmeans_accuracy": "k-means baseline",
    "word_accuracy": "word baseline",
    "accuracy_all_words": "with untagged words",
}
_ABOUT_SCORES = (
    "Rare states inflate the aligned count, even for random vectors. They cannot inflate "
    "accuracy, which gives each state its commonest training tag and scores the held-out words "
    "that have a tag. The baselines do the same with k-means clusters and with the word itself."
)
_KEYS = ("run_id", "grounding", "tagset")


def _choose(cell: figures.Row) -> None:
    view.put(cell=":".join(str(cell[key]) for key in _KEYS))


def show(run: StatesRun) -> None:
    with bar.options():
        rule = view.segments("Alignment rule", "rule", literal.titles(_RULES))
        threshold = view.slider("Threshold", "threshold", [n / 100 for n in range(50, 101, 5)], 0.9)
        fewest = literal.worded("Fewest words in a state")
        least = view.slider(fewest, "least", [1, 2, 3, 5, 10, 20, 50, 100], 1)
    tagged = {key: each for key, each in pickers.available(StatesRun).items() if each.groundings()}
    others = pickers.labels([each for key, each in tagged.items() if key != run.id])
    beside = view.several("Compare with", "grounded", others) if others else []
    runs = [run, *(tagged[key] for key in beside)]
    shell.part(lambda: _table(runs, rule, threshold, least))


def _table(runs: list[StatesRun], rule: str, threshold: float, least: int) -> None:
    found, beside = scorecard.grounding(runs, rule, threshold, least), runs[1:]
    table = found.table
    cells = table[list(_KEYS)].astype(str).agg(":".join, axis=1)
    cell = table.iloc[int((cells == view.get("cell")).argmax())]
    view.use("cell", cells[cell.name])

    figures.chart(found, "aligned", _choose)
    chosen = next(run for run in runs if run.id == cell["run_id"])
    aligned = chosen.groundings()[cell["grounding"]].aligned(cell["tagset"], rule, threshold, least)
    literal.title(f"States aligned with {cell['tags']}: {cell['run']}")
    literal.small(
        f"{len(aligned):,} of {cell['active_states']:,} active states align with a tag. "
        f"These tags are {cell['source']}."
    )
    titles = {
        "share": "share with the tag",
        "count": literal.worded("validation words in the state"),
    }
    state_parts.state_table(chosen, aligned.rename(columns=titles), "states", height=280)

    literal.title("Coverage, accuracy and baselines")
    scores = table[["tags", *_SCORES, *(["run"] if beside else []), *_KEYS]]
    figures.table(scores.rename(columns=_SCORES), "scores", _choose, hidden=_KEYS, height=740)
    literal.small(literal.worded(_ABOUT_SCORES))
    if beside:
        pickers.run_notes(runs)
