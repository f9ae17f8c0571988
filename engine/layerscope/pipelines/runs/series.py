"""Runs that differ in named options: planned together, computed in turn, stored as a list."""

import glob
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Generic, TypeVar

import pandas as pd
from natsort import natsorted

from layerscope import progress
from layerscope.errors import InputError, NoPositionsError, is_out_of_memory, listing
from layerscope.options import ComputeOptions, flag
from layerscope.pipelines.inputs.data import GivenData, source_name
from layerscope.pipelines.runs.plan import Plan
from layerscope.pipelines.runs.record import now
from layerscope.results.library import open_series
from layerscope.results.run import Run
from layerscope.results.series import Series
from layerscope.store.files import digest
from layerscope.store.folder import finished, write_folder
from layerscope.store.manifest import Member, SeriesManifest
from layerscope.store.workspace import Workspace

P = TypeVar("P", bound=Plan)
O = TypeVar("O", bound=ComputeOptions)  # noqa: E741
Varied = dict[str, Any]
Each = Mapping[str, Sequence[Any]] | None

_MOST_RUNS = 200


@dataclass(frozen=True)
class SeriesPlan(Generic[P]):
    members: list[tuple[Varied, P]]
    notes: list[str]  # on those that cannot be planned
    command: str
    name: str | None

    @property
    def workspace(self) -> Workspace:
        return self.members[0][1].workspace


def models_of(model: Any) -> list[Any] | None:
    """Of a list, of names joined by commas, or of a pattern of folders. None for one model."""
    if isinstance(model, list | tuple):
        return None if model and hasattr(model[0], "config") else list(model)
    if not isinstance(model, str) or Path(model).expanduser().exists():
        return None
    if "," in model:
        names = filter(None, map(str.strip, model.split(",")))
        return [each for name in names for each in models_of(name) or [name]]
    if not set(model) & set("*?["):
        return None
    if not (found := natsorted(glob.glob(str(Path(model).expanduser())))):  # noqa: PTH207
        raise InputError(f"No model folder or file fits the pattern '{model}'. Check the path.")
    return found


def is_series(model: Any, each: Each) -> bool:
    return bool(each) or models_of(model) is not None


def plan_series(
    verb: str,
    plan: Callable[[Any, GivenData, O], P],
    model: Any,
    data: GivenData,
    options: O,
    each: Each,
) -> SeriesPlan[P]:
    """A run for each combination. The model varies slowest, so that each is loaded once."""
    models, values = models_of(model), _values(options, each or {})
    if models == []:
        raise InputError("The list of models is empty. Give at least one.")
    if (count := len(models or [model]) * prod(map(len, values.values()))) > _MOST_RUNS:
        raise InputError(f"This series has {count:,} runs, and the limit is {_MOST_RUNS}.")
    variants = []
    for place, one in enumerate(models or [model], 1):
        named = {"model": source_name(one, f"model {place}")} if models else {}
        for combination in product(*values.values()):
            changes = dict(zip(values, combination, strict=True))
            variants.append((named | changes, one, replace(options, name=None, **changes)))
    listed = ",".join(source_name(one, "MODEL") for one in models or [model])
    words = [verb, model if isinstance(model, str) else listed, data.name]
    lists = (f"{flag(n).lstrip('-')}={','.join(map(_spelt, own))}" for n, own in values.items())
    tail = shlex.join(word for one in lists for word in ("--each", one))
    return plan_members(
        plan, variants, data, f"{options.command(*words)} {tail}".strip(), options.name
    )


def plan_members(
    plan: Callable[[Any, GivenData, O], P],
    variants: list[tuple[Varied, Any, O]],
    data: GivenData,
    command: str,
    name: str | None,
) -> SeriesPlan[P]:
    members, failures = [], []
    for varied, model, options in progress.track(variants, "Planning the series"):
        try:
            members.append((varied, plan(model, data, options)))
        except InputError as error:
            failures.append((varied, error))
    if not members:
        raise failures[0][1]
    return SeriesPlan(members, [_skipped(*failure) for failure in failures], command, name)


