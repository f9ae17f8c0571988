"""The runs that Curves draws: the bar's run, and any others or a whole series beside it."""

import streamlit as st

from layerscope.results import comparison
from layerscope.results.findings import leading
from layerscope.results.library import all_series
from layerscope.results.profile.run import ProfileRun
from layerscope.results.profile.series import ProfileSeries
from layerscope.results.run import Stored
from pages.widgets import bar, literal, pickers, view

_MOST_ALIKE = 4


def _series() -> dict[str, ProfileSeries]:
    return {each.id: each for each in all_series() if isinstance(each, ProfileSeries) and each.runs}


def _asked() -> list[str]:
    """The runs that the user or a link chose, one by one or as a series."""
    series = _series().get(view.get("series") or "")
    return view.listed("runs") or ([run.id for run in series.runs] if series else [])


def join(series: Stored) -> None:
    """Its runs come beside those that the user chose one by one."""
    if chosen := view.listed("runs"):
        view.put(runs=[*dict.fromkeys([*chosen, *(run.id for run in series.runs)])])
    else:
        view.put(series=series.id)


def lead() -> tuple[ProfileRun, int]:
    """The bar's run and layer. A link that names only the overlaid runs gives it one of them."""
    known = pickers.available(ProfileRun)
    asked, linked = [run for run in _asked() if run in known], st.query_params.keys()
    is_named = view.get("run") in asked or "run" in linked
    if asked and not is_named and (not view.get("run") or {"runs", "series"} & linked):
        series = _series().get(view.get("series") or "")
        view.put(run=leading(series).id if series else asked[0])
    return bar.profile()


def runs(first: ProfileRun) -> list[ProfileRun]:
    """It joins those that were chosen. If none were, it brings its series, or runs on its items."""
    known, series, asked = pickers.available(ProfileRun), _series(), _asked()
    missing = [run for run in asked if run not in known]
    missing += [key for key in [view.get("series")] if key and key not in series]
    if missing:
        literal.message(pickers.not_here(missing))
    if asked and first.id not in asked:
        view.put(runs=[*asked, first.id])
    own = (s for s in series.values() for m in s.record.members if m.own and m.run == first.id)
    with bar.options():
        names = {"": "None"} | {key: each.name for key, each in series.items()}
        usual = "" if asked else next((each.id for each in own), "")
        whole = series.get(view.select("Series", "series", names, usual, on_change=_lead_anew))
    alike = [run for run in pickers.companions(first, known) if not comparison.is_control(run)]
    default = [run.id for run in (whole.runs if whole else [first, *alike][:_MOST_ALIKE])]
    look = {"label_visibility": "collapsed", "placeholder": "Add runs", "on_change": _lead_anew}
    names = pickers.labels(list(known.values()))
    chosen = view.several("Runs", "runs", names, default, **look)
    if whole and chosen == default:
        view.omit("runs")
    return [known[run] for run in chosen or [first.id]]


def _lead_anew() -> None:
    """When the bar's run was taken out."""
    if (asked := _asked()) and view.get("run") not in asked:
        view.put(run=asked[0])
