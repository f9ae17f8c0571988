"""Several runs side by side: their names, their models' order, and how their set-ups differ."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from layerscope import catalog, options
from layerscope.data import builtin
from layerscope.data.dataset import distinct
from layerscope.results.run import Run
from layerscope.store.manifest import ProfileManifest, StatesManifest

if TYPE_CHECKING:
    from layerscope.results.profile.stored import StoredProfile

CONTROLS = {"shuffle": "shuffled", "untrained": "untrained"}  # by the option that makes each


def display_names(runs: Sequence[Run]) -> dict[str, str]:
    """By id. Runs of one name are told apart by the options in which they differ."""
    names = {run.id: run.name for run in runs}
    shown, paths = dict(names), options.names(is_path=True)
    for name in (name for name, count in Counter(names.values()).items() if count > 1):
        twins = [run for run in runs if names[run.id] == name]
        own = [_made_by(run) | settings(run) for run in twins]
        differing = [key for key in _differing(own) if key not in paths]
        for run, each in zip(twins, own, strict=True):
            details = [f"{key} {each.get(key)}" for key in differing[:3]]
            shown[run.id] += f" ({', '.join(details)})" if details else ""
    return dict(zip(shown, distinct(list(shown.values())), strict=True))


def varied_label(varied: dict[str, Any]) -> str:
    """The values of a series' member in a few words."""

    def said(option: str, value: Any) -> str:
        name = option.replace("_", " ")
        if isinstance(value, bool):
            return name if value else ""
        if option == "model":
            return catalog.short_name(str(value).rstrip("/"))
        if option in options.names(is_path=True):  # a legend is sent away
            value = _said([PurePath(str(path)).name for path in np.atleast_1d(value)])
        return str(value) if option in ("condition", "revision") else f"{name} {value}"

    return ", ".join(filter(None, (said(*each) for each in varied.items()))) or "plain"


def settings(run: Run) -> dict[str, object]:
    """What changes a run's numbers, besides its model, its data and being a control.

    Where the model or the data settled an option, this gives the outcome.
    """
    record = run.record
    assert isinstance(record, ProfileManifest | StatesManifest)
    found = {"items": record.data.items} | record.options.deciding(options.ReadOptions)
    found["chat"] = bool(record.model and record.model.chat)
    if isinstance(record, StatesManifest):
        found |= {"layer": record.layer, "states": record.states} | record.recipe
    else:
        pool = f"own {record.pool}" if record.embedding else record.pool
        found |= {"label": record.label, "tap": record.tap, "pool": pool}
    return {name: value for name, value in found.items() if name not in CONTROLS}


def _made_by(run: Run) -> dict[str, object]:
    """An earlier version computed other numbers from the same options."""
    return {"method": "of an earlier version" if run.record.superseded else "of this version"}


def _differing(each: Sequence[dict[str, object]]) -> list[str]:
    return [name for name in each[0] if len({_said(own.get(name)) for own in each}) > 1]


def _said(value: object) -> str:
    if isinstance(value, list | tuple):
        value = " and ".join(map(str, value)) or None
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def data_name(run: Run) -> str:
    return builtin.in_words(run.record.data.name)


def model_key(run: Run) -> str:
    return catalog.short_name(run.model) if run.model else run.id


def is_control(run: Run) -> bool:
    """Whether this is a profile of an untrained model or of shuffled items."""
    return run.kind == "profile" and any(run.record.options.pick(*CONTROLS).values())


def model_order(runs: Sequence[Run]) -> list[str]:
    """The gallery's models, then the user's as they came: a new run moves no model's colour."""
    by_age = sorted(runs, key=lambda run: (not run.in_gallery, run.record.created, run.id))
    return list(dict.fromkeys(map(model_key, by_age)))


def differences(runs: Sequence["StoredProfile"], curves: pd.DataFrame) -> list[str]:
    """What, besides the model, keeps the runs' `curves`, as they are drawn, from being alike."""
    drawn = curves.groupby("run_id")[["k", "label"]].first().fillna("none")
    own = [
        {"data": run.record.data.name} | _made_by(run) | settings(run) | drawn.loc[run.id].to_dict()
        for run in runs
    ]
    harmless = {"revision", "probe", "property"}  # part of the model, or only a further curve
    if curves["label"].nunique() < 2:
        harmless.add("label")
    differing, found = [name for name in _differing(own) if name not in harmless], []
    for name in differing:
        values = "; ".join(sorted({_said(each[name]) for each in own}))
        called = options.flag(name) if name in options.names() else name
        found.append(called if name in options.names(is_path=True) else f"{called} ({values})")
    unshuffled = {run.record.items_hash for run in runs if not run.record.options.shuffle}
    if len(unshuffled) > 1 and not {"data", "items", "unit"}.intersection(differing):
        found.insert(0, "data (other items under one name)")
    return found
