"""Runs that differ in named options: planned together, computed in turn, stored as a list."""

import glob
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Generic, TypeVar

import pandas as pd
from natsort import natsorted

from layerscope import progress
from layerscope.errors import InputError, is_out_of_memory, listing
from layerscope.options import Command, ComputeOptions, Each, flag, unflagged
from layerscope.pipelines.inputs.data import GivenData, source_name
from layerscope.pipelines.runs.plan import Made, Plan
from layerscope.pipelines.runs.record import given, now
from layerscope.store.files import digest
from layerscope.store.folder import Folder, finished, remove, write_folder
from layerscope.store.manifest import Member, RunManifest, SeriesKind, SeriesManifest
from layerscope.store.workspace import Workspace

P = TypeVar("P", bound=Plan)
O = TypeVar("O", bound=ComputeOptions)  # noqa: E741
Varied = dict[str, Any]
Tables = dict[str, pd.DataFrame]

_MOST_RUNS = 200


@dataclass(frozen=True)
class SeriesPlan(Generic[P]):
    members: list[tuple[Varied, P]]
    notes: list[str]  # on those that cannot be planned
    command: Command
    name: str | None
    of: SeriesKind = "plain"

    @property
    def workspace(self) -> Workspace:
        return self.members[0][1].workspace

    @cached_property
    def id(self) -> str:
        """An attempt at which some runs could not be planned is continued under its id."""
        ids = [plan.id for _, plan in self.members]
        for key, record in self.workspace.series().items():
            runs = {member.run for member in record.members}
            if record.command == str(self.command) and (runs <= set(ids) or runs >= set(ids)):
                return key
        return digest("series", ids, [varied for varied, _ in self.members])[:12]

    def check_name(self) -> None:
        self.workspace.user.require_free(self.id, self.name)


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
    variants, stated = [], {name: _stated(options, name, own) for name, own in values.items()}
    for place, one in enumerate(models or [model], 1):
        named = {"model": source_name(one, f"model {place}")} if models else {}
        for chosen, said in zip(product(*values.values()), product(*stated.values()), strict=True):
            changes, varied = (dict(zip(values, own, strict=True)) for own in (chosen, said))
            variants.append((named | varied, one, replace(options, name=None, **changes)))
    listed = ",".join(source_name(one, "MODEL") for one in models or [model])
    named_models = model if isinstance(model, str) else listed
    command = options.command(verb, named_models, data.name, each=stated)
    return plan_members(plan, variants, data, command, options.name)


def plan_members(
    plan: Callable[[Any, GivenData, O], P],
    variants: list[tuple[Varied, Any, O]],
    data: GivenData,
    command: Command,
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
    execute: Callable[[P], Folder],
    tables: Callable[[list[tuple[P, Folder]]], Tables] | None = None,
) -> Made:
    """`tables` gives what is known only of all the runs together.

    The list is stored and named before any work. So a series that is cut short says so, and
    knows which runs were computed for it.
    """
    workspace, path = series.workspace, series.workspace.run_path(series.id)
    series.check_name()
    with workspace.computing(series.id):
        before = found.record_of(SeriesManifest) if (found := finished(path)) else None
        record = _record(series, before)
        if series.id not in workspace.run_paths():  # a damaged one keeps its name
            workspace.user.forget(series.id)
        is_whole = (
            before and not (before.unfinished or before.slim) and _ids(before) == _ids(record)
        )
        if not is_whole:
            write_folder(path, record, {})
        remarks = workspace.user.offer_name(series.id, series.name)

        done, failures = _run_members(series, execute)
        if not done:
            if not any(workspace.run_path(key).exists() for key in _ids(record)):
                remove(path)
                workspace.user.forget(series.id)
            raise failures[0][1]
        if is_whole and not failures:
            return Made(series.id, remarks)
        models = (folder.record_of(RunManifest).model for _, folder in done)
        record.hub_models = sorted({one.source for one in models if one and one.origin == "hub"})
        record.members = [m for m in record.members if m.run in {plan.id for plan, _ in done}]
        record.notes = series.notes + [_skipped(*failure) for failure in failures]
        record.unfinished = False
        write_folder(path, record, tables(done) if tables else {})
    return Made(series.id, remarks)


def _record(series: SeriesPlan[P], before: SeriesManifest | None) -> SeriesManifest:
    alone = set(series.workspace.run_paths()) - series.workspace.of_series()
    return SeriesManifest(
        title=_title(series),
        created=before.created if before else now(),
        arguments=series.command.arguments,
        given=given(series.command.options),
        each=series.command.each,
        of=series.of,
        members=[Member(plan.id, varied, plan.id not in alone) for varied, plan in series.members],
        notes=series.notes,
        unfinished=True,
    )


def _ids(record: SeriesManifest) -> list[str]:
    return [member.run for member in record.members]


def _run_members(
    series: SeriesPlan[P], execute: Callable[[P], Folder]
) -> tuple[list[tuple[P, Folder]], list[tuple[Varied, Exception]]]:
    """Those that were computed, and those that failed."""
    done = []
    failures: list[tuple[Varied, Exception]] = []
    for number, (varied, plan) in enumerate(series.members, 1):
        try:
            with progress.part(f"Run {number} of {len(series.members)} ({_in_words(varied)})"):
                done.append((plan, execute(plan)))
        except (InputError, MemoryError, RuntimeError) as error:
            if not isinstance(error, InputError) and not is_out_of_memory(error):
                raise
            failures.append((varied, error))
    return done, failures


def _values(options: ComputeOptions, each: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """Checked, and in each option's own type."""
    known = options.names(changes_result=True)
    values = {}
    for word, listed in each.items():
        name = unflagged(word)
        if name not in known:
            raise InputError(f"--each cannot vary '{word}'. Use {listing(known, 60)}.")
        if getattr(options, name) != getattr(type(options)(), name):
            raise InputError(f"{flag(name)} is given alone and in --each. Drop one of them.")
        if isinstance(listed, str) or not hasattr(listed, "__len__") or not len(listed):
            raise InputError(f"--each needs a list of values for '{word}', as in {word}=A,B.")
        checked = [getattr(replace(options, **{name: value}), name) for value in listed]
        values[name] = [one for place, one in enumerate(checked) if one not in checked[:place]]
    return values


def _stated(options: ComputeOptions, name: str, values: list[Any]) -> list[Any]:
    """As a manifest holds them. Data that was passed in Python is not spelt out."""
    if options.declared()[name].type is not Any:
        return values
    return [one if isinstance(one, str | None) else f"DATA {n}" for n, one in enumerate(values, 1)]


def _skipped(varied: Varied, error: BaseException) -> str:
    cause = error if isinstance(error, InputError) else "Out of memory."
    return f"Skipped {_in_words(varied)}: {cause}"


def _in_words(varied: Varied) -> str:
    return ", ".join(f"{name} {value}" for name, value in varied.items())


def _title(series: SeriesPlan[P]) -> str:
    """What its runs' titles share, and what varies."""
    titles = [plan.title.replace(",", "").split() for _, plan in series.members]
    shared = " ".join(word for word in titles[0] if all(word in title for title in titles))
    names = " and ".join(series.members[0][0]).replace("_", " ")
    subject = f"Models {shared}" if shared.startswith("on ") else shared
    return f"{subject}, by {names}"
