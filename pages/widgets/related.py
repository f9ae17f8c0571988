"""A profile's controls, beside its curves."""

from functools import partial

import streamlit as st

from layerscope.errors import InputError
from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Profile
from layerscope.options import ProfileOptions
from layerscope.results import related
from layerscope.results.comparison import CONTROLS
from layerscope.results.profile.stored import StoredProfile
from pages.widgets import jobs, literal, view


def controls(run: StoredProfile) -> list[StoredProfile]:
    """One switch draws the run's controls, and starts those that are not computed."""
    found = related.controls(run)
    names = " and ".join(CONTROLS[option] for option in found)
    start = partial(st.session_state.update, start_controls=True)
    if not found or not view.toggle(f"Controls ({names})", "controls", on_change=start):
        return []
    return [control for control in found.values() if control]


def missing_controls(run: StoredProfile) -> None:
    """Only a click starts jobs: a link with the switch on offers them."""
    clicked = st.session_state.pop("start_controls", False)
    missing = [option for option, found in related.controls(run).items() if not found]
    if not missing or view.get("controls") != "True":
        return
    lacking = f"Not computed yet: the {' and the '.join(CONTROLS[n] for n in missing)} control."
    try:
        model, data, options = related.inputs(run, ProfileOptions)
    except InputError as error:
        raise InputError(f"{lacking} {error}") from error
    literal.small(lacking)
    for option in missing:
        name = f"the {CONTROLS[option]} control"
        job = Job(f"{run.name}: {name}", Profile(model, data, options=options | {option: True}))
        if clicked:
            jobs.submit(job)
        jobs.offer(job, f"Compute {name}")
