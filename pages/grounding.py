"""How well the states match tags, for several runs, beside both baselines."""

import streamlit as st

from layerscope.errors import InputError
from layerscope.results import scorecard
from layerscope.results.states.run import StatesRun
from pages.widgets import bar, figures, literal, pickers, shell, state_parts, view

_RULES = {"occurrence": "Occurrences (the paper's text)", "word": "Typical words (its code)"}
_SCORES = [
    "run", "tags", "aligned", "kmeans_aligned", "coverage",
    "accuracy", "kmeans_accuracy", "word_accuracy", "active_states",
]  # fmt: skip
_TITLES = {
    "aligned": "aligned states",
    "kmeans_aligned": "aligned k-means clusters",
    "kmeans_accuracy": "k-means baseline",
    "word_accuracy": "word baseline",
}

with shell.page("Grounding"):
    tagged = {key: run for key, run in pickers.available(StatesRun).items() if run.groundings()}
    if not tagged:
        raise InputError(
            "No run has tags. Induce states on CoNLL-U or with --spacy, or ground a "
            "finished run on a tagged corpus: see `layerscope ground --help`."
        )
    bar.states(scoped=False)
    runs = pickers.many(tagged, "grounded", "states")
    columns = st.columns([3, 2, 2])
    with columns[0]:
        rule = view.segments("Alignment rule", "rule", _RULES)
    with columns[1]:
        threshold = view.slider("Threshold", "threshold", [n / 100 for n in range(50, 101, 5)], 0.9)
    with columns[2]:
        least = view.slider("Fewest words in a state", "least", [1, 2, 3, 5, 10, 20, 50, 100], 1)
    aligned_states = scorecard.grounding(runs, rule, threshold, least)
    table = aligned_states.table
    table["cell"] = table["run_id"] + ":" + table["grounding"].astype(str) + ":" + table["tagset"]

    def choose(cell: figures.Row) -> None:
        view.put(cell=f"{cell['run_id']}:{cell['grounding']}:{cell['tagset']}")

    state_parts.draw(aligned_states, "aligned", choose)
    cell = next(iter(table[table["cell"] == view.get("cell")].to_dict("records")), table.iloc[0])
    view.use("cell", cell["cell"])
    run = tagged[cell["run_id"]]
    literal.title(f"States aligned with {cell['tags']}: {cell['run']}")
    aligned = run.groundings()[cell["grounding"]].aligned(cell["tagset"], rule, threshold, least)
    literal.small(f"{len(aligned):,} of {cell['active_states']:,} active states align with a tag.")
    literal.small(f"These tags are {cell['source']}.")
    titles = {"share": "share with the tag", "count": "validation words in the state"}
    state_parts.state_table(run, aligned.rename(columns=titles), "states", height=280)

    st.subheader("Coverage, accuracy and baselines", anchor=False)
    keys = ("run_id", "grounding", "tagset")
    scores = table[[*_SCORES, *keys]].rename(columns=_TITLES)
    figures.table(scores, "scores", choose, hidden=keys, height=740)
    st.caption(
        "Rare states inflate the aligned count, even for random vectors. They cannot inflate "
        "accuracy, which gives each state its commonest training tag and scores held-out words. "
        "The baselines do the same with k-means clusters and with the word itself."
    )
    pickers.run_notes(runs)
