"""What a figure or a table must say about itself to be understood away from the page."""

from collections.abc import Mapping, Sequence

import pandas as pd

from layerscope.results.comparison import display_names
from layerscope.results.profile import curves, items
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import Run
from layerscope.store.manifest import ProfileManifest, StatesManifest


def caption(
    runs: Sequence[Run], choices: Mapping[str, str], names: Mapping[str, str] | None = None
) -> str:
    """Each run with what is its own, then what they share, then the other `choices` of the view."""
    names, facts = names or display_names(runs), [_facts(run, choices) for run in runs]
    shared = [fact for fact in facts[0] if all(fact in each for each in facts)] if runs[1:] else []
    sentences = [
        f"{names[run.id]}: {', '.join(fact for fact in own if fact not in shared)}"
        for run, own in zip(runs, facts, strict=True)
    ]
    others = [f"{name} {value}" for name, value in choices.items() if name not in ("k", "label")]
    sentences += [f"{lead}: {', '.join(s)}" for lead, s in (("All", shared), ("View", others)) if s]
    return " ".join(f"{sentence}." for sentence in sentences)


def _measured(run: StoredProfile, choices: Mapping[str, str]) -> tuple[int, str | None]:
    return curves.own(run, int(choices.get("k", 0)), choices.get("label"))


def _facts(run: Run, choices: Mapping[str, str]) -> list[str]:
    model, data = run.record.model, run.record.data.name
    facts: list[object] = [f"run {run.id}"]
    if model:
        weights = f"revision {model.revision[:8]}" if model.untrained_seed is None else "untrained"
        facts += [f"{model.name} ({weights})", model.chat and "chat template"]
        facts += [model.window and f"windows of {model.window} tokens"]
    if isinstance(run, StoredProfile):
        k, label = _measured(run, choices)
        size, queries = run.record.data.items, items.is_query(run).sum()
        excluded = run.record.options.exclude_same
        facts += [
            f"{size:,} {items.noun(run)}s of {data}",
            run.record.options.shuffle and "shuffled",
            queries < size and f"{queries:,} of them as queries",
            f"{run.record.pool} pooling" if model else "imported vectors",
            run.record.embedding and "the model's own embedding last",
            model and f"tap {run.record.tap}",
            run.record.options.dedupe and "near-copies counted once",
            f"k = {k}",
            label and f"label '{label}'",
            label and excluded and f"neighbours of the same '{excluded}' left out",
        ]
    elif isinstance(stored := run.record, StatesManifest):
        facts += [
            f"{stored.options.control} control"
            if stored.layer is None
            else f"layer {stored.layer}",
            f"{stored.states:,} states",
            f"{stored.tokens.train + stored.tokens.validation:,} {stored.nouns.piece}s of {data}",
        ]
    return [str(fact) for fact in [*facts, *truncation(run)] if fact]


def truncation(run: Run) -> list[str]:
    """How much of the data lost its end, to --max-words and to the limit on tokens."""
    record, said = run.record, []
    assert isinstance(record, ProfileManifest | StatesManifest)
    of_items = isinstance(record, ProfileManifest) and record.options.unit == "item"
    whole = f"{record.nouns.item if of_items else record.nouns.sentence}s"
    share = record.data.shortened
    if record.options.max_words and share != 0:
        some = f"{_percent(share)} of the" if share else "longer"  # an older run may not know
        said.append(f"{some} {whole} cut after {record.options.max_words} {record.nouns.word}s")
    if (cut := record.cut) and cut.items:
        said.append(f"{_percent(cut.items / cut.of)} of the {whole} cut to {cut.limit} tokens")
    return said


def _percent(share: float) -> str:
    """Two digits of precision, so that a few are not shown as none."""
    return f"{float(f'{100 * share:.2g}'):g}%"


def annotated(table: pd.DataFrame, runs: Sequence[Run], choices: Mapping[str, str]) -> pd.DataFrame:
    """The table with a column for its runs and for each choice, unless its rows name their runs."""
    about: dict[str, object] = dict(choices)
    if "run_id" in table:
        about = {name: value for name, value in about.items() if name not in table}
    elif runs:
        if isinstance(runs[0], StoredProfile):
            about["k"], about["label"] = _measured(runs[0], choices)
        names = display_names(runs)
        about = {"run": "; ".join(names.values()), "run_id": "; ".join(names), **about}
    return table.assign(**{f"chosen_{n}" if n in table else n: v for n, v in about.items()})