def run_series(
    series: SeriesPlan[P],
    execute: Callable[[P], Run],
    tables: Callable[[list[Run]], dict[str, pd.DataFrame]] | None = None,
) -> Series:
    """The list is stored after each run, so an interrupted series shows what it has.

    `tables` gives what is known only of all the runs together.
    """
    workspace, (path, before) = series.workspace, _place(series)
    runs: list[Run] = []
    members, failures, notes = [], [], list(series.notes)
    found = set(workspace.run_paths()) - {
        m.run for m in (before.members if before else []) if m.own
    }
    if before is None:
        workspace.user.forget(path.name)

    def store(listed: list[Member], notes: list[str], own: dict[str, pd.DataFrame]) -> None:
        created = before.created if before else now()
        models = (run.record.model for run in runs)
        record = SeriesManifest(
            title=_title(series),
            created=created,
            command=series.command,
            members=listed,
            hub_models=sorted({each.source for each in models if each and each.origin == "hub"}),
            notes=notes,
        )
        with workspace.computing(path.name):
            write_folder(path, record, own)

    for number, (varied, plan) in enumerate(series.members, 1):
        try:
            with progress.part(f"Run {number} of {len(series.members)}"):
                runs.append(execute(plan))
        except (InputError, MemoryError, RuntimeError) as error:
            if not isinstance(error, InputError) and not is_out_of_memory(error):
                raise
            failures.append(error)
            notes.append(_skipped(varied, error))
            continue
        members.append(Member(plan.id, varied, own=plan.id not in found))
        if number < len(series.members) and len(members) > len(before.members if before else []):
            store(members, [*notes, "This series is unfinished. Its command resumes it."], {})
    if not members:
        raise failures[0]
    if not before or (members, notes) != (before.members, before.notes):
        store(members, notes, tables(runs) if tables else {})
    return open_series(path, workspace, workspace.user.offer_name(path.name, series.name))


def _values(options: ComputeOptions, each: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """Checked, and in each option's own type."""
    known = options.names(changes_result=True)
    values = {}
    for given, listed in each.items():
        name = given.lstrip("-").replace("-", "_")
        if name not in known:
            raise InputError(f"--each cannot vary '{given}'. Use {listing(known, 60)}.")
        if getattr(options, name) != getattr(type(options)(), name):
            raise InputError(f"{flag(name)} is given alone and in --each. Drop one of them.")
        if isinstance(listed, str) or not hasattr(listed, "__len__") or not len(listed):
            raise InputError(f"--each needs a list of values for '{given}', as in {given}=A,B.")
        checked = [getattr(replace(options, **{name: value}), name) for value in listed]
        values[name] = [one for place, one in enumerate(checked) if one not in checked[:place]]
    return values


def _spelt(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def _skipped(varied: Varied, error: BaseException) -> str:
    if isinstance(error, NoPositionsError):
        return "Skipped the positional control: the model has no position embeddings."
    cause = error if isinstance(error, InputError) else "Out of memory."
    return f"Skipped {', '.join(f'{name} {value}' for name, value in varied.items())}: {cause}"


def _title(series: SeriesPlan[P]) -> str:
    """What its runs' titles share, and what varies."""
    titles = [plan.title.replace(",", "").split() for _, plan in series.members]
    shared = " ".join(word for word in titles[0] if all(word in title for title in titles))
    names = " and ".join(series.members[0][0]).replace("_", " ")
    return f"{'Models ' * shared.startswith('on ')}{shared}, by {names}"


def _place(series: SeriesPlan[P]) -> tuple[Path, SeriesManifest | None]:
    """Its folder, and what is there. An attempt at which some runs failed is continued."""
    ids = [plan.id for _, plan in series.members]
    key = digest("series", ids, [varied for varied, _ in series.members])[:12]
    for id, record in series.workspace.series().items():
        runs = {member.run for member in record.members}
        if record.command == series.command and (runs <= set(ids) or runs >= set(ids)):
            key = id
    path = series.workspace.run_path(key)
    return path, folder.record_of(SeriesManifest) if (folder := finished(path)) else None
