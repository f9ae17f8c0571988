"""Choosing runs, and what to say when there are none."""

from collections.abc import Sequence
from typing import TypeVar

import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs import demo
from layerscope.jobs.queue import Queue
from layerscope.results import comparison
from layerscope.results.findings import leading
from layerscope.results.library import all_runs, all_series
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.run import StatesRun
from pages.widgets import literal, view

R = TypeVar("R", bound=Run)

_COMMANDS = {ProfileRun: "profile", StatesRun: "states"}


def available(kind: type[R]) -> dict[str, R]:
    runs = {run.id: run for run in all_runs()[0] if isinstance(run, kind)}
    if not runs:
        word = _COMMANDS[kind]
        st.page_link("pages/new_run.py", label="New run", icon=":material/add_circle:")
        raise InputError(
            f"There is no {word} run yet. Start one on the New run page, or with "
            f"`layerscope {word} MODEL DATA`."
        )
    return runs


def labels(runs: Sequence[Run]) -> dict[str, str]:
    names = comparison.display_names(runs)
    return names | {run.id: f"{names[run.id]} · precomputed" for run in runs if run.in_gallery}


def _not_here(missing: Sequence[str]) -> str:
    return (
        f"That run is not here ({', '.join(missing)[:80]}): it was deleted, is damaged, or was "
        "made in another workspace. Choose another above, or import it on Home."
    )


def one(runs: dict[str, R], name: str, label: str = "Run", default: str | None = None) -> R:
    view.pin(name, default or next(iter(runs)))
    return _select(runs, name, label, None, known=list(runs))


def other(runs: dict[str, R], name: str, label: str, default: str | None) -> R:
    """A second run. One chosen earlier that does not suit this page is passed over."""
    if name not in st.query_params and view.get(name) not in runs:
        view.put(**{name: None})
    return _select(runs, name, label, default, known=[run.id for run in all_runs()[0]])


def _select(runs: dict[str, R], name: str, label: str, default: str | None, known: list[str]) -> R:
    """Another run never stands in for a missing one: the link's item or state is not its own."""
    options, wanted = labels(list(runs.values())), view.get(name)
    if wanted and wanted not in known:
        view.unselected(label, name, options)
        raise InputError(_not_here([wanted]))
    return runs[view.select(label, name, options, default)]


def many(
    runs: dict[str, R], name: str, lead: str, default: str | None = None, usual: Sequence[str] = ()
) -> list[R]:
    """By default the `usual` ones, or else the run chosen under `lead` and others on its data."""
    first = runs.get(view.get(lead) or "") or runs[default or next(iter(runs))]
    alike = [run.id for run in companions(first, runs) if not comparison.is_control(run)]
    wanted = view.listed(name) or []
    if missing := [run for run in wanted if run not in runs]:
        literal.message(_not_here(missing))
    elif wanted and view.get(lead) in runs.keys() - wanted and name not in st.query_params:
        view.put(**{name: [*wanted, first.id]})  # it was chosen on another page
    chosen = view.several(
        "Runs", name, labels(list(runs.values())), usual or [first.id, *alike][:4]
    )
    if not chosen:
        raise InputError("Choose at least one run above.")
    if view.get(lead) not in chosen:
        view.put(**{lead: chosen[0]})
    return [runs[run] for run in chosen]


def profiles() -> tuple[dict[str, ProfileRun], str]:
    """All profiles, and the one to open on: the user's latest, else the gallery's first."""
    runs, queue = available(ProfileRun), Queue.here()
    of_demo = demo.demo_runs(queue)
    return runs, min(runs, key=lambda run: run in of_demo)


def overlaid() -> list[ProfileRun]:
    """The runs of Curves: any that the user chooses, or a whole series in one click."""
    runs, first = profiles()
    series = {each.id: each for each in all_series() if each.profiles}
    wanted = view.get("series")
    if wanted and wanted not in series:
        literal.message(_not_here([wanted]))
    if not (wanted or view.get("runs") or view.get("run")):  # the latest run may be of a series
        own = (s for s in series.values() for m in s.record.members if m.own and m.run == first)
        view.put(series=next((each.id for each in own), None))
    left, right = st.columns([3, 1]) if series else (st.container(), None)
    members: list[str] = []
    if right:
        with right:
            names = {"": "None"} | {key: each.name for key, each in series.items()}
            if chosen := view.select("Series", "series", names):
                members = [run.id for run in series[chosen].profiles]
    if members and view.get("run") not in members:
        view.put(
            run=next((r for r in members[::-1] if not comparison.is_control(runs[r])), members[0])
        )
    with left:
        found = many(runs, "runs", "run", first, members)
    if [run.id for run in found] == members:
        view.omit("runs")
    return found


def companions(run: Run, runs: dict[str, R]) -> list[R]:
    same = run.record.items_hash
    return [r for r in runs.values() if r.record.items_hash == same and r.id != run.id]


def depth_series() -> list[DepthSeries]:
    return [each for each in all_series() if isinstance(each, DepthSeries)]


def scoped(run: StatesRun) -> StatesRun:
    return run.scope(validation=view.toggle("Validation only", "validation"))


def states_run() -> StatesRun:
    """The chosen run, in the chosen scope."""
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    with left:
        run = states_run_alone()
    with right:
        return scoped(run)


def states_run_alone() -> StatesRun:
    """By default, the deepest layer on the corpus of the newest run, or the best of its series."""
    runs = available(StatesRun)
    if view.get("states"):
        return one(runs, "states")
    newest = next(iter(runs.values()))
    for series in depth_series():
        if newest.id in series.labels():
            return one(runs, "states", default=leading(series).id)
    deepest = max(
        [newest, *companions(newest, runs)],
        key=lambda run: (not run.record.is_control, run.layer or 0),
    )
    return one(runs, "states", default=deepest.id)


def counterpart(run: StatesRun, *, same_corpus: bool = False) -> StatesRun | None:
    """A second run in the same scope: by default another layer on the same corpus."""
    others = {key: each for key, each in available(StatesRun).items() if key != run.id}
    if same_corpus:
        others = {each.id: each for each in companions(run, others)}
    if not others:
        return None
    near = sorted(
        companions(run, others), key=lambda each: (each.record.is_control, each.layer == run.layer)
    )
    return other(others, "beside", "Beside", near[0].id if near else None).scope(run.validation)


def run_notes(runs: Sequence[Run]) -> None:
    names = comparison.display_names(runs)
    notes = [(names[run.id], note) for run in runs for note in run.notes]
    literal.notes([f"{name}: {note}" if len(runs) > 1 else note for name, note in notes])
