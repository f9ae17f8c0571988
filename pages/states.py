"""The states by how well they read, everything about one of them, and a word's uses."""

from typing import Any

import pandas as pd
import streamlit as st

from layerscope.results import scorecard
from layerscope.results.states import grammar, marks, names, sentences, steps, tags, views, words
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import is_text
from pages.widgets import bar, figures, literal, shell, state_parts, state_text, view

_MOST_USES, _MOST_WORDS, _MOST_PREDICTED = 12, 24, 10
_ANY = {"": "any"}
_BARE: dict[str, Any] = {"label_visibility": "collapsed"}
_SIZES = {str(n): f"{n:,}+" for n in (10, 50, 200, 1000)}


def _filtered(run: StatesRun) -> pd.DataFrame:
    groups = marks.groups(run)
    with st.container(horizontal=True, wrap=False):
        hint = literal.worded("Find a word, name or number")
        wanted = view.text("Search", "search", hint, **_BARE)
        tally = {name: f"{name} ({len(own):,})" for name, own in groups.items()}
        marked = view.select("Marks", "marked", {"": "All states"} | tally, **_BARE)
    with bar.options():
        kinds = {kind: literal.worded(kind) for kind in names.KINDS}
        kind = view.select("Kind of state", "state_kind", _ANY | kinds)
        tag = view.select("Tag", "tag", _ANY | {t: t for t in sorted(tags.main(run)["title"])})
        titles = {str(number): title for number, title in grammar.titles(run).items()}
        role = view.select("Role", "of_role", _ANY | titles)
        least = int(view.select("Tokens", "size", _ANY | _SIZES) or 1)
    listed = run.ranked(
        search=wanted, kind=kind, tag=tag, least=least, role=int(role) if role else None
    )
    if len(pieces := words.spelling(run, wanted)) > 1 and words.called(listed, wanted).empty:
        literal.small(f"Read as the pieces {' '.join(pieces)}")
    if marked == marks.QUEUE:
        literal.small("The states that align with no tag and have no mark, commonest first.")
    if marked:
        listed = listed[listed["state"].isin(groups[marked])].sort_index()
    return scorecard.with_recurrence(run, listed)


def _listing(run: StatesRun) -> pd.DataFrame:
    states, listed = run.states(), _filtered(run)
    recurrence = ["recurrence"] if "recurrence" in listed else []
    figures.table(
        state_parts.name_last(listed[["state", "count", "score", *recurrence, "mark", "name"]]),
        "all",
        lambda row: shell.choose_in_part(state=row["state"]),
        height=520,
        empty="No state matches.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{len(listed):,} of {len(states):,} states", width="stretch")
        figures.csv(listed, "states", verbatim=True)
    return listed


def _judge(run: StatesRun, state: int) -> None:
    state_parts.mark_editor(run, state)
    if view.get("marked") == marks.QUEUE:
        following = marks.next_unjudged(run, state)
        st.button(
            "Next to judge",
            type="primary",
            disabled=following is None,
            on_click=lambda: view.put(state=following),
        )


def _tags(run: StatesRun, state: int) -> None:
    st.subheader("Tags", anchor=False)
    found = views.tag_shares(run, state)
    if not run.groundings():
        literal.message(state_parts.NO_TAGS)
    elif not found:
        st.caption(f"No tagged validation {run.record.nouns.word} takes this state.")
    for number, shares in enumerate(found):
        if number % 3 == 0:
            columns = st.columns(3)
        with columns[number % 3]:
            figures.chart(shares, f"tags{number}")


def _state(run: StatesRun, state: int) -> None:
    state_parts.heading(run, state, scorecard.with_recurrence(run, run.states()))
    state_text.counted(run.words(state).head(_MOST_WORDS))
    if is_text(run) and (whole := run.whole_words(state)).eval("word != lit").any():
        st.caption("In whole words")
        state_text.counted(whole.head(_MOST_WORDS))
    if run.folder.has("predictions") and len(found := run.predictions(state)):
        tokens = literal.counted(found.attrs["tokens"], "token")
        literal.small(f"What the model expects next: probability and lift, over {tokens}")
        state_text.predicted(found.head(_MOST_PREDICTED))
    if sentences.has_logos(run):
        with shell.guarded():
            figures.chart(views.logo(run, state), "logo")
    state_parts.concordance(run, state)
    _judge(run, state)
    with st.container(horizontal=True):
        if st.button("What comes before and after", icon=":material/hub:"):
            view.go("transitions", state=state, edge=None, scope="around")
        state_parts.depth_button(run, state)


def _states(run: StatesRun) -> None:
    left, right = st.columns([5, 7], gap="medium")
    below = st.container()
    with left:
        listed = _listing(run)

    def chosen_state() -> None:
        below.empty()  # a part may write there later only if it did the first time
        state = state_parts.chosen_state(run.states(), listed)
        _state(run, state)
        with below:
            _tags_and_tables(run, state)

    with right:
        shell.part(chosen_state)


def _tags_and_tables(run: StatesRun, state: int) -> None:
    if sentences.has_places(run):
        figures.chart(views.places(run, state), "places")
    _tags(run, state)
    left, right = st.columns([5, 7], gap="medium")
    with left:
        st.subheader(f"All its {run.record.nouns.word}s", anchor=False)
        state_parts.word_list(run, state)
        with st.container(horizontal=True, gap="small"):
            figures.csv(run.words(state), "words", verbatim=True)
    with right:
        st.subheader("The nearest states", anchor=False)
        state_parts.state_table(run, steps.nearest(run, state), "nearest", here=True)


def _uses(run: StatesRun) -> str:
    """Returns the sentence that heads the page."""
    left, right = st.columns([1, 3], gap="medium")
    offered = run.most_uses()
    with left:
        hint = "Such as like, to or -ing" if is_text(run) else "Such as G or C"
        word = view.text(literal.worded("Word"), "word", hint)
        word = word or next(iter(offered["word"]), run.states()["label"][0])
        st.caption(literal.worded("Words with the most distinct uses"))
        rows = offered[["word", "uses", "count"]]
        none = literal.worded("No word has two states.")
        figures.table(rows, "split", lambda row: view.put(word=row["word"]), height=520, empty=none)
    found = run.uses(word)
    with right:
        if found.empty:
            literal.message(f"No state lists “{word}”, or pieces that spell it.")
        else:
            state_text.uses(run, found.nlargest(_MOST_USES, "count").sort_index())
            with st.container(horizontal=True, gap="small"):
                figures.csv(found, "uses", verbatim=True)
    rest = f", of which these are the {_MOST_USES} commonest" if len(found) > _MOST_USES else ""
    return f"“{word}” takes {literal.counted(len(found), 'state')}{rest}."


with shell.page("Word lists"):
    run = bar.states()
    with st.container(horizontal=True, vertical_alignment="center"):
        lead = st.container()
        views_of = {"states": "States", "uses": literal.worded("A word's uses")}
        browse = view.segments("Browse", "browse", views_of, **_BARE)
    if browse == "uses":
        said = _uses(run)
        with lead:
            literal.lead(said)
    else:
        with lead:
            literal.lead(views.kinds(run))
        _states(run)
