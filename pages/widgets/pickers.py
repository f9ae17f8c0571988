"""Choosing runs, and what to say when there are none."""

from collections.abc import Sequence
from typing import Any, TypeVar

import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs import demo
from layerscope.jobs.queue import Queue
from layerscope.results import comparison, related
from layerscope.results.findings import leading
from layerscope.results.library import all_runs, all_series
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.run import StatesRun
from pages.widgets import literal, view
from pages.widgets.wording import reworded

R = TypeVar("R", bound=Run)

_KINDS = {ProfileRun: "profile", StatesRun: "states"}


def available(kind: type[R]) -> dict[str, R]:
    runs = {run.id: run for run in all_runs()[0] if isinstance(run, kind)}
    if not runs:
        st.page_link("pages/new_run.py", label="New run", icon=":material/add_circle:")
        raise InputError(f"There is no {_KINDS[kind]} run yet. Start one on the New run page.")
    return runs


def labels(runs: Sequence[Run]) -> dict[str, str]:
    names = comparison.display_names(runs)
    return names | {run.id: f"{names[run.id]} · precomputed" for run in runs if run.in_gallery}


def not_here(missing: Sequence[str]) -> str:
    return (
        f"That run is not here ({', '.join(missing)[:80]}): it was deleted, is damaged, or was "
        "made in another workspace. Choose another above, or import it on Home."
    )


def _one(runs: dict[str, R], name: str, default: str, names: dict[str, str]) -> R:
    view.pin(name, default)
    return runs[_select(names, name, "Run", None, list(runs), label_visibility="collapsed")]


def other(runs: dict[str, R], name: str, label: str, default: str | None) -> R:
    """A second run. One chosen earlier that does not suit this page is passed over."""
    if name not in st.query_params and view.get(name) not in runs:
        view.put(**{name: None})
    known = [run.id for run in all_runs()[0]]
    return runs[_select(labels(list(runs.values())), name, label, default, known)]


def _select(
    names: dict[str, str], name: str, label: str, default: str | None, known: list[str], **look: Any
) -> str:
    """Another run never stands in for a missing one: the link's item or state is not its own."""
    if (wanted := view.get(name)) and wanted not in known:
        view.unselected(label, name, names, **look)
        raise InputError(not_here([wanted]))
    return view.select(label, name, names, default, **look)


def profiles() -> tuple[dict[str, ProfileRun], str]:
    """All profiles, and the one to open on: the user's latest, else the gallery's first."""
    runs, queue = available(ProfileRun), Queue.here()
    of_demo = demo.demo_runs(queue)
    first = min(runs, key=lambda run: run in of_demo)
    own = (s for s in all_series() for m in s.record.members if m.own and m.run == first)
    return runs, next((leading(series).id for series in own), first)


def profile() -> ProfileRun:
    """By default that of the chosen states, else the one to open on."""
    runs, first = profiles()
    if not view.get("run"):
        states = next((run for run in all_runs()[0] if run.id == view.get("states")), None)
        if isinstance(states, StatesRun) and (found := related.profile_of(states)):
            first = found.id
    elif view.get("run") not in runs:
        view.put(item=None)
    run = _one(runs, "run", first, labels(list(runs.values())))
    # An item stays chosen in any run on the same items. A link's item is of the link's run.
    arrival, items = view.arrivals(), run.record.items_hash
    before = st.session_state.get("items_shown", (arrival, items))
    if before[1] != items and not (before[0] != arrival and "item" in st.query_params):
        view.put(item=None)
    st.session_state["items_shown"] = arrival, items
    return run


def companions(run: Run, runs: dict[str, R]) -> list[R]:
    same = run.record.items_hash
    return [r for r in runs.values() if r.record.items_hash == same and r.id != run.id]


def depth_series() -> list[DepthSeries]:
    return [each for each in all_series() if isinstance(each, DepthSeries)]


def series_of(run: StatesRun | str | None) -> DepthSeries | None:
    """The longest series over layers that holds this run."""
    key = run.id if isinstance(run, StatesRun) else run
    holding = (each for each in depth_series() if key in each.labels())
    return max(holding, key=lambda each: len(each.runs), default=None)


def chosen_states() -> str:
    """The id, which the usual run takes if none was chosen."""
    view.pin("states", view.get("states") or _usual_states(available(StatesRun)))
    return view.get("states") or ""


def states() -> StatesRun:
    """A series over layers is one entry of the menu, since the slider chooses among its runs."""
    runs, chosen = available(StatesRun), chosen_states()
    names = labels(list(runs.values()))
    entries: dict[str, tuple[str, str]] = {}  # by a member's id: the id on offer, and its name
    for series in sorted(depth_series(), key=lambda each: len(each.runs)):
        shown = chosen if chosen in series.labels() else leading(series).id
        name = f"{series.name} · precomputed" if series.in_gallery else series.name
        entries |= dict.fromkeys(series.labels(), (shown, name))
    menu = dict(entries.get(key, (key, name)) for key, name in names.items())
    return _one(runs, "states", chosen, menu)


def _usual_states(runs: dict[str, StatesRun]) -> str:
    """Those of the chosen profile. Else the best of the newest series, or its corpus's deepest."""
    newest = next(iter(runs.values()))
    chosen = next((run for run in all_runs()[0] if run.id == view.get("run")), None)
    if isinstance(chosen, ProfileRun) and (by_layer := related.states_by_layer(chosen)):
        if found := {str(n): run for n, run in by_layer.items()}.get(view.get("layer") or ""):
            return found.id
        newest = next(iter(by_layer.values()))
    if series := series_of(newest):
        return leading(series).id
    alike = [newest, *companions(newest, runs)]
    return max(alike, key=lambda run: (not run.record.is_control, run.layer or 0)).id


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
    notes = [(names[run.id], reworded(note)) for run in runs for note in run.notes]
    literal.notes([f"{name}: {note}" if len(runs) > 1 else note for name, note in notes])
