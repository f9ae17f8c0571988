"""Several runs side by side: their curves, their colours, and how their set-ups differ."""

from collections.abc import Sequence

import pandas as pd

from layerscope import catalog
from layerscope.data.dataset import distinct
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run
from layerscope.results.states.run import StatesRun
from layerscope.store.manifest import ProfileManifest, StatesManifest

_OF_A_PROFILE = (
    "unit", "tap", "pool", "k", "exclude_same", "dedupe", "seed", "revision", "dtype",
    "chat", "window", "max_tokens", "kept_fraction",
)  # fmt: skip


def display_names(runs: Sequence[Run]) -> dict[str, str]:
    """By id. Runs of one name are told apart by the options in which they differ."""
    names = {run.id: run.name for run in runs}
    shown = dict(names)
    for name in set(names.values()):
        twins = [run for run in runs if names[run.id] == name]
        own = [settings(run) for run in twins]
        differing = [key for key in own[0] if len({str(each.get(key)) for each in own}) > 1]
        for run, each in zip(twins, own, strict=True):
            details = [f"{key} {each.get(key)}" for key in differing[:3]]
            shown[run.id] += f" ({', '.join(details)})" if details else ""
    return dict(zip(shown, distinct(list(shown.values())), strict=True))


def settings(run: Run) -> dict[str, object]:
    """What changes a run's numbers, besides its model and data and being a control."""
    stored = run.record
    items: dict[str, object] = {"items": stored.data.items}
    if isinstance(stored, StatesManifest):
        options = stored.options.pick("seed", "revision", "dtype", "recipe")
        return items | {"states": stored.states} | options | stored.recipe
    assert isinstance(stored, ProfileManifest)
    return items | {"label": stored.label} | stored.options.pick(*_OF_A_PROFILE)


def model_key(run: Run) -> str:
    return catalog.short_name(run.model) if run.model else run.id


def is_control(run: Run) -> bool:
    """Whether this is a profile of an untrained model or of shuffled items."""
    return isinstance(run, ProfileRun) and any(
        run.record.options.pick("untrained", "shuffle").values()
    )


def model_order(runs: Sequence[Run]) -> list[str]:
    """The gallery's models, then the user's as they came: a new run moves no model's colour."""
    by_age = sorted(runs, key=lambda run: (not run.in_gallery, run.record.created, run.id))
    return list(dict.fromkeys(map(model_key, by_age)))


def overlay(
    runs: Sequence[ProfileRun], k: int | None = None, label: str | None = None
) -> pd.DataFrame:
    """The runs' curves in one table. A run without this k or label uses its own."""
    names, tables = display_names(runs), []
    for run in runs:
        own_k, own_label = run.own(k, label)
        about: dict[str, object] = {"run": names[run.id], "run_id": run.id, "model": model_key(run)}
        chosen = {"k": own_k, "label": own_label, "excluded": run.excluded}
        about |= {"control": is_control(run), "kind": run.record.data.kind}
        tables.append(run.curves_at(own_k, own_label).assign(**about, **chosen))
    return pd.concat(tables, ignore_index=True)


def differences(runs: Sequence[ProfileRun], curves: pd.DataFrame) -> list[str]:
    """What, besides the model, keeps these curves from being like for like."""
    facts: dict[str, set[str]] = {
        "data": {run.record.data.name for run in runs},
        "number of items": {f"{run.size:,}" for run in runs},
        "unit": {run.record.options.unit for run in runs},
        "tap": {run.record.tap or "imported" for run in runs},
        "pooling": {run.record.pool or "imported" for run in runs},
        "excluded neighbours": {run.excluded or "none" for run in runs},
        "near-copies": {"counted once" if run.record.options.dedupe else "kept" for run in runs},
        "ratios fitted": {f"{run.record.options.kept_fraction:.0%}" for run in runs},
        "chat template": {"applied" if run.record.options.chat else "none" for run in runs},
        "window": {str(run.record.options.window or "none") for run in runs},
        "k": set(curves["k"].astype(str)),
        "label": set(curves["label"].dropna()),
    }
    found = [f"{what} ({'; '.join(sorted(seen))})" for what, seen in facts.items() if len(seen) > 1]
    same_name = all(len(facts[fact]) == 1 for fact in ("data", "number of items", "unit"))
    unshuffled = {run.record.items_hash for run in runs if not run.record.options.shuffle}
    if same_name and len(unshuffled) > 1:
        found.insert(0, "data (other items under one name)")
    return found


def findings(
    runs: Sequence[ProfileRun], k: int | None = None, label: str | None = None
) -> pd.DataFrame:
    """A row for each run: its phases and its suggested layer."""

    def stretch(layers: tuple[int, int] | None) -> str:
        return " to ".join(map(str, sorted(set(layers)))) if layers else "none"

    names, rows = display_names(runs), []
    for run in runs:
        phases = run.phases
        best = run.suggestion(*run.own(k, label))
        if best:
            basis = "ID minimum (heuristic)" if best.heuristic else "label overlap"
        else:
            labelled = run.curves_at(*run.own(k, label))["overlap_label"].notna().any()
            basis = "no layer is above chance" if labelled else "no labels and no peak"
        rows.append(
            {
                "run": names[run.id],
                "peak": "none" if phases.peak is None else str(phases.peak),
                "plateau": stretch(phases.plateau),
                "ascent": stretch(phases.ascent),
                "suggested layer": str(best.layer) if best else "none",
                "chosen by": basis,
                "1-NN gain over last": ""
                if not best or best.nn_gain is None
                else f"{best.nn_gain:+.3f}",
            }
        )
        probe = run.curves_at(*run.own(k, label)).set_index("layer").get("probe_accuracy")
        if probe is not None and probe.notna().any():
            rows[-1]["best layer by probe"] = f"{probe.idxmax()} ({probe.max():.3f})"
    return pd.DataFrame(rows).fillna("")


def grounding_table(
    runs: Sequence[StatesRun], rule: str = "occurrence", threshold: float = 0.9, min_count: int = 1
) -> pd.DataFrame:
    """The paper's Table 1: a row for each run, grounding corpus and tag set."""
    names, tables = display_names(runs), []
    for run in runs:
        for place, grounding in enumerate(run.groundings()):
            table = grounding.table(rule, threshold, min_count)
            tags = table["tagset"].map(grounding.title)
            about = {"run": names[run.id], "run_id": run.id, "grounding": place, "tags": tags}
            source, active = grounding.record.tags, grounding.record.active_states
            tables.append(table.assign(**about, source=source, active_states=active))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
