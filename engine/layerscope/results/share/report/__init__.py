"""One HTML file in which runs can be explored, offline. `canvas/report/` is the other end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from layerscope.errors import InputError, listing
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run, Stored, sendable
from layerscope.results.share.report import page, profiles, states
from layerscope.results.share.report.chapter import Member, Parts, has_text
from layerscope.results.states.run import StatesRun

_HEIGHT = 820  # pixels, in a notebook


def report(entries: Sequence[Stored], *, with_text: bool = False) -> str:
    """Of runs and series. It is drawn from their slim copies, unless it is to hold their text."""
    runs = _runs(entries)
    profiles.prepare([run for run in runs if isinstance(run, ProfileRun)])
    members, parts = [Member(run, sendable(run), with_text) for run in runs], Parts()
    by_kind: dict[str, Callable[..., dict[str, Any]]] = {
        "profile": profiles.chapter,
        "states": states.chapter,
    }
    chapters = [
        by_kind[kind]([each for each in members if each.run.kind == kind], entries, parts)
        for kind in dict.fromkeys(run.kind for run in runs)
    ]
    return page.html(entries, members, chapters, parts, contents(entries, with_text=with_text))


def contents(entries: Sequence[Stored], *, with_text: bool = False) -> str:
    """What their report holds, for whoever is about to send it."""
    runs, said = _runs(entries), []
    if labels := [r.record.label for r in runs if isinstance(r, ProfileRun)]:
        named = list(dict.fromkeys(filter(None, labels)))
        labelled = f", and each item's {listing(named)}" if named else ""
        said.append(f"the curves, the maps with their groups and neighbours{labelled}")
    quoted = [run for run in runs if with_text and has_text(run)]
    if of_states := [run for run in runs if isinstance(run, StatesRun)]:
        which = "all their words and word pairs"
        if not any(run in quoted for run in of_states):
            which = "those of their words and word pairs that three sentences or more contain"
        which = of_states[0].record.nouns.say(which)
        said.append(f"the grammar, the map, the states with their names and marks, and {which}")
    if texts := list(dict.fromkeys(map(_text_of, quoted))):
        rest = f"It also holds {' and '.join(texts)}, but no path and no other column."
    elif any(map(has_text, runs)):
        left_out = " or ".join(dict.fromkeys(_text_of(run) for run in runs if has_text(run)))
        rest = f"It does not hold {left_out}, any path, or any other column."
    else:
        rest = "It holds no path. The items' text is not stored here, so it holds none of that."
    return f"The report holds {'; '.join(said)}. {rest}"


def _text_of(run: Run) -> str:
    if run.kind == "states":
        return f"the {run.record.nouns.sentence}s"
    return "the images' thumbnails" if run.record.data.kind == "image" else "the items' text"


def _runs(entries: Sequence[Stored]) -> list[Run]:
    if empty := [each for each in entries if not each.runs]:
        raise InputError(
            f"Series {empty[0].id} holds no run. Compute it: {empty[0].record.command}"
        )
    return list({run.id: run for entry in entries for run in entry.runs}.values())


@dataclass(frozen=True, repr=False)
class Inline:
    """A report in a notebook. Its own frame keeps it apart from the notebook and other views."""

    html: str

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="layerscope report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: {_HEIGHT}px; border: 1px solid #8884; '
            f'box-sizing: border-box; border-radius: 8px" srcdoc="{escape(self.html)}"></iframe>'
        )

    def __repr__(self) -> str:
        return "<layerscope report: a notebook draws it; `.html` is the file>"
