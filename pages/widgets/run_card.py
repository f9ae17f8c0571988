"""A run or a series as a small preview, with what can be done to it."""

from collections.abc import Sequence
from functools import partial
from typing import NoReturn

import streamlit as st

from layerscope.errors import counted
from layerscope.jobs import requests
from layerscope.results import comparison, previews
from layerscope.results.findings import leading
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run, Stored
from layerscope.results.series import Series
from layerscope.results.share import export
from layerscope.results.share.methods import methods
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.run import StatesRun
from pages.widgets import draft, figures, literal, overlaid, shell, view

_PER_ROW = 3


def grid(entries: Sequence[Stored], models: Sequence[str], top: float) -> None:
    """All curves run from zero to `top`."""
    names = comparison.display_names([each for each in entries if isinstance(each, Run)])
    for start in range(0, len(entries), _PER_ROW):
        for column, entry in zip(st.columns(_PER_ROW), entries[start:], strict=False):
            with column, st.container(border=True, height="stretch", gap="xsmall"):
                literal.title(names.get(entry.id) or entry.name)
                with shell.guarded():  # whatever is wrong with it, it can still be deleted
                    _preview(entry, models, top)
                _buttons(entry)


def _preview(entry: Stored, models: Sequence[str], top: float) -> None:
    lead, facts, picture = leading(entry), [], None
    if isinstance(entry, Series):
        if entry.is_unfinished:
            literal.message(f"Unfinished: {len(entry.runs)} of {entry.planned} runs.")
        varied = dict.fromkeys(name.replace("_", " ") for each in entry.varied for name in each)
        facts.append(f"{counted(len(entry.runs), 'run')} by {' and '.join(varied)}")
    if isinstance(lead, ProfileRun):
        facts += ["ID by depth", counted(lead.record.data.items, lead.record.options.unit)]
        picture = previews.of_profiles(
            [r for r in entry.runs if isinstance(r, ProfileRun)], models, top
        )
    elif isinstance(lead, StatesRun):
        record = lead.record
        tokens = record.tokens.train + record.tokens.validation
        facts += [f"{record.active_states:,} active states"] if lead is entry else []
        facts += [f"{tokens:,} tokens"]
        picture = previews.of_states(lead)
    if isinstance(lead, Run):
        facts[-1] += f" of {comparison.data_name(lead)}"
    when = "precomputed" if entry.in_gallery else entry.record.created[:10]
    literal.small(" · ".join([*facts, when]) if entry.runs else when)
    if picture:
        st.image(picture, width="stretch")


def _buttons(entry: Stored) -> None:
    with st.container(horizontal=True):
        if entry.runs and st.button("Open", key=f"open:{entry.id}"):
            show(entry)
        if entry.runs and st.button("Report", key=f"report:{entry.id}", type="tertiary"):
            st.session_state["reported"] = entry.id
        if st.button("Manage", key=f"manage:{entry.id}", type="tertiary"):
            st.session_state["managed"] = entry.id


def show(entry: Stored) -> NoReturn:
    """Go to the page that shows all of it at once."""
    lead, members = leading(entry), [run.id for run in entry.runs]
    if isinstance(lead, ProfileRun):
        if isinstance(entry, Series):
            overlaid.join(entry)
        view.go("curves", run=lead.id)
    if not isinstance(entry, Series):
        view.go("state_map", states=entry.id)
    if isinstance(entry, DepthSeries):
        view.go("depth", chain=entry.id, states=lead.id)
    view.go("scorecard", states=lead.id, grounded=[] if entry.record.of == "seeds" else members)


def dialog(entries: Sequence[Stored]) -> None:
    """Drawn on every rerun until it is closed."""
    for entry in entries:
        if entry.id == st.session_state.get("reported"):
            view.hold()
            st.dialog("A report to send", on_dismiss=_close)(_report)(entry)
        elif entry.id == st.session_state.get("managed"):
            view.hold()
            noun = "series" if isinstance(entry, Series) else "run"
            st.dialog(f"Manage this {noun}", width="medium", on_dismiss=_close)(_manage)(
                entry, noun
            )


def _close() -> None:
    st.session_state.pop("managed", None)
    st.session_state.pop("reported", None)


def _report(entry: Stored) -> None:
    # It draws every view, and their imports would delay Home.
    from layerscope.results.share.report import contents, report
    from layerscope.results.share.report.chapter import has_text

    literal.small("One HTML file in which anyone can explore this, offline. It may take a minute.")
    with_text = st.checkbox("With the text", disabled=not any(map(has_text, entry.runs)))
    literal.message(contents([entry], with_text=with_text))
    figures.download(
        "Download the report",
        lambda: report([entry], with_text=with_text).encode(),
        figures.file_name([entry], "report.html"),
        type="primary",
    )


def _manage(entry: Stored, noun: str) -> None:
    if isinstance(entry, Series):
        _members(entry)
    elif isinstance(entry, Run):
        literal.small(methods(entry))
    st.code(entry.record.command, "bash", wrap_lines=True)
    for warning in export.left_out(entry):
        literal.message(warning)
    with st.container(horizontal=True):
        if not all(run.folder.is_slim for run in entry.runs):
            figures.download(
                "Export", partial(export.bundle, entry), figures.file_name([entry], ".zip")
            )
        slim = partial(export.bundle, entry, slim=True)
        figures.download(
            "Export without the corpus text", slim, figures.file_name([entry], "slim.zip")
        )
    with shell.guarded():
        shell.require_writing()
        name = st.text_input("Name", entry.name, max_chars=120)
        if st.button("Rename"):
            entry.workspace.user.rename(entry.id, name)
            _close()
            view.rerun()
        if not entry.in_gallery:
            along = ", and the runs computed for it alone," if noun == "series" else ""
            sure = st.checkbox(f"Yes, delete this {noun}{along} for good")
            if st.button("Delete", disabled=not sure, icon=":material/delete:"):
                if notes := entry.workspace.remove(entry.id)[1]:
                    st.session_state["told"] = notes
                _close()
                view.rerun()


def _members(series: Series) -> None:
    """Only those with a name have cards of their own."""
    record = series.record
    can_finish = series.is_unfinished and shell.may_write()
    for note in record.notes if can_finish else series.notes:
        literal.message(note)
    if can_finish:
        literal.message(f"It has {len(series.runs)} of its {series.planned} runs.")
        if st.button("Set up the rest", type="primary"):
            _close()
            options = record.given | ({"each": record.each} if record.each else {})
            with shell.guarded():
                draft.open_form(requests.of_command(record.arguments, options))
    if not series.runs:
        return
    labels = series.labels()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run = st.selectbox("One of its runs", labels, format_func=labels.__getitem__)
        member = next(each for each in series.runs if each.id == run)
        if st.button("Open this run"):
            _close()
            show(member)
    literal.small(methods(member))
