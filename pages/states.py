"""The states by how well they read, everything about one of them, and a word's uses."""

import streamlit as st

from layerscope.analysis.states.naming import KINDS
from layerscope.charts.states import proteins
from layerscope.charts.states import words as charts
from layerscope.results.states.run import StatesRun
from pages.widgets import figures, literal, pickers, shell, state_parts, state_text, view

_MOST_USES = 12
_SIZES = {str(n): f"{n:,}+" for n in (10, 50, 200, 1000)}
_RELATED = {"before": "Comes after", "after": "Goes on to", "nearest": "Nearest by cosine"}


def _listing(run: StatesRun, validation: bool) -> int:
    wanted = view.text("Search", "search", "A word, a state's number, or a name")
    first, second, third = st.columns([4, 4, 3])
    with first:
        kind = view.select("Kind", "state_kind", {"": "any"} | {each: each for each in KINDS})
    with second:
        tag = view.select(
            "Tag", "tag", {"": "any"} | {t: t for t in sorted(run.main_tags()["title"])}
        )
    with third:
        least = int(view.select("Tokens", "size", {"": "any"} | _SIZES) or 1)
    states = run.states(validation)
    listed = run.ranked(validation, search=wanted, kind=kind, tag=tag, least=least)
    listed = run.with_recurrence(listed)
    recurrence = ["recurrence"] * ("recurrence" in listed)
    if len(pieces := run.spelling(wanted)) > 1:
        literal.small(f"Read as the pieces {' '.join(pieces)}")
    shown = listed[["name", *["mark"] * bool(run.marks()), *recurrence, "count", "score", "state"]]
    figures.table(
        shown,
        "all",
        lambda row: view.put(state=row["state"]),
        height=520,
        empty="No state matches.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{len(listed):,} of {len(states):,} states", width="stretch")
        figures.csv(listed, "states", verbatim=True)
    literal.terms(
        "state",
        "piece",
        "kind of state",
        "reading score",
        *recurrence,
        *["function word"] * run.splits_function_words,
    )
    return state_parts.chosen_state(states, listed)


def _tags(run: StatesRun, state: int) -> None:
    st.subheader("Tags", anchor=False)
    tags = run.tags()
    found = list(tags[tags["state"] == state].groupby("tagset", sort=False))
    if tags.empty:
        literal.message(
            "This run has no tags. Use CoNLL-U, --spacy or --tags-from, or ground it on a "
            "tagged corpus: see `layerscope ground --help`."
        )
    elif not found:
        st.caption("No tagged validation word takes this state.")
    for number, (name, rows) in enumerate(found):
        if number % 3 == 0:
            columns = st.columns(3)
        with columns[number % 3]:
            figures.chart(charts.shares(rows, str(name)), rows, f"tags{number}")


def _states(run: StatesRun, validation: bool) -> None:
    left, right = st.columns([5, 7], gap="medium")
    with left:
        state = _listing(run, validation)
    words, is_text = run.words(state, validation), run.splits_function_words
    with right:
        state_parts.heading(run.with_recurrence(run.states(validation)), state, split=is_text)
        state_text.counted(words.head(24))
        if run.has_logos:
            logo = run.logo(state, validation)
            figures.chart(proteins.logo(logo), logo, "logo")
        state_parts.concordance(run, state, validation)
        state_parts.mark_editor(run, state)
        with st.container(horizontal=True):
            if st.button("See it in the network", icon=":material/hub:"):
                view.go("transitions", state=state, edge=None, scope="around")
            state_parts.depth_button(run, state)
    if not is_text and run.has_sentences:
        places = run.places(state, validation=validation)
        figures.chart(proteins.places(places), places, "places")

    st.subheader("Words and related states", anchor=False)
    first, *columns = st.columns([2, 3, 3, 3])
    with first:
        st.caption("All its words")
        state_parts.word_list(run, state, validation)
        with st.container(horizontal=True, gap="small"):
            figures.csv(words, "words", verbatim=True)
    for column, (key, rows) in zip(columns, run.related(state, validation).items(), strict=True):
        with column:
            st.caption(_RELATED[key])
            state_parts.state_table(run, rows, key, here=True)
    _tags(run, state)


def _uses(run: StatesRun, validation: bool) -> None:
    left, right = st.columns([1, 3], gap="medium")
    offered = run.most_uses()
    with left:
        word = view.text("Word", "word", "Such as like, to or -ing")
        word = word or next(iter(offered["word"]), run.states()["label"][0])
        st.caption("Words with the most distinct uses")
        rows = offered[["word", "uses", "count"]]
        none = "No word has two states."
        figures.table(rows, "split", lambda row: view.put(word=row["word"]), height=560, empty=none)
    with right:
        found = run.uses(word, validation)
        if found.empty:
            literal.message(f"No state lists “{word}”, or pieces that spell it.")
            return
        shown = found.nlargest(_MOST_USES, "count").sort_index()
        rest = f", of which these are the {_MOST_USES} commonest" * (len(found) > _MOST_USES)
        literal.title(f"“{word}” takes {len(found):,} state{'s' * (len(found) > 1)}{rest}")
        state_text.uses(run, shown, validation)
        with st.container(horizontal=True, gap="small"):
            figures.csv(found, "uses", verbatim=True)


with shell.page("Word lists"):
    run, validation = pickers.states_run()
    browse = view.segments("Browse", "browse", {"states": "States", "uses": "A word's uses"})
    (_uses if browse == "uses" else _states)(run, validation)
